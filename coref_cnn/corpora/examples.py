"""The model-written and model-labelled corpora that ship in the package."""

import re
from pathlib import Path

from coref_cnn.common.document import Document, Span
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import read_lines
from coref_cnn.features.mention_types import MENTION_TYPES
from coref_cnn.formats import everyday
from coref_cnn.formats.chains import with_character_clusters
from coref_cnn.languages import LANGUAGES, get_language
from coref_cnn.languages.tokenizer import tokenize

_MARKUP = re.compile(r"(\[|\](?:[polx]\d+|\d)?)")
_TYPES = dict(zip("polx", MENTION_TYPES, strict=True))
_TEST_EVERY = 5


def read_example(name: str, language: str) -> dict[str, list[Document]]:
    """A document to a line. `[Sari]1` is a mention of entity 1, and `[Bandung]` a singleton."""
    lines = [line for line in read_lines(Path(__file__).with_name(f"{name}.txt")) if line and line[0] != "#"]
    documents = [parse_marked(line, language, f"{name}-{index}") for index, line in enumerate(lines, 1)]
    test = documents[_TEST_EVERY - 1 :: _TEST_EVERY]
    return {"train": [document for document in documents if document not in test], "test": test}


def read_written(language: str) -> dict[str, list[Document]]:
    """Everyday genres and short cases, marked as `labelling/WRITING.md` describes."""
    splits: dict[str, list[Document]] = {"train": [], "dev": []}
    for file in _files("written", f"{language}/*.tsv", language):
        splits["dev" if file.stem == "dev" else "train"] += [
            parse_marked(text, language, f"{kind}-{file.stem}-{number}")
            for number, kind, text in everyday.kinds_and_texts(file)
        ]
    return splits


def read_everyday(language: str) -> dict[str, list[Document]]:
    return {
        file.stem.partition("-")[2]: list(everyday.read(file, get_language(language)))
        for file in _files("everyday", f"{language}-*.tsv", language)
    }


def _files(corpus: str, pattern: str, language: str) -> list[Path]:
    if language not in LANGUAGES:
        raise CorefError(f"data={corpus} needs data.language: {' or '.join(LANGUAGES)}")
    return sorted(Path(__file__).with_name(corpus).glob(pattern))


def parse_marked(line: str, language: str, key: str = "") -> Document:
    """A letter before a mention's number gives its type: `[Sari]p1`."""
    types: dict[Span, tuple[str, ...]] = {}
    text = ""
    opened: list[int] = []
    clusters: dict[str | Span, list[Span]] = {}
    for part in _MARKUP.split(line):
        if part == "[":
            opened.append(len(text))
        elif part.startswith("]"):
            span = opened.pop(), len(text)
            clusters.setdefault(part[1:] or span, []).append(span)
            if kind := _TYPES.get(part[1:2]):
                types[span] = (kind,)
        else:
            text += part
    return with_character_clusters(tokenize(text, get_language(language), key), list(clusters.values()), types)
