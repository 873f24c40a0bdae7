"""Excerpts of public English text, with this project's model-made labels. The package holds only the labels."""

from itertools import groupby
from pathlib import Path

import msgspec

from coref_cnn.common.document import Document, Span
from coref_cnn.corpora.texts import TEXTS
from coref_cnn.formats.chains import with_character_clusters
from coref_cnn.languages import ENGLISH
from coref_cnn.languages.tokenizer import tokenize


class _Excerpt(msgspec.Struct):
    source: str  # a name in TEXTS
    key: str
    span: Span  # characters of that text
    split: str
    clusters: list[list[Span]]  # characters of the excerpt


def read_excerpts(name: str) -> dict[str, list[Document]]:
    labels = msgspec.json.Decoder(_Excerpt).decode_lines(Path(__file__).with_name(f"{name}-chains.jsonl").read_bytes())
    splits: dict[str, list[Document]] = {"train": [], "dev": []}
    for source, excerpts in groupby(labels, lambda excerpt: excerpt.source):
        texts = dict(TEXTS[source]())
        for one in excerpts:
            document = tokenize(texts[one.key][slice(*one.span)], ENGLISH, f"{source}-{one.key}-{one.span[0]}")
            splits[one.split].append(with_character_clusters(document, one.clusters))
    return splits
