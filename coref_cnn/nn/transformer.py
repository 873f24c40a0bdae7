"""A Hugging Face encoder under the dilated CNN: adapted, or fine-tuned whole."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from coref_cnn.common.arrays import Array
from coref_cnn.config.settings import Training
from coref_cnn.features.pieces import PieceCutter
from coref_cnn.features.words import Words
from coref_cnn.nn.adapter import AdaptedLinear
from coref_cnn.nn.architecture import Saved
from coref_cnn.nn.bert import Bert
from coref_cnn.nn.int8 import has_int8, quantize
from coref_cnn.nn.layers import Dropout
from coref_cnn.nn.parts import Encoded, Encoder, ParameterGroup
from coref_cnn.nn.precision import has_bfloat16, low_precision
from coref_cnn.nn.pretrained import EncoderRecord, describe_encoder, load_encoder
from coref_cnn.nn.tensors import Bags, tensor

_RECORD = "transformer.json"
_WINDOW = 510
_CALL_PIECES = {"cpu": 768, "cuda": 2**14}  # windows share a call up to this size
_CALL_STEP = 16  # a call's size is a multiple of this: the CPU's kernels are compiled anew for every shape
_SAMPLE = (  # any text shows which channels are great
    'On 3 May 2019, Dr. Ann Lee (54) told her staff: "We cannot open it yet." They didn\'t agree, so he left the old '
    "office in Leeds.\nKetua DPRD, Budi Santoso, menjual rumahnya seharga Rp 1,5 miliar - kenapa ya? Ia tak menjawab!"
)


class TransformerSettings(NamedTuple):
    name: str
    layers: int | None
    frozen_layers: int
    adapter_rank: int
    spacing: bool


class Call(NamedTuple):
    """The windows that the encoder reads at once."""

    ids: Tensor  # [pieces and padding]
    positions: Tensor  # the same shape
    window_sizes: list[int]  # the padding is a window of its own
    pieces: int


class PieceInputs(NamedTuple):
    calls: list[Call]
    rows: Bags  # each token's pieces, in the calls' outputs laid end to end
    ids: Bags  # and in the vocabulary


class TransformerWords(Encoder):
    """Windows lie end to end in one sequence, so that short texts need no padding and fill the matrix products."""

    def __init__(self, settings: TransformerSettings, channels: int, saved: Saved | None) -> None:
        super().__init__()
        if saved:
            self.record = msgspec.json.decode(saved.file(_RECORD), type=EncoderRecord)
            self.model, tokenizer = load_encoder(self.record, folder=saved.encoder)
        else:
            self.record = describe_encoder(settings.name, settings.layers, pinned=bool(settings.adapter_rank))
            self.model, tokenizer = load_encoder(self.record, weights_from=settings.name)
        self.joins_windows = isinstance(self.model, Bert)
        config: Any = SimpleNamespace(**self.record.config) if self.joins_windows else self.model.config
        self.dimension = config.hidden_size
        window = min(_WINDOW, config.max_position_embeddings - 4)
        self.cutter = PieceCutter(tokenizer, self.record.marks, window, settings.spacing)
        self._prepare_layers(settings)
        self.project = nn.Linear(self.dimension, channels)

    def _prepare_layers(self, settings: TransformerSettings) -> None:
        def is_trained(path: str) -> bool:
            return next((int(part) for part in path.split(".") if part.isdigit()), -1) >= settings.frozen_layers

        for path, parameter in self.model.named_parameters():
            parameter.requires_grad_(is_trained(path) and not settings.adapter_rank)
        for path, module in list(self.model.named_modules()):
            for name, child in module.named_children():
                if isinstance(child, nn.Dropout):  # on attention weights it would rule out the fused kernel
                    wanted = is_trained(path) and not hasattr(module, "query")
                    setattr(module, name, Dropout(child.p) if wanted else nn.Dropout(0))
                elif isinstance(child, nn.Linear) and settings.adapter_rank and is_trained(path):
                    setattr(module, name, AdaptedLinear(child, settings.adapter_rank))

    def parameter_groups(self, training: Training) -> list[ParameterGroup]:
        trained = [weights for weights in self.model.parameters() if weights.requires_grad]
        return [ParameterGroup(trained, training.transformer_learning_rate)]

    def files(self) -> dict[str, bytes]:
        return {_RECORD: msgspec.json.encode(self.record)}

    @property
    def pinned_weights(self) -> list[nn.Parameter]:
        return [weights for weights in self.model.parameters() if not weights.requires_grad and self.record.pin]

    @property
    def pretrained_modules(self) -> list[nn.Module]:
        return list(self.model.modules())

    def settle(self, training: bool) -> None:
        narrow = self.record.pin and has_bfloat16(self.project.weight.device.type)
        for module in self.model.modules():  # an adapter comes before its base, so few are in float32 at one time
            if isinstance(module, AdaptedLinear) and not training:
                module.merge()
            # A text reads few rows of the vocabulary, and the others never leave their file.
            is_mapped = self.joins_windows and isinstance(module, nn.Embedding) and module.weight.is_cpu
            for weights in module.parameters(recurse=False):
                if narrow and not weights.requires_grad and not is_mapped:
                    weights.data = weights.data.bfloat16()
        if not training and self.record.pin and self.project.weight.is_cpu and has_int8():
            pieces = [self.cutter.first, *self.cutter.encode(_SAMPLE)[: self.cutter.window]]
            sample = np.array([*pieces[: len(pieces) // _CALL_STEP * _CALL_STEP - 1], self.cutter.separator])
            quantize(self.model, lambda: self._encode(self._call([sample])))

    def inputs(self, words: Words, stretch: slice) -> PieceInputs:
        pieces = self.cutter.cut(words, stretch)
        return PieceInputs(
            [self._call(windows) for windows in self._calls(pieces.windows)],
            Bags.of(pieces.rows, pieces.counts),
            Bags.of(np.concatenate(pieces.windows)[pieces.rows], pieces.counts),
        )

    def forward(self, inputs: PieceInputs) -> Encoded:
        """Its vectors are the pretrained ones, out of context."""
        with low_precision(self.project.weight, not self.record.pin):
            hidden = torch.cat([self._encode(call) for call in inputs.calls])  # [pieces, dimension]
        states = inputs.rows.means(hidden.float())  # [tokens, dimension]
        vectors = inputs.ids.means(self.model.get_input_embeddings().weight)  # type: ignore[operator]
        return Encoded(vectors.float(), self.project(states))

    def _calls(self, windows: Sequence[Array]) -> Iterator[Sequence[Array]]:
        limit = _CALL_PIECES[self.project.weight.device.type] if self.joins_windows else 0
        cuts, size = [0], 0
        for index, window in enumerate(windows):
            if size and size + len(window) > limit:
                cuts.append(index)
                size = 0
            size += len(window)
        return (windows[start:stop] for start, stop in pairwise([*cuts, len(windows)]))

    def _call(self, windows: Sequence[Array]) -> Call:
        size = sum(map(len, windows))
        if self.joins_windows and size % _CALL_STEP:
            windows = [*windows, np.full(-size % _CALL_STEP, self.cutter.separator)]
        positions = np.concatenate([np.arange(len(window)) for window in windows])
        return Call(tensor(np.concatenate(windows)), tensor(positions), list(map(len, windows)), size)

    def _encode(self, call: Call) -> Tensor:  # [pieces, dimension]
        if self.joins_windows:
            return self.model(call.ids, call.positions, call.window_sizes)[: call.pieces]
        return self.model(input_ids=call.ids[None]).last_hidden_state[0]
