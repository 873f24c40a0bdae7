"""Pair classifiers that scikit-learn fits, on the features that their papers define."""

from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.config.settings import Count, Sizes
from coref_cnn.features.candidates import MentionPairs, Pairs
from coref_cnn.features.catalogue import Catalogue, FeatureSet
from coref_cnn.features.mention_features import MENTION_NUMBERS
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.pair_numbers import PAIR_NUMBERS
from coref_cnn.nn.architecture import Architecture, Blueprint, IdleRule, Saved
from coref_cnn.nn.parts import Embedder, Encoded, Linker, PairPlaces
from coref_cnn.nn.predictors import PREDICTORS
from coref_cnn.nn.tensors import Bags, Columns, take, tensor
from coref_cnn.nn.word_vectors import FrozenVectors
from coref_cnn.vectors.table import VectorTable

_NAME_CLASSES = (("PER",), ("ORG",), ("LOC", "GPE", "PLACE"))
_BESIDE_COSINE = PAIR_NUMBERS.select(["is_same_head", "is_overlapping"])
_LEAST_PROBABILITY = 1e-12  # keeps logits finite


class ClassicalModel(Architecture, frozen=True, tag="classical"):
    estimator: Literal["mlp", "svm", "tree", "rules", "random"]
    max_pairs: Annotated[int, Meta(ge=10)]
    hidden: Sizes
    cost: Annotated[float, Meta(gt=0)]
    min_leaf: Count

    catalogues: ClassVar[Mapping[str, Catalogue]] = {"mention": MENTION_NUMBERS, "pair": PAIR_NUMBERS}

    def __post_init__(self) -> None:
        super().__post_init__()
        names = (name for group in self.features.values() for name in group)
        if self.estimator == "rules" and not all(name.startswith("is_") for name in names):
            raise ValueError("rules need features that are true or false, whose names start with is_; use model=rules")

    def modules(self, blueprint: Blueprint, table: VectorTable | None, saved: Saved | None) -> dict[str, nn.Module]:
        assert table is not None
        return {
            "encoder": FrozenVectors(table),
            "embedder": ClassicalEmbedder(blueprint.mention_numbers()),
            "linker": ClassicalLinker(self, blueprint.entity_types),
        }

    @property
    def default_vectors(self) -> Literal["pinned"]:
        return "pinned"

    @property
    def recipe(self) -> str:
        return self.estimator

    def idle_rules(self) -> Iterator[IdleRule]:
        for name, estimator in {"hidden": "mlp", "cost": "svm", "min_leaf": "tree"}.items():
            yield self.estimator != estimator, name, f"it needs model={estimator}"
        yield self.estimator == "random", "features.* max_pairs", "model=random learns nothing"


class ClassicalEmbedder(Embedder):
    """A mention is its features, followed by the direction of its words' mean vector."""

    def __init__(self, features: FeatureSet) -> None:
        super().__init__()
        self.features = features

    def inputs(self, mentions: Mentions, stretch: slice) -> tuple[Columns, Bags]:
        tokens = Bags.of_spans(mentions.start - stretch.start, mentions.stop - stretch.start)
        return Columns.of(self.features, mentions), tokens

    def forward(self, encoded: Encoded, inputs: tuple[Columns, Bags]) -> Tensor:  # [mentions, features + dimension]
        numbers, tokens = inputs
        return torch.cat([numbers.values, F.normalize(tokens.means(encoded.vectors))], dim=1)


class ClassicalInputs(NamedTuple):
    places: PairPlaces
    anaphor: Tensor  # [valid pairs]: places among the involved mentions
    antecedent: Tensor
    numbers: Columns  # [valid pairs, features]
    beside_cosine: Columns


def _positions(pairs: MentionPairs) -> Columns:
    """Within the document. The random classifier hashes them."""
    mentions, sides = pairs.mentions, (pairs.anaphor, pairs.antecedent)
    edges = np.stack([edge[side] for side in sides for edge in (mentions.start, mentions.end)], axis=1)
    names = ("anaphor_start", "anaphor_end", "antecedent_start", "antecedent_end")
    return Columns(names, tensor(edges - mentions.words.document_starts[mentions.document[pairs.anaphor], None]))


class ClassicalLinker(Linker):
    def __init__(self, settings: ClassicalModel, entity_types: tuple[str, ...]) -> None:
        super().__init__()
        self.estimator, self.entity_types = settings.estimator, entity_types
        self.pair_features, self.mention_features = settings.feature_set("pair"), len(settings.features["mention"])

    def inputs(self, pairs: Pairs) -> ClassicalInputs:
        listed, (anaphor, antecedent) = pairs.as_list(), map(tensor, pairs.flat_places)
        numbers = _positions(listed) if self.estimator == "random" else Columns.of(self.pair_features, listed)
        return ClassicalInputs(PairPlaces.of(pairs), anaphor, antecedent, numbers, Columns.of(_BESIDE_COSINE, listed))

    def forward(self, vectors: Tensor, inputs: ClassicalInputs) -> Tensor:  # [anaphors, candidates]
        probability = PREDICTORS[self.estimator](self.fitted, self.table(vectors, inputs).cpu().numpy())
        return inputs.places.as_table(tensor(probability, vectors).double().logit(_LEAST_PROBABILITY).float())

    def table(self, vectors: Tensor, inputs: ClassicalInputs) -> Tensor:
        """What the estimator reads: [valid pairs, columns]."""
        places, numbers, listed = inputs.places, inputs.numbers.values, self.mention_features
        if self.estimator == "random":
            return numbers
        own, direction = take(vectors, places.involved).tensor_split([listed + len(self.entity_types)], dim=1)
        sides = [take(own, inputs.anaphor), take(own, inputs.antecedent)]
        if self.estimator == "tree":
            return torch.cat([numbers, *sides], dim=1)
        if self.estimator == "rules":
            classes = (self._name_class(side[:, listed:]) for side in sides)
            return torch.cat([numbers, *(side[:, :listed] for side in sides), *classes], dim=1)
        cosine = (take(direction, places.anaphors) @ direction.T).gather(1, places.antecedents)[places.valid]
        return torch.cat([numbers, *sides, cosine[:, None], inputs.beside_cosine.values], dim=1)

    def _name_class(self, types: Tensor) -> Tensor:
        """[pairs, entity types] -> [pairs, 1]: 1 for a person, 2 an organisation, 3 a location, 0 unknown."""
        found = types.new_zeros(len(types), 1)
        for number, prefixes in reversed(list(enumerate(_NAME_CLASSES, 1))):
            columns = [index for index, name in enumerate(self.entity_types) if name.upper().startswith(prefixes)]
            found[types[:, columns].any(dim=1)] = number
        return found
