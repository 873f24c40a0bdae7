"""The two small model-labelled corpora that ship in the package."""

import re
from pathlib import Path

from coref_cnn.document import Document, Span
from coref_cnn.files import read_lines
from coref_cnn.formats.chains import with_character_clusters
from coref_cnn.languages import get_language
from coref_cnn.languages.tokenizer import tokenize

_MARKUP = re.compile(r"(\[|\]\d?)")
_TEST_EVERY = 5


def read_example(name: str, language: str) -> dict[str, list[Document]]:
    """A document to a line. `[Sari]1` is a mention of entity 1, and `[Bandung]` a singleton."""
    lines = [line for line in read_lines(Path(__file__).with_name(f"{name}.txt")) if line and line[0] != "#"]
    documents = [parse_marked(line, language, f"{name}-{index}") for index, line in enumerate(lines, 1)]
    test = documents[_TEST_EVERY - 1 :: _TEST_EVERY]
    return {"train": [document for document in documents if document not in test], "test": test}


def parse_marked(line: str, language: str, key: str = "") -> Document:
    text = ""
    opened: list[int] = []
    clusters: dict[str | Span, list[Span]] = {}
    for part in _MARKUP.split(line):
        if part == "[":
            opened.append(len(text))
        elif part.startswith("]"):
            span = opened.pop(), len(text)
            clusters.setdefault(part[1:] or span, []).append(span)
        else:
            text += part
    return with_character_clusters(tokenize(text, get_language(language), key), list(clusters.values()))
