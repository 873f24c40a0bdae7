"""Which pronoun would stand for a mention, and whether two mentions would take the same one."""

import torch
from torch import Tensor, nn

from coref_cnn.features.forms import Kind
from coref_cnn.nn.parts import PairPlaces
from coref_cnn.nn.tensors import take

PRONOUN_KINDS = len(Kind) - Kind.THIRD  # one without gender, he, she, it and they
_EXCEPTIONS = 0.01  # a firm is both "it" and "they", so a clash is never certain


class Agreement(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.pronoun = nn.Linear(size, PRONOUN_KINDS)
        self.weight = nn.Parameter(torch.ones(1))

    def forward(self, vectors: Tensor, places: PairPlaces) -> Tensor:  # what to add to logits [anaphors, candidates]
        pronoun = self.pronoun(vectors).softmax(dim=1)  # [involved, PRONOUN_KINDS]
        same = (take(pronoun, places.anaphors) @ pronoun.T).gather(1, places.antecedents)
        return self.weight * (same + _EXCEPTIONS).log()
