"""IndoSum's news articles: the published text, joined as it was typed, with this project's model-made labels."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import regex

from coref_cnn.common.document import Document
from coref_cnn.common.files import read_lines
from coref_cnn.corpora.download import fetch
from coref_cnn.formats.chains import with_character_clusters
from coref_cnn.languages import INDONESIAN
from coref_cnn.languages.characters import visible_positions
from coref_cnn.languages.tokenizer import tokenize

# The spaces that IndoSum's tokenizer added.
_ADDED_SPACE = regex.compile(
    r"""\s+(?=[.,;:!?)\]%”’/]) | (?<=[(\[“‘/])[ ] | (?<=-)[ ](?=-) | (?<=\d[ ]:)[ ](?=\d)""", regex.VERBOSE
)
_QUOTATION = regex.compile(r'" ([^"\n]*?) ?"')
_HYPHEN = regex.compile(r"(?<=\b(\w+)) - (?=\1)|(?<=\p{Ll}) - (?=\p{Ll}|\d)|(?<=\d|\b\p{Lu}) - (?=\d)", regex.V1)


def _typed(paragraph: str) -> str:
    """Only white space changes. A dash after a dateline keeps its spaces, since a capital follows it."""
    return _HYPHEN.sub("-", _QUOTATION.sub(r'"\1"', _ADDED_SPACE.sub("", paragraph)))


def _articles() -> dict[str, list[str]]:
    """The paragraphs of each, as tokens joined by spaces."""
    return {
        article["id"]: [" ".join(map(" ".join, paragraph)) for paragraph in article["paragraphs"]]
        for file in sorted(fetch("indosum").glob("indosum/dev.0[1-4].jsonl"))
        for article in map(json.loads, filter(None, read_lines(file)))
    }


def _labels() -> list[dict[str, Any]]:
    return [json.loads(line) for line in read_lines(Path(__file__).with_name("indosum-chains.jsonl")) if line]


def unlabelled_articles() -> Iterator[tuple[str, str]]:
    labelled = {labels["id"] for labels in _labels()}
    return ((key, "\n\n".join(map(_typed, parts))) for key, parts in _articles().items() if key not in labelled)


def read_indosum() -> dict[str, list[Document]]:
    articles = _articles()
    splits: dict[str, list[Document]] = {"train": [], "dev": []}
    for labels in _labels():
        paragraphs = articles[labels["id"]]
        text = "\n\n".join(map(_typed, paragraphs))
        labelled, typed = visible_positions("\n\n".join(paragraphs)), visible_positions(text).tolist()
        clusters = [
            [(typed[start], typed[end - 1] + 1) for start, end in labelled.searchsorted(cluster).tolist()]
            for cluster in labels["clusters"]
        ]
        splits[labels["split"]].append(with_character_clusters(tokenize(text, INDONESIAN, labels["id"]), clusters))
    return splits
