"""Reading CoNLL-U with `Entity=`, as in CorefUD and GUM."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from coref_cnn.document import Document, Source, Span
from coref_cnn.errors import input_error
from coref_cnn.files import read_lines
from coref_cnn.formats.brackets import OpenBrackets
from coref_cnn.languages import Language

DEFAULT_FIELDS = "eid-etype-head-other"
COMMENT = re.compile(r"#\s*(newdoc(?: id)?|global\.Entity|speaker|text|mentions)\s*(?:=\s*(.*))?$")
_BRACKET = re.compile(r"\(([^()]+)(\)?)|([^()]+)\)|(.)")
_PART = re.compile(r"(.+)\[(\d+)/(\d+)\]")


class _Entities:
    """The `Entity=` annotation of one document. Positions count nodes: words and empty nodes."""

    def __init__(self, path: Path) -> None:
        self.brackets = OpenBrackets(path)
        self.words_before: list[int] = []  # for each node
        self.clusters: dict[str, list[Span]] = {}
        self.types: dict[Span, tuple[str, ...]] = {}
        self.heads: dict[Span, int] = {}
        self.unfinished: dict[str, tuple[list[int], int]] = {}  # discontinuous mentions: nodes so far, and line
        self.dropped: Counter[str] = Counter()

    def read(self, misc: str, fields: list[str], words: int, line: int) -> None:
        """Take in the latest node's MISC column; `words` counts the words up to and including it."""
        node = len(self.words_before) - 1
        for item in misc.split("|"):
            name, _, value = item.partition("=")
            if name in ("Bridge", "SplitAnte", "Split"):
                self.dropped["bridging and split-antecedent links (not identity)"] += value.count(",") + 1
            if name != "Entity":
                continue
            for label, closes, closed, stray in _BRACKET.findall(value):
                if stray:
                    raise input_error(self.brackets.path, line, f"cannot read the brackets of Entity={value}")
                entity = closed or label.partition("-")[0]
                if label:
                    self.clusters.setdefault(entity.partition("[")[0], [])
                    self.brackets.open(entity, node, line, label)
                if closes or closed:
                    first, _, label = self.brackets.close(entity, line)
                    values = dict(zip(fields, label.split("-"), strict=False))
                    self._add(entity, range(first, node + 1), values, words, line)

    def _add(self, entity: str, nodes: range | list[int], values: dict[str, str], words: int, line: int) -> None:
        if entity.endswith("]") and (part := _PART.fullmatch(entity)):
            entity = part[1]
            nodes = [*self.unfinished.pop(entity, ([], 0))[0], *nodes]
            if part[2] != part[3]:
                self.unfinished[entity] = nodes, line
                return
            self.dropped["gaps in discontinuous mentions (read as one span)"] += 1
        span = self.words_before[nodes[0]], words
        if span[0] == span[1]:
            self.dropped["mentions of empty nodes"] += 1
            return
        self.clusters.setdefault(entity, []).append(span)
        if kind := values.get("etype") or values.get("entity"):
            self.types.setdefault(span, tuple(map(unquote, kind.split("+"))))
        if head := values.get("head"):
            if not head.isdecimal() or not 1 <= int(head) <= len(nodes):
                raise input_error(self.brackets.path, line, f"head {head} lies outside its mention of {entity}")
            self.heads.setdefault(span, min(self.words_before[nodes[int(head) - 1]], words - 1))

    def require_finished(self) -> None:
        self.brackets.require_closed()
        for entity, (_, line) in self.unfinished.items():
            raise input_error(self.brackets.path, line, f"a discontinuous mention of {entity} lacks its last part")


