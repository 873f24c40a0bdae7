"""Older model folders, described as today's format would describe them. No other module knows an older format."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from coref_cnn.common.errors import CorefError

FORMAT_VERSION = 2

Manifest = dict[str, Any]


# Format 1 had fixed features, in these orders.
_MENTION = "is_pronoun is_proper_name is_first_person"
_MATCHES = "is_exact_match is_words_match is_substring is_abbreviation is_appositive is_nearest_candidate"
_PAPER = {"mention": _MENTION, "pair": f"{_MATCHES} sentence_distance word_distance markable_distance"}
_FEATURES_IN_1 = {
    "document": {
        "form": "prefix suffix shape pronoun",
        "token": "earlier_repeat later_repeat repeats_with_next repeats_with_previous sentence_edge quoted",
        "detection": "width",
        "mention": _MENTION,
        "span": "width kind opening_sentence",
        "coarse": "match_at_distance",
        "fine": "mention_distance sentence_distance word_distance string_match nesting word_overlap acronym "
        "agreement quotation",
    },
    "tree": {"mention": _MENTION, "pair": _MATCHES},
    "rules": {
        "mention": "is_pronoun",
        "pair": "is_identical is_exact_match is_abbreviation is_substring is_same_sentence",
    },
}


_ONCE_BUILT_IN = {
    "window": {
        "separate_contexts": False,
        "equal_lengths": False,
        "vector_scale": 0.25,
        "word_dropout": 0.0,
        "vector_dropout": 0.0,
        "filter_dropout": 0.2,
    }
}


def _from_1(manifest: Manifest) -> None:
    manifest |= {"training_data": [], "fingerprints": {}}
    for blueprint in (network["blueprint"] for network in manifest["networks"]):
        blueprint["conventions"] = []
        architecture = blueprint["architecture"]
        kind = architecture["kind"]
        features = _FEATURES_IN_1.get(architecture["estimator"] if kind == "classical" else kind, _PAPER)
        architecture["features"] = {group: names.split() for group, names in features.items()}
        if kind == "document":
            architecture |= {"adapter_rank": 0, "layers": None, "spacing": False}


def _with_later_settings(manifest: Manifest) -> None:
    """A setting that a folder lacks has the value that was built in when the folder was saved."""
    for blueprint in (network["blueprint"] for network in manifest["networks"]):
        architecture = blueprint["architecture"]
        blueprint["architecture"] = _ONCE_BUILT_IN.get(architecture["kind"], {}) | architecture


_MIGRATIONS: dict[int, Callable[[Manifest], None]] = {1: _from_1}  # from each version to the next


def migrate(manifest: Manifest, file: Path) -> Manifest:
    if (saved := manifest.get("format_version", 0)) not in (*_MIGRATIONS, FORMAT_VERSION):
        raise CorefError(
            f"{file}: format version {saved}, but this release reads 1 to {FORMAT_VERSION}; upgrade coref-cnn"
        )
    for version in range(saved, FORMAT_VERSION):
        _MIGRATIONS[version](manifest)
    _with_later_settings(manifest)
    return manifest | {"format_version": FORMAT_VERSION}
