"""WebAnno TSV 3, as INCEpTION exports it."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from coref_cnn.document import Document, Span
from coref_cnn.errors import input_error
from coref_cnn.files import read_lines
from coref_cnn.formats.chains import chains_from_links, is_identity
from coref_cnn.languages import Language
from coref_cnn.languages.alignment import covering_tokens

_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"((?:[^\\\[]++|\\.|\[)*?)(?:\[(\d+)(?:_(\d+))?\])?")
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d+)-(\d+)\t")
_CHAIN_LINK = re.compile(r"(.*)->(\d+)-(\d+)")
_ESCAPE = re.compile(r"\\(.)")


@dataclass
class _Layer:
    kind: str  # SP (spans), CH (chains) or RL (relations)
    name: str
    features: list[str]
    column: int


@dataclass(slots=True)
class _Row:
    line: int
    sentence: str
    is_part: bool  # a sub-token row such as 1-3.1
    span: Span  # UTF-16 units
    cells: list[str]


@dataclass
class _Annotation:
    spans: dict[str, Span] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    links: list[tuple[str, str, int]] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    def extend(self, name: str, row: _Row, kind: str) -> None:
        start, end = self.spans.get(name, row.span)
        self.spans[name] = min(start, row.span[0]), max(end, row.span[1])
        if kind not in ("*", ""):
            self.types[name] = _unescape(kind)


def read(path: Path, language: Language) -> Iterator[Document]:
    layers, rows = _read_table(path)
    annotation = _read_annotation(layers, rows, path)
    cuts = {edge for span in annotation.spans.values() for edge in span} if annotation else set()
    tag_layer = next((layer for layer in layers if layer.name.endswith(".POS")), None)
    has_parts = any(row.is_part for row in rows)
    sentences: dict[str, list[str]] = defaultdict(list)
    offsets, tags = [], []
    for row in rows:
        if row.is_part:
            continue
        pieces = _cut(row, cuts) if has_parts else [(_unescape(row.cells[2]), row.span)]
        for piece, span in pieces:
            sentences[row.sentence].append(piece)
            offsets.append(span)
            tags.append(_unescape(row.cells[tag_layer.column].strip("_*")) if tag_layer else "")
    document = Document.from_sentences(path.stem, list(sentences.values()), tags=tuple(tags) if any(tags) else None)
    if annotation is None:
        yield document
        return
    for source, target, line in annotation.links:
        if missing := [name for name in (source, target) if name not in annotation.spans]:
            raise input_error(path, line, f"a link to {min(missing)}, where there is no mention")
    tokens = covering_tokens(np.array(offsets).reshape(-1, 2), list(annotation.spans.values()))
    spans = dict(zip(annotation.spans, tokens, strict=True))
    document = replace(document, entity_types={spans[name]: (kind,) for name, kind in annotation.types.items()})
    chains = chains_from_links(spans, [link[:2] for link in annotation.links])
    kept = [[span for span in chain if span[0] < span[1]] for chain in chains]
    annotation.dropped["mentions of no width"] += sum(map(len, chains)) - sum(map(len, kept))
    yield document.with_clusters(kept, annotation.dropped)


def _cut(row: _Row, cuts: set[int]) -> list[tuple[str, Span]]:
    """A token's pieces, where mentions start or end inside it."""
    start, end = row.span
    units = _unescape(row.cells[2]).encode("utf-16-le")
    edges = [start, *(edge for edge in range(start + 1, min(end, start + len(units) // 2)) if edge in cuts), end]
    return [
        (units[2 * (a - start) : None if b == end else 2 * (b - start)].decode("utf-16-le", "replace"), (a, b))
        for a, b in pairwise(edges)
    ]


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "tnr" else match[1], text) if "\\" in text else text


def _read_table(path: Path) -> tuple[list[_Layer], list[_Row]]:
    layers: list[_Layer] = []
    rows: list[_Row] = []
    width = 3
    unread, text_line = 0, 0  # characters of the latest #Text that no row has covered yet
    for number, line in enumerate(read_lines(path), 1):
        if line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            name, *features = line[6:].strip().split("|")
            layers.append(_Layer(line[3:5], name, features, width))
            width += max(len(features), 1)
        elif line.startswith("#Text="):
            unread, text_line = sum(map(str.isalnum, _unescape(line[6:]))), number
        elif line.strip() and line[0] != "#":
            line = "\t".join(cell.strip(" ") for cell in line.split("\t")) if " " in line else line
            cells = line.split("\t")
            if not (match := _ROW.match(line)) or len(cells) < width or not all(cells[2:width]):
                raise input_error(path, number, f"expected a row such as '1-1 0-4 word' with {width} columns and tabs")
            rows.append(_Row(number, match[1], bool(match[2]), (int(match[3]), int(match[4])), cells))
            unread -= 0 if match[2] else len(cells[2])
    if unread > 0:
        raise input_error(path, text_line, "the rows stop before this text does: is the file truncated?")
    return layers, rows


@lru_cache(maxsize=1024)  # the tokens of a mention repeat its cell
def _values(cell: str) -> list[tuple[str, ...]]:
    """The stacked values of a cell, each with the one or two numbers in its brackets."""
    matches = map(_VALUE.fullmatch, _STACKED.findall(cell)) if cell != "_" else ()
    return [match.groups("") for match in matches if match]


def _read_annotation(layers: list[_Layer], rows: list[_Row], path: Path) -> _Annotation | None:
    """Coreference is the chain layer, or else a relation layer with the spans that it is based on."""

    def likeliest(kind: str) -> _Layer | None:
        found = [layer for layer in layers if layer.kind == kind and not layer.name.endswith(".Dependency")]
        used = [layer for layer in found if any(row.cells[layer.column] != "_" for row in rows)]
        named = [layer for layer in used if "coref" in layer.name.lower()]
        if len(named or used) > 1:
            names = ", ".join(layer.name for layer in named or used)
            raise input_error(path, 1, f"several layers could hold coreference ({names}); export only one")
        return next(iter(named or used or found), None)

    chains, relations = likeliest("CH"), likeliest("RL")
    annotation = _read_chains(chains, rows, path) if chains else None
    if relations and not (annotation and annotation.spans):
        base = next((layer for layer in layers if [f"BT_{layer.name}"] == relations.features[-1:]), None)
        if base is None:
            raise input_error(path, 1, f"the span layer under {relations.name} is not declared")
        return _read_relations(base, relations, rows)
    return annotation


def _read_chains(layer: _Layer, rows: list[_Row], path: Path) -> _Annotation:
    """`type[3]` and `relation->3-2` mark link 2 of chain 3; the relation is the one to link 3."""
    annotation = _Annotation()
    relation_first = layer.features[:1] == ["referenceRelation"]
    to_next: dict[tuple[str, int], str] = {}
    for row in rows:
        if row.cells[layer.column] == "_":
            continue
        kinds, places = row.cells[layer.column + relation_first], row.cells[layer.column + (not relation_first)]
        for (kind, *_), (place, *_) in zip(_values(kinds), _values(places), strict=False):
            if not (match := _CHAIN_LINK.fullmatch(place)):
                raise input_error(path, row.line, f"cannot read the chain link {place!r}")
            annotation.extend(f"{match[2]}-{int(match[3])}", row, kind)
            to_next[match[2], int(match[3])] = _unescape(match[1])
    order = sorted(to_next)
    for (chain, position), (next_chain, next_position) in itertools.pairwise(order):
        if chain != next_chain:
            continue
        if is_identity(label := to_next[chain, position]):
            annotation.links.append((f"{chain}-{position}", f"{chain}-{next_position}", 0))
        else:
            annotation.dropped[f"'{label}' links (not identity)"] += 1
    return annotation


def _read_relations(base: _Layer, relations: _Layer, rows: list[_Row]) -> _Annotation:
    """A relation sits on its target's row and names its source's: `1-2[4_5]`, where 0 is a span with no number."""
    annotation = _Annotation()

    def mention(address: str, number: str) -> str:
        return f"[{number}]" if number.strip("0") else address

    for row in rows:
        for kind, number, _ in _values(row.cells[base.column]):
            annotation.extend(mention(row.cells[0], number), row, kind)
        sources = _values(row.cells[relations.column + len(relations.features) - 1])
        labels = [label for label, *_ in _values(row.cells[relations.column])] if len(relations.features) > 1 else []
        for index, (address, source, target) in enumerate(sources):
            if is_identity(label := _unescape(labels[index]) if index < len(labels) else ""):
                annotation.links.append((mention(address, source), mention(row.cells[0], target), row.line))
            else:
                annotation.dropped[f"'{label}' links (not identity)"] += 1
    return annotation
