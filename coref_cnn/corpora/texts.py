"""Public text without coreference, as people would type it: a name and a text for each article, chapter or meeting."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from coref_cnn.common.files import read_lines, read_text
from coref_cnn.corpora.download import fetch, registry
from coref_cnn.corpora.indosum import unlabelled_articles

Texts = Iterator[tuple[str, str]]

_ARTICLE = re.compile(r'<doc id="(\d+)"[^\n]*\n[^\n]*\n(.*?)</doc>', re.DOTALL)
_BOOK = re.compile(r"\*\*\* ?START OF TH[^\n]*\n(.*?)\*\*\* ?END OF TH", re.DOTALL)
_TRANSCRIBERS_MARK = re.compile(r"\{\w+\}|@")
_LEAST_PARAGRAPH = 40  # characters; a shorter line of Wikipedia is a heading or what is left of a list


def _files(corpus: str) -> list[Path]:
    folder = fetch(corpus)
    return [folder / name for name in sorted(registry()[corpus]["files"])]


def _paragraphs(text: str, least: int = 1) -> str:
    return "\n\n".join(line for line in map(str.strip, text.split("\n")) if len(line) >= least)


def _rows(corpus: str) -> Iterator[dict[str, str]]:
    for file in _files(corpus):
        with file.open(encoding="utf-8", newline="") as lines:
            yield from csv.DictReader(lines)


def _wikipedia(corpus: str) -> Texts:
    for file in _files(corpus):
        for number, text in _ARTICLE.findall(read_text(file)):
            yield number, _paragraphs(text, _LEAST_PARAGRAPH)


def _wikinews() -> Texts:
    return ((str(number), _paragraphs(row["text"])) for number, row in enumerate(_rows("en-news")))


def _tales() -> Texts:
    for name, rows in groupby(_rows("en-tales"), lambda row: row["document_id"]):
        yield name, " ".join(word for row in rows for word in row["text"].split())


def _novels() -> Texts:
    for corpus in registry():
        if corpus.startswith("en-novel-"):
            [book] = _BOOK.findall("\n".join(read_lines(_files(corpus)[0])))
            paragraphs = (" ".join(part.replace("_", "").split()) for part in re.split(r"\n\s*\n", book))
            yield corpus.removeprefix("en-novel-"), "\n\n".join(filter(None, paragraphs))


def _meetings() -> Texts:
    def spoken(content: str) -> str:
        words = " ".join(_TRANSCRIBERS_MARK.sub("", content).replace("_", "").split())
        return re.sub(r" (?=[.,?!])", "", words).lstrip("., ")

    lines = (line for file in _files("en-meetings") for line in read_lines(file) if line)
    for number, meeting in enumerate(map(json.loads, lines)):
        turns = ((turn["speaker"], spoken(turn["content"])) for turn in meeting["meeting_transcripts"])
        yield str(number), "\n".join(f"{speaker}: {words}" for speaker, words in turns if words)


def _indonesian_wikipedia() -> Texts:
    texts = dict.fromkeys(entry["context"] for file in _files("id-wiki") for entry in json.loads(file.read_bytes()))
    return ((str(number), text) for number, text in enumerate(texts))


def _indonesian_chat() -> Texts:
    chats = (entry["dialogue"] for file in _files("id-chat") for entry in json.loads(file.read_bytes()))
    for number, pairs in enumerate(chats):
        turns = (f"{speaker}: {turn}" for pair in pairs for speaker, turn in zip("AB", pair, strict=True) if turn)
        yield str(number), "\n".join(turns)


TEXTS: dict[str, Callable[[], Texts]] = {  # each name starts with its language
    "en-wiki": partial(_wikipedia, "en-wiki"),
    "en-wiki-short": partial(_wikipedia, "en-wiki-short"),
    "en-news": _wikinews,
    "en-tales": _tales,
    "en-novels": _novels,
    "en-meetings": _meetings,
    "id-news": unlabelled_articles,
    "id-wiki": _indonesian_wikipedia,
    "id-chat": _indonesian_chat,
}
