"""Coarse to fine: a dot product ranks all of a mention's candidates, and a tower scores the best few."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from coref_cnn.features.candidates import Pairs
from coref_cnn.features.catalogue import FeatureSet
from coref_cnn.nn.agreement import Agreement
from coref_cnn.nn.layers import Categories, Dropout, first_rows
from coref_cnn.nn.parts import IMPOSSIBLE, Linker, PairPlaces, PairScores
from coref_cnn.nn.precision import low_precision
from coref_cnn.nn.spans import LEXICAL
from coref_cnn.nn.tensors import Columns, moved, take

_COARSE = 64  # the size of queries and keys
_COSINE_WEIGHT = 3  # logits for two mentions with the same words
_BASE_LOGIT = -4  # about 2% of candidates are antecedents
_PRIOR_GAIN = 4  # each prior is one number, which would otherwise learn too slowly


class PairInputs(NamedTuple):
    places: PairPlaces
    categories: Columns  # [anaphors, candidates, features]

    @staticmethod
    def of(features: FeatureSet, pairs: Pairs) -> "PairInputs":
        return PairInputs(PairPlaces.of(pairs), Columns.of(features, pairs.as_table()))


class SpanLinker(Linker):
    prior_offsets: Tensor

    def __init__(
        self, coarse: FeatureSet, fine: FeatureSet, size: int, hidden: int, keep: int, dropout: float, agreement: bool
    ) -> None:
        super().__init__()
        self.coarse_features, self.fine_features, self.keep = coarse, fine, keep
        self.query, self.key = nn.Linear(size, _COARSE), nn.Linear(size, _COARSE)
        self.prior = nn.Parameter(torch.zeros(sum(coarse.sizes.values())))
        self.register_buffer("prior_offsets", first_rows(coarse.sizes), persistent=False)
        self.anaphor, self.antecedent = nn.Linear(size, 2 * hidden), nn.Linear(size, 2 * hidden)
        self.product = nn.Linear(hidden, hidden)
        self.similarity = nn.Parameter(torch.randn(hidden))
        self.categories = Categories(fine.sizes, hidden, scale=0.2)
        self.output = nn.Sequential(
            nn.ReLU(), Dropout(dropout), nn.Linear(hidden, hidden // 2), nn.ReLU(), nn.Linear(hidden // 2, 1)
        )
        self.agreement = Agreement(size) if agreement else None

    def inputs(self, pairs: Pairs) -> PairInputs:
        return PairInputs.of(self.coarse_features, pairs)

    def forward(self, vectors: Tensor, inputs: PairInputs) -> Tensor:  # the coarse logits [anaphors, candidates]
        places = inputs.places
        vectors = take(vectors, places.involved)
        ours = take(vectors, places.anaphors)
        # One product gives both the learned match and the cosine of the two mentions' words.
        queries = torch.cat([self.query(ours) * _COARSE**-0.5, ours[:, -LEXICAL:] * _COSINE_WEIGHT], dim=1)
        keys = torch.cat([self.key(vectors), vectors[:, -LEXICAL:]], dim=1)
        match = (queries @ keys.T).gather(1, places.antecedents)
        if self.agreement:
            match = match + self.agreement(vectors, places)
        prior = take(self.prior, inputs.categories.values + self.prior_offsets).sum(dim=2)
        return torch.where(places.valid, match + _BASE_LOGIT + _PRIOR_GAIN * prior, IMPOSSIBLE)

    def fine(self, vectors: Tensor, inputs: PairInputs) -> Tensor:  # what to add to them [anaphors, kept]
        places, (names, values) = inputs
        vectors = take(vectors, places.involved)
        ours = take(vectors, places.anaphors)
        our_part, our_factor = self.anaphor(ours)[:, None].chunk(2, dim=2)  # each [anaphors, 1, hidden]
        halves = self.antecedent(vectors).chunk(2, dim=1)
        their_part, their_factor = (take(half, places.antecedents) for half in halves)  # [anaphors, kept, hidden]
        cosine = (ours[:, -LEXICAL:] @ vectors[:, -LEXICAL:].T).gather(1, places.antecedents)
        hidden = self.product(our_factor * their_factor) + our_part
        hidden += their_part
        hidden += self.categories(Columns(names, values.flatten(0, 1))).view(hidden.shape).to(hidden.dtype)
        hidden = hidden.flatten(0, 1).addmm(cosine.view(-1, 1), self.similarity[None]).view(hidden.shape)
        return self.output(hidden)[..., 0]

    def refine(self, vectors: Tensor, scores: PairScores) -> list[PairScores]:
        pairs, coarse = self._shortlist(scores)
        inputs = moved(PairInputs.of(self.fine_features, pairs), vectors.device)
        with low_precision(vectors, self.training):
            return [PairScores(pairs, coarse + self.fine(vectors, inputs))]

    def _shortlist(self, scores: PairScores) -> PairScores:
        pairs, logits = scores
        if logits.shape[1] <= self.keep:
            return scores
        best = logits.topk(self.keep, dim=1, sorted=False).indices
        antecedents = np.take_along_axis(pairs.antecedents, best.cpu().numpy(), axis=1)
        return PairScores(Pairs(pairs.mentions, pairs.anaphors, antecedents), logits.gather(1, best))
