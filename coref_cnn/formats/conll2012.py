"""CoNLL-2012: OntoNotes, LitBank and the official scorer's files."""

import re
from collections.abc import Iterator
from pathlib import Path

from coref_cnn.document import Document, Source, Span
from coref_cnn.errors import CorefError, input_error
from coref_cnn.files import read_lines
from coref_cnn.formats.brackets import OpenBrackets, write_brackets
from coref_cnn.languages import Language

_BEGIN = re.compile(r"#\s*begin document ?(.*)", re.IGNORECASE)
_END = re.compile(r"#\s*end document", re.IGNORECASE)
_BRACKET = re.compile(r"\(([^()|]+)(\)?)|([^()|]+)\)|\||(.)")
_NUMBERED_BRACKETS = re.compile(r"(?:\(\d+\)?|\d+\)|\|)++")
_HEADER = re.compile(r"\((.*)\)(?:;(?: part (\d{1,9}))?)?")
_LAST_CELL = re.compile(r"(?<=[ \t])[^ \t]*$")
_BLANK = frozenset(["-", "_", ""])
_WORD, _TAG, _SPEAKER = 3, 4, 9


def read(path: Path, language: Language) -> Iterator[Document]:
    """A document's key is all that follows `#begin document`, as for the official scorer."""
    lines = read_lines(path)
    start: int | None = None
    preamble = 0
    for index, line in enumerate(lines):
        if line[:1] != "#":
            if start is None and line.strip():
                raise input_error(path, index + 1, "expected '#begin document'")
        elif _BEGIN.match(line):
            if start is not None:
                break
            start = index
        elif _END.match(line):
            if start is None:
                raise input_error(path, index + 1, "'#end document' without '#begin document'")
            yield _read_document(path, lines[preamble : index + 1], preamble + 1, start - preamble)
            start, preamble = None, index + 1
    if start is not None:
        raise input_error(path, start + 1, "this document has no '#end document': is the file truncated?")


def _read_document(path: Path, lines: list[str], first_line: int, header: int) -> Document:
    rows: list[list[str]] = []
    token_lines: list[int] = []
    sentence_ends = set()
    clusters: dict[str, list[Span]] = {}
    brackets = OpenBrackets(path)
    for index in range(header + 1, len(lines) - 1):
        line = lines[index]
        if not line.strip():
            sentence_ends.add(len(rows))
            continue
        if line[0] == "#" and "\t" not in line:
            continue
        cells = line.split("\t") if "\t" in line else line.split()
        if not cells[-1] and len(cells) > _TAG + 1 and _NUMBERED_BRACKETS.fullmatch(cells[-2]):
            cells.pop()  # a stray tab after the chains, rather than LitBank's empty last cell
            lines[index] = line[:-1]
        if len(cells) < 2:
            raise input_error(path, first_line + index, "expected columns, with the chains in the last")
        if (cell := cells[-1].strip()) not in _BLANK:
            for opened, closes, closed, stray in _BRACKET.findall(cell):
                if stray:
                    raise input_error(path, first_line + index, f"cannot read {cell!r} as chains such as (1|(2)")
                if opened:
                    clusters.setdefault(opened, [])
                    brackets.open(opened, len(rows), first_line + index)
                if closes or closed:
                    start, _, _ = brackets.close(opened or closed, first_line + index)
                    clusters[opened or closed].append((start, len(rows) + 1))
        rows.append(cells)
        token_lines.append(index)
    brackets.require_closed()

    def column(position: int) -> tuple[str, ...] | None:
        cells = tuple(row[position] if len(row) > position + 1 and row[position] not in _BLANK else "" for row in rows)
        return cells if any(cells) else None

    return Document(
        _BEGIN.sub(r"\1", lines[header]).strip(),
        tuple(row[min(_WORD, len(row) - 2)] or "_" for row in rows),
        tuple(sorted((sentence_ends | {len(rows)}) - {0})),
        speakers=column(_SPEAKER),
        tags=column(_TAG),
        source=Source("conll", lines, token_lines),
    ).with_clusters(clusters.values())


def write(document: Document, number: int) -> str:
    source = document.source
    if source is None or source.format != "conll":
        source = _plain_lines(document)
    brackets = write_brackets(document, str)
    lines = list(source.lines)
    for token, index in enumerate(source.token_lines):
        cell = "|".join(_in_scorer_order(document, token, brackets.get(token, ["-"])))
        lines[index] = _LAST_CELL.sub(cell, lines[index], count=1)
    return "\n".join(lines).strip("\n") + "\n"


def _in_scorer_order(document: Document, token: int, brackets: list[str]) -> list[str]:
    """The official scorer opens before it closes, so it would misread one id that closes and reopens on a token."""
    for bracket in brackets:
        if bracket[0] != "(" and f"({bracket[:-1]}" in brackets:
            raise CorefError(
                f"document {document.key!r}: two mentions of one entity cross at token {token}, "
                "which CoNLL-2012 cannot express; write JSON Lines or brat"
            )
    return brackets


def plain_key(key: str) -> str:
    """`(name); part 002` as other formats spell it: `name_2`, or just `name` for part 0."""
    if not (header := _HEADER.fullmatch(key)):
        return key
    return f"{header[1]}_{int(header[2])}" if int(header[2] or 0) else header[1]


def header_for(key: str) -> str:
    """The `#begin document` text for a key. One that came from such a line is kept as it was."""
    key = " ".join(key.split())
    return key if _HEADER.fullmatch(key) else f"({key}); part 000"


def _plain_lines(document: Document) -> Source:
    header = header_for(document.key)
    name = "_".join(header[1:].rpartition(")")[0].split()).lstrip("#") or "document"
    part = int(header.rpartition("part ")[2]) if header[-1].isdigit() else 0
    lines, token_lines = [f"#begin document {header}"], []
    for start, end in document.sentence_spans:
        for index in range(start, end):
            token = document.tokens[index]
            if any(character in token for character in "\t\r\n"):
                raise CorefError(f"document {document.key!r}: CoNLL-2012 cannot hold the token {token!r}")
            tag, speaker = (
                " ".join(column[index].split()) if column else "" for column in (document.tags, document.speakers)
            )
            cells = [name, str(part), str(index - start), token, tag or "-", *"----", speaker or "-", "*", "-"]
            token_lines.append(len(lines))
            lines.append("\t".join(cells))
        lines.append("")
    return Source("conll", [*lines, "#end document"], token_lines)
