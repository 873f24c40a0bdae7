"""How each clusterer chooses among the pairs classified as coreferent. Ties go to the nearest antecedent."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from coref_cnn.clustering.entity_support import best_fitting
from coref_cnn.clustering.links import Links, highest, nearest
from coref_cnn.common.arrays import Array
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import ClustererName, Clustering

_MOST_DENSE = 128  # mentions; for so few, making sparse matrices costs more than multiplying dense ones


def support(candidates: Links, conf_thresh: float) -> Array:
    """Algorithm 1 of Ross and Bhattacharyya, for every row (x, a) at once.

    The sum of P(m, a), in either order, over the other candidates m of x with P(m, a) > conf_thresh.
    """
    if not (candidates.anaphor[1:] == candidates.anaphor[:-1]).any():
        return np.zeros(len(candidates))
    if candidates.n_mentions <= _MOST_DENSE:
        cells, table = (candidates.anaphor, candidates.antecedent), np.zeros((2, *(candidates.n_mentions,) * 2))
        table[0][cells], table[1][cells] = 1, candidates.probability * (candidates.probability > conf_thresh)
        # No matrix product: BLAS would wake its threads, whose spinning takes the cores of other workers.
        return np.asarray(np.einsum("ij,ij->i", table[0][cells[0]], (table[1] + table[1].T)[cells[1]]))
    from scipy.sparse import csr_array  # a short text is spared the import

    shape = (candidates.n_mentions,) * 2
    sure = candidates.above(conf_thresh)
    confident = csr_array((sure.probability, (sure.anaphor, sure.antecedent)), shape)
    is_candidate = csr_array((np.ones(len(candidates)), (candidates.anaphor, candidates.antecedent)), shape)
    totals = (is_candidate @ (confident + confident.T)).multiply(is_candidate).tocsr()
    totals.sort_indices()
    return np.asarray(totals[candidates.anaphor, candidates.antecedent])


def best_supported(candidates: Links, weight: float | Array, conf_thresh: float) -> Links:
    score = weight * candidates.probability + (1 - weight) * support(candidates, conf_thresh)
    return highest(candidates, score.round(12))  # equal sums must tie, in whatever order they were added


def weight_from_variance(candidates: Links) -> Array:
    if candidates.variance is None:
        raise CorefError(
            "supp_bf_2 needs the variance of several classifiers: train with clustering=supp_bf_2, "
            "or give Links a variance column"
        )
    return 1 / (1 + candidates.variance)


CHOICES: dict[str, Callable[[Links, Clustering], Links]] = {
    "best_first": lambda pairs, _: highest(pairs, pairs.probability),
    "supp_bf": lambda pairs, how: best_supported(pairs, how.weight, how.conf_thresh),
    "supp_bf_1": lambda pairs, how: best_supported(pairs, how.k * pairs.probability, how.conf_thresh),
    "supp_bf_2": lambda pairs, how: best_supported(pairs, weight_from_variance(pairs), how.conf_thresh),
    "closest_first": lambda pairs, _: nearest(pairs),
    "aggressive_merge": lambda pairs, _: pairs,
}


def paper_settings(name: str, threshold: float | None = 0.5, **changes: float) -> Clustering:
    """A clusterer with the settings of the clustering paper."""
    values = {"weight": 0.5, "k": 0.5, "conf_thresh": 0.9 if name == "supp_bf" else 0.8} | changes
    if name not in (names := get_args(ClustererName)):
        raise CorefError(f"unknown clusterer {name!r}; choose from {', '.join(names)}")
    for setting, value in {**values, "threshold": threshold or 0}.items():
        if not 0 <= value <= 1:
            raise CorefError(f"{setting} must lie between 0 and 1, not {value}")
    return Clustering(name=name, threshold=threshold, members=9, tune=False, **values)  # type: ignore[arg-type]


def choose_links(links: Links, how: Clustering) -> Links:
    """The links that make up the chains."""
    threshold = 0.5 if how.threshold is None else how.threshold
    if how.name == "supp_entity":  # it also reads the links below the threshold
        return best_fitting(links, threshold, how.weights)
    return CHOICES[how.name](links.above(threshold), how)
