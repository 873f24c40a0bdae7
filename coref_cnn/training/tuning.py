"""Choosing thresholds, sieve rules and clusterer settings on development data."""

from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace

from coref_cnn.config.settings import Decoding, SingletonThreshold
from coref_cnn.training.development import Development
from coref_cnn.training.entity_fit import with_fitted_weights
from coref_cnn.training.scored_split import smoothed

LINK_THRESHOLDS = (0.01, 0.02, *(step / 20 for step in range(1, 20)), 0.98, 0.99)
SINGLETON_THRESHOLDS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
_PULL = 40  # towards as many links as the key has, in noise margins for each squared unit of their log ratio
_MAX_PULL = 4  # noise margins
_WEIGHTS = (0.1, 0.3, 0.5, 0.7, 0.9)
_CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def best_threshold(dev: Development, decoding: Decoding) -> tuple[float, Decoding]:
    """The link threshold with the best smoothed score, and that score. A threshold that is set stays.

    The smaller the development set, the more a threshold must gain if it makes far more or fewer links than the key
    has. That count is steadier than the score, and suits any classifier, however its probabilities are scaled.
    """
    measures, clustering = dev.measures(decoding), decoding.clustering
    if clustering.threshold is not None:
        return dev.score(measures(clustering)), decoding
    smooth = smoothed([dev.score(measures(replace(clustering, threshold=value))) for value in LINK_THRESHOLDS])
    pull = dev.margin * np.minimum(_PULL * np.log(dev.link_ratios(decoding, LINK_THRESHOLDS)) ** 2, _MAX_PULL)
    best = int((smooth - pull).argmax())
    return float(smooth[best]), replace(decoding, clustering=replace(clustering, threshold=LINK_THRESHOLDS[best]))


def tune(dev: Development, decoding: Decoding, exclusion: SingletonThreshold, choose_rules: bool) -> Decoding:
    """`exclusion` gives the singleton threshold. With `choose_rules`, `decoding.sieve` lists the rules to try."""
    if exclusion == "own":
        exclusion = dev.splits[0].best_singleton_cut()[1] if decoding.singletons == "trained" else 0.0
    decoding = replace(decoding, singleton_threshold=exclusion or 0.0)
    start = replace(decoding, sieve=()) if choose_rules else decoding
    start = with_fitted_weights(dev, start)
    score, best = best_threshold(dev, start)

    def consider(**changes: Any) -> None:
        nonlocal start, score, best
        new_score, tuned = best_threshold(dev, replace(start, **changes))
        if new_score > score + dev.margin:
            start, score, best = replace(start, **changes), new_score, tuned

    for rule in decoding.sieve if choose_rules else ():
        consider(sieve=(*start.sieve, rule))
    if exclusion is None and decoding.singletons == "trained":
        for threshold in SINGLETON_THRESHOLDS[1:]:  # the link threshold is chosen anew for each
            consider(singleton_threshold=threshold)
    if decoding.clustering.tune and decoding.clustering.name.startswith("supp_bf"):
        weights = [{}] if decoding.clustering.name == "supp_bf_2" else [{"weight": w, "k": w} for w in _WEIGHTS]
        for weight, confidence in product(weights, _CONFIDENCES):
            consider(clustering=replace(decoding.clustering, conf_thresh=confidence, **weight))
    return best
