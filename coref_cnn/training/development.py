"""Judging a decoding on the development splits, and how far that judgement can be trusted."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import choose_links
from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document
from coref_cnn.config.settings import Clustering, Decoding, Selection
from coref_cnn.training.scored_split import ScoredSplit

_FULL_VOICE = 100  # chains; a corpus with fewer counts for less


def _chains(documents: Sequence[Document]) -> int:
    return sum(len(cluster) > 1 for document in documents for cluster in document.clusters or ())


def noise_margin(documents: Sequence[Document]) -> float:
    """Points of development score that may be chance: about 1 with 30 chains, and never under 0.1."""
    return float(np.clip(30 / max(_chains(documents), 1), 0.1, 1.5))


class Development:
    """The development splits of a run's corpora. A decoding's score is the mean of all their measures."""

    def __init__(self, splits: Sequence[ScoredSplit], select_by: Selection = "conll") -> None:
        self.splits, self.select_by = splits, select_by
        self.margin = noise_margin([key for split in splits for key in split.keys])
        self.voices = [np.clip(_chains(split.keys), 1, _FULL_VOICE) for split in splits]

    def measures(self, decoding: Decoding) -> Callable[[Clustering], list[dict[str, float]]]:
        """Each split's, for any clusterer after this sieve and singleton exclusion."""
        tables = [split.tables(decoding) for split in self.splits]
        joined = list(map(Links.concatenate, tables))

        def of_split(split: ScoredSplit, parts: list[Links], whole: Links, clustering: Clustering) -> dict[str, float]:
            wanted = self.select_by == "pronouns" or split.is_partial
            measures = split.pronoun_measures(parts, clustering) if wanted else {}
            return measures if split.is_partial and measures else measures | {"conll": split.conll(whole, clustering)}

        return lambda clustering: [of_split(*own, clustering) for own in zip(self.splits, tables, joined, strict=True)]

    def link_ratios(self, decoding: Decoding, thresholds: Sequence[float]) -> Array:
        """For each threshold, the mentions that get an antecedent, over those that have one in the key.

        A split that is annotated in part does not say how many have one.
        """
        made, wanted = np.ones(len(thresholds)), 1  # so that neither is 0
        for split in self.splits:
            if not split.is_partial:
                table = Links.concatenate(split.tables(decoding))
                chosen = (choose_links(table, replace(decoding.clustering, threshold=value)) for value in thresholds)
                made += [len(np.unique(links.anaphor)) for links in chosen]
                wanted += sum(len(cluster) - 1 for key in split.keys for cluster in key.clusters or ())
        return made / wanted

    def score(self, measures: list[dict[str, float]]) -> float:
        rows = [(value, voice) for own, voice in zip(measures, self.voices, strict=True) for value in own.values()]
        values, voices = zip(*rows, strict=True)
        return float(np.average(values, weights=voices))