def read(path: Path, language: Language) -> Iterator[Document]:
    lines = read_lines(path)
    starts = []
    sentence_start = 0
    for index, line in enumerate(lines):
        if not line:
            sentence_start = index + 1
        elif line[0] == "#" and "newdoc" in line and (comment := COMMENT.match(line)) and "newdoc" in comment[1]:
            starts.append(index if lines[sentence_start][0] != "#" else sentence_start)
    if not starts or any(line and line[0] != "#" for line in lines[: starts[0]]):
        starts.insert(0, 0)
    starts[0] = 0
    annotated = any("Entity" in line and ("Entity=" in line or "global.Entity" in line) for line in lines)
    fields = DEFAULT_FIELDS.split("-")
    for index, (start, end) in enumerate(zip(starts, [*starts[1:], len(lines)], strict=True)):
        fallback = path.stem if len(starts) == 1 else f"{path.stem}-{index}"
        if any(lines[start:end]):
            yield _read_document(path, lines[start:end], start + 1, fallback, fields, annotated)


def _read_document(
    path: Path, lines: list[str], first_line: int, fallback_key: str, fields: list[str], annotated: bool
) -> Document:
    """`fields` is updated in place, since a declaration holds for the rest of the file."""
    rows: list[list[str]] = []
    token_lines: list[int] = []
    sentence_ends: list[int] = []
    speakers: list[str] = []
    governors: list[int] = []
    entities = _Entities(path)
    key, speaker, mention_source, start, announced = "", "", None, 0, 0

    def end_sentence() -> None:
        nonlocal speaker, start, announced
        for row, index in zip(rows[start:], token_lines[start:], strict=True):
            head = int(row[6]) if row[6].isdecimal() else 0
            if head > len(rows) - start:
                raise input_error(path, first_line + index, f"HEAD {head} is past the sentence: is the file truncated?")
            governors.append(start + head - 1 if head else -1)
        speakers.extend([speaker] * (len(rows) - start))
        sentence_ends.append(len(rows))
        speaker, start, announced = "", len(rows), 0

    for index, line in enumerate(lines):
        if not line:
            continue
        if line[0] == "#":
            if len(rows) > start:
                end_sentence()
            name, value = comment.groups("") if (comment := COMMENT.match(line.rstrip())) else ("", "")
            if name == "speaker":
                speaker = value
            elif name == "text":
                announced = first_line + index
            elif name == "global.Entity":
                fields[:] = value.split("-")
            elif name == "mentions":
                mention_source = value
            elif name.startswith("newdoc"):
                key = value
            continue
        cells = line.split("\t")
        if len(cells) != 10:
            if not line.strip():
                continue
            if len(cells := line.rstrip().split("\t")) != 10:
                raise input_error(path, first_line + index, f"expected 10 tab-separated columns, found {len(cells)}")
        if cells[0] == "1" and len(rows) > start:
            end_sentence()
        if "-" in cells[0]:  # a multiword token: its words follow
            continue
        entities.words_before.append(len(rows))
        if "." not in cells[0]:
            if cells[0] != str(len(rows) - start + 1) or not cells[1]:
                cause = f"expected word {len(rows) - start + 1} of the sentence, found {cells[0]!r} {cells[1]!r}"
                raise input_error(path, first_line + index, cause)
            rows.append(cells)
            token_lines.append(index)
        if "Entity=" in cells[9]:
            entities.read(cells[9], fields, len(rows), first_line + index)
    if len(rows) > start:
        end_sentence()
    if announced:
        raise input_error(path, announced, "this sentence has no words: is the file truncated?")
    entities.require_finished()
    tags = tuple(row[3] if row[3] != "_" else row[4] for row in rows)
    document = Document(
        key or fallback_key,
        tuple(row[1] for row in rows),
        tuple(sentence_ends),
        speakers=tuple(speakers) if any(speakers) else None,
        tags=tags if set(tags) - {"_"} else None,
        governors=tuple(governors) if any(row[6] != "_" for row in rows) else None,
        entity_types=entities.types,
        heads=entities.heads,
        mention_source=mention_source,
        named=bool(key),
        source=Source("conllu", lines, token_lines),
    )
    return document.with_clusters(entities.clusters.values(), entities.dropped) if annotated else document
