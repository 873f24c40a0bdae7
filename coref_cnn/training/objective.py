"""The losses of one batch, for whichever heads a network has. Each is a sum of negative log-likelihoods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from coref_cnn.common.arrays import Array
from coref_cnn.config.settings import Candidates, Training
from coref_cnn.features.candidates import CandidateIndex
from coref_cnn.features.forms import Kind
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.words import Words
from coref_cnn.languages import Language
from coref_cnn.nn.detector import select_mentions
from coref_cnn.nn.network import Network
from coref_cnn.nn.parts import Encoded, PairScores
from coref_cnn.nn.span_linker import SpanLinker
from coref_cnn.nn.tensors import moved, take, tensor
from coref_cnn.training.coverage import Known
from coref_cnn.training.examples import Example, Labels
from coref_cnn.training.losses import LINK_LOSSES
from coref_cnn.training.pronoun_targets import batch_entities, pronoun_shares, to_names
from coref_cnn.training.review import Review
from coref_cnn.training.sampling import coreferent, sample_pairs
from coref_cnn.training.side_tasks import SideTasks

_COARSE_WEIGHT = 0.5
_AGREEMENT_WEIGHT = 0.5
_TAUGHT_EDGE = 0.2  # a boundary that a teacher gives this probability is tried, whatever the network says
_SPEAKER_DROPOUT = 0.2  # raw text comes without speakers


def binary_loss(logits: Tensor, targets: Array, known: Array | None = None) -> Tensor:
    weight = None if known is None else tensor(known.astype(np.float32), logits)
    return F.binary_cross_entropy_with_logits(
        logits, tensor(targets.astype(np.float32), logits), weight, reduction="sum"
    )


def read_batch(examples: Sequence[Example], language: Language) -> tuple[Words, Labels]:
    words = Words([example.document for example in examples], language, [example.convention for example in examples])
    return words, Labels.concatenate([example.labels for example in examples], words.document_starts)


@dataclass(eq=False)
class Objective:
    network: Network
    language: Language
    candidates: Candidates
    training: Training
    side_tasks: SideTasks | None = None
    review: Review | None = None

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        network = self.network
        if "detect" in network.tasks and torch.rand(()) < _SPEAKER_DROPOUT:
            examples = [replace(example, document=replace(example.document, speakers=None)) for example in examples]
        words, labels = read_batch(examples, self.language)
        whole = slice(0, len(words))
        encoded = network.encode(words, whole)
        side = self.side_tasks
        losses = side(encoded.states, moved(side.targets(examples), network.device)) if side else {}
        mention_logits, known = None, Known(examples, words, labels)
        if "detect" in network.tasks:
            labels, mention_logits = self._detect(encoded, words, known, losses)
        if not len(labels.start) or network.tasks == ("detect",):
            return losses
        mentions = Mentions(words, labels.start, labels.end)
        vectors = network.embed(encoded, mentions, whole)
        if "singletons" in network.tasks:
            entity = batch_entities(mentions, labels)
            is_coreferent = (np.bincount(entity)[entity] > 1) & (labels.entity >= 0)
            losses["singletons"] = binary_loss(network.singletons(vectors), is_coreferent, known.singletons(labels))
        if "types" in network.tasks:
            types = F.cross_entropy(
                network.typer(vectors), tensor(labels.type, vectors), ignore_index=-1, reduction="sum"
            )
            losses["types"] = self.training.type_weight * types
        if "link" in network.tasks:
            pairs = known.pairs(CandidateIndex(mentions, self.candidates).pairs(np.arange(len(mentions))), labels)
            stages = network.link(vectors, sample_pairs(pairs, labels, self.training.pairs), mention_logits)
            losses |= self._link_losses(stages, mentions, labels)
            if self.review:
                self.review.note(examples, stages[-1], labels)
            if isinstance(linker := network.linker, SpanLinker) and linker.agreement:
                shares = tensor(pronoun_shares(mentions, labels), vectors)
                agreement = F.cross_entropy(linker.agreement.pronoun(vectors), shares, reduction="sum")
                losses["agreement"] = _AGREEMENT_WEIGHT * agreement
        return losses

    def _link_losses(self, stages: Sequence[PairScores], mentions: Mentions, labels: Labels) -> dict[str, Tensor]:
        *coarse, final = stages
        losses = {"links": self._link_loss(final, labels)}
        if coarse:
            losses["coarse_links"] = _COARSE_WEIGHT * self._link_loss(coarse[0], labels)
        if weight := self.training.pronoun_weight:
            losses["pronoun_links"] = weight * self._link_loss(final.of_anaphors(mentions.kind >= Kind.THIRD), labels)
        if weight := self.training.name_weight:
            *first, last = (self._link_loss(to_names(scores, labels), labels) for scores in stages)
            losses["name_links"] = weight * (last + _COARSE_WEIGHT * sum(first))
        return losses

    def _link_loss(self, scores: PairScores, labels: Labels) -> Tensor:
        pairs, logits = scores
        is_anaphor = tensor(labels.is_anaphor[pairs.anaphors].astype(np.float32), logits)
        return LINK_LOSSES[self.training.loss](logits, tensor(coreferent(pairs, labels), logits), is_anaphor)

    def _detect(self, encoded: Encoded, words: Words, known: Known, losses: dict[str, Tensor]) -> tuple[Labels, Tensor]:
        """Add the detector's losses. The linker then learns on the detected spans, plus the true ones missed."""
        labels, edges = known.marked, np.zeros((len(words), 2))
        np.add.at(edges[:, 0], labels.start, labels.is_mention)
        np.add.at(edges[:, 1], labels.end - 1, labels.is_mention)
        boundaries, spans = self.network.detector.find(
            encoded.states, words, slice(0, len(words)), edges > _TAUGHT_EDGE
        )
        labels = known.with_found_edges(spans.start, spans.end, spans.logits.detach().cpu().numpy())
        found = labels.at(spans.start, spans.end)
        losses["boundaries"] = binary_loss(boundaries, edges.clip(max=1), known.boundaries()[:, None])
        losses["mentions"] = binary_loss(spans.logits, found.is_mention, known.spans(found))
        rows = np.union1d(
            select_mentions(spans, words, self.candidates.mention_threshold), np.flatnonzero(found.is_mention > 0.5)
        )
        return labels.at(spans.start[rows], spans.end[rows]), take(spans.logits, tensor(rows, spans.logits))
