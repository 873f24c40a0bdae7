"""The sparse table of link probabilities that every pair scorer writes and every clusterer reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coref_cnn.clustering.traits import Traits
from coref_cnn.common.arrays import Array, components, groups
from coref_cnn.common.errors import CorefError


class Odds(NamedTuple):
    """Each anaphor's candidates compete with each other and with "no antecedent", whose odds are 1."""

    of_link: Array
    total: Array  # [mentions]
    share: Array  # each link's, of its anaphor's total


class Links:
    """Parallel arrays, one row for each pair of mention indices. A pair with no row has probability 0.

    Rows are kept sorted by anaphor, then antecedent. `traits` describe the mentions, where a model made the table.
    """

    def __init__(
        self,
        n_mentions: int,
        anaphor: ArrayLike,
        antecedent: ArrayLike,
        probability: ArrayLike,
        variance: ArrayLike | None = None,
        traits: Traits | None = None,
    ) -> None:
        columns = [np.asarray(column) for column in (anaphor, antecedent, probability, variance) if column is not None]
        if any(column.ndim != 1 or len(column) != len(columns[0]) for column in columns):
            raise CorefError("the columns of Links must be one-dimensional and equally long")
        if any(column.dtype.kind not in "iu" and (column % 1 != 0).any() for column in columns[:2]):
            raise CorefError("anaphor and antecedent must be whole numbers")
        later, earlier = (column.astype(np.int64, copy=False) for column in columns[:2])
        if not ((earlier >= 0) & (earlier < later) & (later < n_mentions)).all():
            raise CorefError("each link needs 0 <= antecedent < anaphor < n_mentions")
        if not ((columns[2] >= 0) & (columns[2] <= 1)).all() or (variance is not None and not (columns[3] >= 0).all()):
            raise CorefError("probabilities must lie between 0 and 1, and variances must not be negative")
        keys = later * n_mentions + earlier
        order: Array | slice = slice(None)
        if (keys[1:] <= keys[:-1]).any():
            order = keys.argsort(kind="stable")
            if (np.diff(keys[order]) == 0).any():
                raise CorefError("a pair of mentions appears twice in Links")
        self.n_mentions, self.traits = n_mentions, traits
        self.anaphor: Array = later[order]
        self.antecedent: Array = earlier[order]
        self.probability: Array = columns[2].astype(np.float64, copy=False)[order]
        self.variance: Array | None = None if variance is None else columns[3].astype(np.float64, copy=False)[order]

    @staticmethod
    def unchecked(
        n_mentions: int,
        anaphor: Array,
        antecedent: Array,
        probability: Array,
        variance: Array | None = None,
        traits: Traits | None = None,
    ) -> "Links":
        """From columns that are known to be valid, in order, and in int64 and float64."""
        links = object.__new__(Links)
        links.n_mentions, links.traits = n_mentions, traits
        links.anaphor, links.antecedent, links.probability, links.variance = anaphor, antecedent, probability, variance
        return links

    def __len__(self) -> int:
        return len(self.anaphor)

    @property
    def keys(self) -> Array:
        """One ascending number for each row."""
        return self.anaphor * self.n_mentions + self.antecedent

    def odds(self, cap: float, void: Sequence[int] = ()) -> Odds:
        """A link of probability 1 has the odds `cap`, and those in the rows `void` have none."""
        odds = self.probability / (1 + 1 / cap - self.probability)
        if void:
            odds[void] = 0
        total = 1 + np.bincount(self.anaphor, odds, self.n_mentions)
        return Odds(odds, total, odds / total[self.anaphor])

    def select(self, rows: Array | slice) -> "Links":
        """The rows of a boolean mask, a slice or ascending indices."""
        variance = None if self.variance is None else self.variance[rows]
        return Links.unchecked(
            self.n_mentions, self.anaphor[rows], self.antecedent[rows], self.probability[rows], variance, self.traits
        )

    def above(self, threshold: float) -> "Links":
        """The pairs classified as coreferent."""
        return self.select(self.probability > threshold)

    def without(self, excluded: ArrayLike) -> "Links":
        """Singleton exclusion: drop every link of the mentions that the boolean mask marks."""
        kept = ~np.asarray(excluded, dtype=bool)
        return self.select(kept[self.anaphor] & kept[self.antecedent])

    def with_sure_links(self, anaphor: Array, antecedent: Array) -> "Links":
        """Give these pairs probability 1 and variance 0, whether or not they had a row."""
        keys = np.concatenate([anaphor * self.n_mentions + antecedent, self.keys])
        keys, rows = np.unique(keys, return_index=True)
        probability = np.concatenate([np.ones(len(anaphor)), self.probability])[rows]
        variance = None if self.variance is None else np.concatenate([np.zeros(len(anaphor)), self.variance])[rows]
        return Links(self.n_mentions, *np.divmod(keys, max(self.n_mentions, 1)), probability, variance, self.traits)

    def between(self, first: int, stop: int) -> "Links":
        """The links of the mentions first:stop, renumbered from 0. None may lead out of that range."""
        if stop - first == self.n_mentions:
            return self
        part = self.select(slice(*self.anaphor.searchsorted([first, stop])))
        part.n_mentions, part.anaphor, part.antecedent = stop - first, part.anaphor - first, part.antecedent - first
        part.traits = self.traits and self.traits.between(first, stop)
        return part

    @staticmethod
    def concatenate(tables: Sequence["Links"]) -> "Links":
        """Several documents as one table, so that a corpus is clustered in one call."""
        offsets = np.cumsum([0, *(table.n_mentions for table in tables)])
        variances = [table.variance for table in tables if table.variance is not None]
        traits = [table.traits for table in tables if table.traits]
        return Links(
            int(offsets[-1]),
            np.concatenate([table.anaphor + offset for table, offset in zip(tables, offsets, strict=False)]),
            np.concatenate([table.antecedent + offset for table, offset in zip(tables, offsets, strict=False)]),
            np.concatenate([table.probability for table in tables]),
            np.concatenate(variances) if len(variances) == len(tables) else None,
            Traits.concatenate(traits) if len(traits) == len(tables) else None,
        )

    def entities(self) -> Array:
        """For each mention, the first mention that these links join it to."""
        return components(self.n_mentions, self.anaphor, self.antecedent)

    def chains(self) -> list[list[int]]:
        """The groups of two or more mentions that these links join, in order."""
        return [group for group in groups(self.entities()) if len(group) > 1]


def highest(candidates: Links, score: Array) -> Links:
    """Each anaphor's row with the highest score."""
    best = np.full(candidates.n_mentions, -np.inf)
    np.maximum.at(best, candidates.anaphor, score)
    return nearest(candidates.select(score == best[candidates.anaphor]))


def nearest(candidates: Links) -> Links:
    return candidates.select(np.diff(candidates.anaphor, append=-1) != 0)
