"""Mention detection: likely first and last words, then a score for each span between them."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.common.arrays import Array, ranges, sigmoid
from coref_cnn.features.catalogue import FeatureSet
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.words import Words
from coref_cnn.nn.layers import Categories
from coref_cnn.nn.tensors import Bags, Columns, moved, take, tensor

_HIDDEN = 96
_BOUNDARY_LOGIT = -3.5  # a token below this starts, or ends, no mention


class Spans(NamedTuple):
    """In reading order, counted in the batch's tokens."""

    start: Array
    end: Array
    logits: Tensor


class SpanInputs(NamedTuple):
    """Tokens are counted in the stretch."""

    firsts: Tensor  # the tokens that may start a mention
    lasts: Tensor  # and those that may end one
    first: Tensor  # [spans]: places in `firsts`
    last: Tensor  # [spans]: places in `lasts`
    tokens: Bags
    categories: Columns  # [spans, features]


class SpanDetector(nn.Module):
    def __init__(self, features: FeatureSet, channels: int, max_width: int) -> None:
        super().__init__()
        self.features, self.max_width = features, max_width
        self.boundaries = nn.Linear(channels, 2)
        nn.init.constant_(self.boundaries.bias, _BOUNDARY_LOGIT - 1)
        self.first, self.last, self.inside = (nn.Linear(channels, _HIDDEN) for _ in range(3))
        self.width = Categories(features.sizes, _HIDDEN)
        self.output = nn.Sequential(nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN // 2), nn.ReLU(), nn.Linear(_HIDDEN // 2, 1))

    def find(self, states: Tensor, words: Words, stretch: slice, also: Array | None = None) -> tuple[Tensor, Spans]:
        """The boundary logits [tokens, 2] and the scored spans. `also` marks further boundaries, for training."""
        boundaries = self.boundaries(states)
        likely = boundaries.numpy(force=True) > _BOUNDARY_LOGIT
        spans, inputs = self._propose(likely if also is None else likely | also, words, stretch)
        return boundaries, Spans(spans.start, spans.end, self(states, boundaries, moved(inputs, states.device)))

    def _propose(self, likely: Array, words: Words, stretch: slice) -> tuple[Mentions, SpanInputs]:
        """Every span from a likely first word to a likely last one, within a sentence and `max_width`."""
        firsts, lasts = likely[:, 0].nonzero()[0], likely[:, 1].nonzero()[0]
        at = firsts + stretch.start
        stop = np.minimum(words.sentence_starts[1:].take(words.sentence[at]), words.passage_end(at))
        low = lasts.searchsorted(firsts)
        high = lasts.searchsorted(np.minimum(stop, at + self.max_width) - stretch.start)
        first, last = ranges(low, high - low)
        last = (low + high - 1)[first] - last  # longest first
        start, end = firsts[first], lasts[last] + 1
        spans = Mentions(words, start + stretch.start, end + stretch.start)
        places = tensor(firsts), tensor(lasts), tensor(first), tensor(last)
        return spans, SpanInputs(*places, Bags.of_spans(start, end), Columns.of(self.features, spans))

    def forward(self, states: Tensor, boundaries: Tensor, inputs: SpanInputs) -> Tensor:  # logits [spans]
        hidden = (  # [spans, _HIDDEN]
            take(self.first(take(states, inputs.firsts)), inputs.first)
            + take(self.last(take(states, inputs.lasts)), inputs.last)
            + inputs.tokens.means(self.inside(states))
            + self.width(inputs.categories)
        )
        starts, ends = F.logsigmoid(boundaries).unbind(dim=1)  # each [tokens]
        return (
            self.output(hidden)[:, 0]
            + take(starts, take(inputs.firsts, inputs.first))
            + take(ends, take(inputs.lasts, inputs.last))
        )


def select_mentions(spans: Spans, words: Words, threshold: float) -> Array:
    """The rows of the spans to keep as mentions.

    A span above the threshold is still dropped if a likelier one crosses it, or if it is doubtful and a likelier
    one has the same head: those are two guesses at one mention. Protected text and parts of words hold none.
    """
    probability = sigmoid(spans.logits.numpy(force=True))
    rows = (probability > threshold).nonzero()[0]
    rows = rows[words.may_be_mentions(spans.start[rows], spans.end[rows])]
    start, end, probability = spans.start[rows], spans.end[rows], probability[rows]
    following = np.arange(1, len(rows) + 1)
    outer, inner = ranges(following, start.searchsorted(end) - following)  # every overlapping pair
    if not len(outer):
        return rows
    weaker = np.where(probability[outer] < probability[inner], outer, inner)
    head = Mentions(words, start, end).head
    rivals = (end[inner] > end[outer]) | ((head[outer] == head[inner]) & (probability[weaker] < 0.5))
    kept = np.ones(len(rows), dtype=bool)
    kept[weaker[rivals]] = False
    return rows[kept]
