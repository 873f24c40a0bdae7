"""Features by name. Each knows its own size, and a network uses those that its settings list."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from coref_cnn.common.arrays import Array
from coref_cnn.common.errors import CorefError

Compute = Callable[[Any], Array]


class Items(Protocol):
    """Tokens, mentions or pairs. A feature gives one value for each."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class Feature(NamedTuple):
    compute: Compute
    size: int | None = None  # of a category, whose values are 0 to size - 1; None for a number


class FeatureSet:
    """Some categories, or some numbers, in a fixed order."""

    def __init__(self, features: Mapping[str, Feature]) -> None:
        self.features = dict(features)
        self.names = tuple(features)
        self.sizes = {name: feature.size for name, feature in features.items() if feature.size}
        self._limits = np.array(list(self.sizes.values()), dtype=np.uint64)

    def __len__(self) -> int:
        return len(self.names)

    def __call__(self, items: Items) -> Array:
        """[*items.shape, features]: int64 for categories, float32 for numbers."""
        values = np.empty((*items.shape, len(self.names)), dtype=np.int64 if self.sizes else np.float32)
        for column, feature in enumerate(self.features.values()):
            np.copyto(values[..., column], feature.compute(items))
        if self.sizes and np.count_nonzero(outside := values.view(np.uint64) >= self._limits):  # -1 is too great
            cell = tuple(np.argwhere(outside)[0])
            name = self.names[cell[-1]]
            raise CorefError(f"the feature {name!r} gave {values[cell]}, but its size is {self.sizes[name]}")
        return values


class Catalogue:
    """All the features of one sort of item."""

    def __init__(self, categories: bool) -> None:
        self.categories = categories
        self.features: dict[str, Feature] = {}

    def add(self, size: int | None = None) -> Callable[[Compute], Compute]:
        """A decorator that enters a function under its own name."""

        def enter(compute: Compute) -> Compute:
            name = compute.__name__
            if name in self.features or bool(size) != self.categories:
                raise ValueError(f"the feature {name!r} needs a name of its own, and a size only if it is a category")
            self.features[name] = Feature(compute, size)
            return compute

        return enter

    def select(self, names: Iterable[str]) -> FeatureSet:
        if unknown := [name for name in names if name not in self.features]:
            raise ValueError(f"there is no feature {unknown[0]!r}; this release has {', '.join(self.features)}")
        return FeatureSet({name: self.features[name] for name in names})
