"""From link probabilities to clusters: the sieve's links, singleton exclusion, then a clusterer."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import choose_links
from coref_cnn.clustering.link_details import LinkDetails
from coref_cnn.common.arrays import Array, groups
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import Calibration, Clustering, Decoding
from coref_cnn.entities.confidence import DEFAULT_CALIBRATION
from coref_cnn.entities.evidence import SURE_MENTION, Detected
from coref_cnn.features.mention_types import MENTION_TYPES
from coref_cnn.resolving.result import Result

_TYPES = np.fromiter(((name,) for name in MENTION_TYPES), object)


@dataclass(frozen=True)
class Scored:
    """All that the networks say about a document. It can be decoded under any settings."""

    document: Document
    language: str
    given_mentions: bool
    spans: Array  # [mentions, 2], in reading order
    is_name: Array
    confidence: Array  # that the span is a mention
    coreferent: Array | None  # that it is no singleton
    types: Array | None  # places in MENTION_TYPES
    links: Links
    sure: Mapping[str, Array]  # each sieve rule's anaphors and antecedents


def excluded(scored: Scored, decoding: Decoding) -> Array:
    """What the singleton classifier drops. It reads one mention at a time, so it cannot see that a name recurs."""
    assert scored.coreferent is not None
    mask = scored.coreferent < decoding.singleton_threshold
    if decoding.spare_names:
        mask[scored.sure["exact"]] = False
    return mask


def link_table(scored: Scored, decoding: Decoding, gold_singletons: Array | None = None) -> Links:
    """The table that the clusterer sees. Without `gold_singletons`, the oracle excludes nothing."""
    links = scored.links
    if decoding.sieve:
        sure = np.concatenate([scored.sure[rule] for rule in decoding.sieve], axis=1)
        links = links.with_sure_links(*sure) if sure.size else links
    if decoding.singletons == "trained":
        if scored.coreferent is None:
            raise CorefError("this model has no singleton classifier; train it with singletons=trained")
        if not decoding.singleton_threshold:
            return links
        gone = excluded(scored, decoding)
        # A chain's first mention looks like a singleton until something refers to it.
        return links.select(~gone[links.anaphor]) if decoding.spare_antecedents else links.without(gone)
    if decoding.singletons == "gold" and gold_singletons is not None:
        return links.without(gold_singletons)
    return links


def decode(
    scored: Scored, table: Links, clustering: Clustering, singletons: bool, calibration: Calibration | None = None
) -> Result:
    chosen = choose_links(table, clustering)
    entity = chosen.entities()
    in_chain = np.bincount(entity, minlength=1)[entity] > 1
    rows = (in_chain | (scored.confidence > SURE_MENTION) if singletons else in_chain).nonzero()[0]
    spans = list(map(tuple, scored.spans[rows].tolist()))
    document = scored.document.without_annotation(
        clusters=tuple(tuple(spans[row] for row in group) for group in groups(entity[rows])),
        entity_types={} if scored.types is None else dict(zip(spans, _TYPES[scored.types[rows]].tolist(), strict=True)),
        mention_source="gold" if scored.given_mentions else "predicted",
    )
    is_chosen = np.zeros(len(table), dtype=bool)
    is_chosen[table.keys.searchsorted(chosen.keys)] = True
    evidence = Detected(
        scored.spans, scored.confidence, scored.is_name, scored.types, table, calibration or DEFAULT_CALIBRATION
    )
    return Result(document, scored.language, LinkDetails(scored.spans, table, is_chosen, clustering), evidence)
