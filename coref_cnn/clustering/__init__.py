"""Clusterers: from link probabilities to chains of two or more mention indices.

A pair is a candidate when its probability is above `threshold`. Ties go to the nearest antecedent.
"""

from coref_cnn.clustering.choice import choose_links, paper_settings
from coref_cnn.clustering.links import Links

__all__ = [
    "Links",
    "aggressive_merge",
    "best_first",
    "closest_first",
    "supp_bf",
    "supp_bf_1",
    "supp_bf_2",
    "supp_entity",
]

Chains = list[list[int]]


def _cluster(name: str, links: Links, threshold: float, **settings: float) -> Chains:
    return choose_links(links, paper_settings(name, threshold, **settings)).chains()


def best_first(links: Links, threshold: float = 0.5) -> Chains:
    """Link each mention to its most probable candidate."""
    return _cluster("best_first", links, threshold)


def supp_bf(links: Links, threshold: float = 0.5, weight: float = 0.5, conf_thresh: float = 0.9) -> Chains:
    """Best-first on λ·P + (1 − λ)·support, where λ is `weight`."""
    return _cluster("supp_bf", links, threshold, weight=weight, conf_thresh=conf_thresh)


def supp_bf_1(links: Links, threshold: float = 0.5, k: float = 0.5, conf_thresh: float = 0.8) -> Chains:
    """As `supp_bf`, with λ = k·P."""
    return _cluster("supp_bf_1", links, threshold, k=k, conf_thresh=conf_thresh)


def supp_bf_2(links: Links, threshold: float = 0.5, conf_thresh: float = 0.8) -> Chains:
    """As `supp_bf`, with λ = 1 / (1 + variance)."""
    return _cluster("supp_bf_2", links, threshold, conf_thresh=conf_thresh)


def supp_entity(links: Links, threshold: float = 0.5) -> Chains:
    """Take the sure links, and a doubtful one, even below `threshold`, if the two entities that it would join fit."""
    return _cluster("supp_entity", links, threshold)


def closest_first(links: Links, threshold: float = 0.5) -> Chains:
    """Link each mention to its nearest candidate."""
    return _cluster("closest_first", links, threshold)


def aggressive_merge(links: Links, threshold: float = 0.5) -> Chains:
    """Link each mention to all its candidates."""
    return _cluster("aggressive_merge", links, threshold)
