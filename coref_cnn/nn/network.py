"""A network is an encoder with some of four heads: mention detection, singletons, linking, mention types."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.config.settings import Training
from coref_cnn.features.candidates import Pairs
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.words import Words
from coref_cnn.nn.architecture import Blueprint, Saved
from coref_cnn.nn.detector import SpanDetector
from coref_cnn.nn.kernels import pack
from coref_cnn.nn.parts import Embedder, Encoded, Encoder, Linker, PairScores, ParameterGroup, Part
from coref_cnn.nn.tensors import moved, take, tensor
from coref_cnn.vectors.table import VectorTable


class Network(nn.Module):
    """Its architecture supplies the modules. Each step here makes a module's inputs, and then runs it."""

    encoder: Encoder
    detector: SpanDetector
    embedder: Embedder
    singletons: nn.Module  # [mentions, size] -> the logit of being coreferent
    linker: Linker
    typer: nn.Module  # [mentions, size] -> a logit for each type

    def __init__(self, blueprint: Blueprint, table: VectorTable | None, saved: Saved | None = None) -> None:
        """An adapter has no table. Without `saved`, a transformer starts as pretrained."""
        super().__init__()
        self.blueprint, self.table, self.tasks = blueprint, table, blueprint.tasks
        self.device = torch.device("cpu")
        for name, module in blueprint.architecture.modules(blueprint, table, saved).items():
            self.add_module(name, module)

    def encode(self, words: Words, stretch: slice) -> Encoded:
        encoder = self.encoder
        return encoder(moved(encoder.inputs(words, stretch), self.device))

    def embed(self, encoded: Encoded, mentions: Mentions, stretch: slice) -> Tensor:  # [mentions, size]
        embedder = self.embedder
        return embedder(encoded, moved(embedder.inputs(mentions, stretch), self.device))

    def link(self, vectors: Tensor, pairs: Pairs, mention_logits: Tensor | None) -> list[PairScores]:
        """The scores of each stage, the final ones last.

        With detected mentions, a pair's score also counts the detector's doubt about each of the two.
        """
        linker = self.linker
        logits = linker(vectors, moved(linker.inputs(pairs), self.device))
        if mention_logits is not None:
            involved, anaphors, antecedents = (tensor(rows, logits) for rows in pairs.involved)
            doubt = F.logsigmoid(take(mention_logits, involved))
            logits = logits + take(doubt, anaphors)[:, None] + take(doubt, antecedents)
        first = PairScores(pairs, logits)
        return [first, *linker.refine(vectors, first)]

    def _parts(self) -> list[Part]:
        return [module for module in self.modules() if isinstance(module, Part)]

    def own_weights(self) -> dict[str, nn.Parameter]:
        """Those that the model folder holds: all but an adapter's pretrained encoder."""
        pinned = {weights for part in self._parts() for weights in part.pinned_weights}
        return {name: weights for name, weights in self.named_parameters() if weights not in pinned}

    def files(self) -> dict[str, bytes]:
        return {name: content for part in self._parts() for name, content in part.files().items()}

    def parameter_groups(self, training: Training) -> list[ParameterGroup]:
        return [group for part in self._parts() for group in part.parameter_groups(training)]

    def place(self, device: torch.device, training: bool) -> "Network":
        """Move to the device. Unless `training`, the network can never be trained again."""
        self.to(device).eval()
        self.device = device
        for part in self._parts():
            part.settle(training)
        pretrained = {module for part in self._parts() for module in part.pretrained_modules}
        for module in self.modules():
            if isinstance(module, nn.Linear) and module not in pretrained:
                pack(module, not training)
        return self
