"""WebAnno TSV 3, as INCEpTION exports it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coref_cnn.common.arrays import Array
from coref_cnn.common.document import AnyMention, Document, EmptyNode, Irregular
from coref_cnn.common.errors import input_error
from coref_cnn.common.files import read_lines, without_gz
from coref_cnn.formats.chains import chains_from_links, is_identity, with_clusters_at, without_idle_twins
from coref_cnn.languages import Language

_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"((?:[^\\\[]++|\\.|\[)*?)(?:\[(\d+)(?:_(\d+))?\])?")
_ADDRESSES = re.compile(r"(?:[0-9]++-[0-9]++(?:\.[0-9]++)?+\t)*+")  # a whole column, with a tab after each cell
_OFFSETS = re.compile(r"(?:[0-9]{1,12}+-[0-9]{1,12}+\t)*+")
_CHAIN_LINK = re.compile(r"(.*)->(\d+)-(\d{1,12})")
_ESCAPE = re.compile(r"\\(.)")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class _Layer(NamedTuple):
    kind: str  # SP (spans), CH (chains) or RL (relations)
    name: str
    features: list[str]
    column: int

    @property
    def says_coreference(self) -> bool:
        return "coref" in self.name.lower()


class _Table(NamedTuple):
    """Columns, with an entry for each row."""

    lines: list[int]
    is_part: Array  # a sub-token row such as 1-3.1
    starts: list[int]  # in UTF-16 units
    ends: list[int]
    cells: list[list[str]]  # as in the file


@dataclass
class _Annotation:
    """A mention's name starts with its layer's column, since each layer numbers its own."""

    spans: dict[str, list[int]] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    links: list[tuple[str, str, int]] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    def span_of(self, name: str, start: int, end: int, kind: str) -> list[int]:
        if kind not in ("*", ""):
            self.types[name] = _unescape(kind)
        return self.spans.setdefault(name, [start, end])

    def link(self, source: str, target: str, label: str, among_coreference: bool, line: int) -> None:
        if is_identity(label, among_coreference):
            self.links.append((source, target, line))
        else:
            self.dropped[f"'{label}' links (not identity)"] += 1


def read(path: Path, language: Language) -> Iterator[Document]:
    layers, table = _read_table(path)
    annotation = _read_annotation(layers, table, path)
    rows = np.flatnonzero(~table.is_part).tolist()
    tokens = [table.cells[2][row] for row in rows]
    starts, ends = ([column[row] for row in rows] for column in (table.starts, table.ends))
    if annotation and rows and len(rows) < len(table.lines):
        cuts = {edge for span in annotation.spans.values() for edge in span}
        pieces = [(row, *piece) for row in rows for piece in _cut(table, row, cuts)]
        rows, tokens, starts, ends = map(list, zip(*pieces, strict=True))
    tag_column = next((layer.column for layer in layers if layer.name.endswith(".POS")), None)
    tags = tuple(_unescape(table.cells[tag_column][row].strip("_*")) for row in rows) if tag_column else ()
    sentences = [table.cells[0][row].partition("-")[0] for row in rows]
    breaks = [index for index, (a, b) in enumerate(pairwise(sentences), 1) if a != b]
    document = Document(
        without_gz(path).stem, tuple(tokens), (*breaks, len(rows)) if rows else (), tags=tags if any(tags) else None
    )
    if annotation is None:
        yield document
        return
    for source, target, line in annotation.links:
        if source not in annotation.spans or target not in annotation.spans:
            missing = target if source in annotation.spans else source
            raise input_error(path, line, f"a link to {missing.partition(':')[2]}, where there is no mention")
    mentions: dict[str, AnyMention] = {}
    types = {}
    for name, (start, end) in annotation.spans.items():
        kinds = (annotation.types[name],) if name in annotation.types else ()
        if start == end:
            mentions[name] = Irregular((), (EmptyNode(start, number=len(mentions)),), None, kinds)
        else:
            mentions[name] = start, end
            if kinds:
                types[start, end] = kinds
    chains = without_idle_twins(chains_from_links(mentions, [link[:2] for link in annotation.links]))
    offsets = np.array([starts, ends], dtype=np.int64).T
    yield with_clusters_at(document, offsets, chains, types, annotation.dropped)


def _cut(table: _Table, row: int, cuts: set[int]) -> Iterator[tuple[str, int, int]]:
    """A token's pieces and their offsets, where mentions start or end inside it."""
    word, start, end = table.cells[2][row], table.starts[row], table.ends[row]
    units = word.encode("utf-16-le")
    inside = [edge for edge in range(start + 1, min(end, start + len(units) // 2)) if edge in cuts]
    for a, b in pairwise([start, *inside, end]):
        yield units[2 * (a - start) : None if b == end else 2 * (b - start)].decode("utf-16-le", "replace"), a, b


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "tnr" else match[1], text) if "\\" in text else text


def _read_table(path: Path) -> tuple[list[_Layer], _Table]:
    layers: list[_Layer] = []
    lines: list[str] = []
    numbers: list[int] = []
    width = 3
    text, text_line, text_row = "", 0, 0  # the latest #Text
    for number, line in enumerate(read_lines(path), 1):
        if line[:1] != "#":
            if line.strip():
                lines.append("\t".join(cell.strip(" ") for cell in line.split("\t")) if " " in line else line)
                numbers.append(number)
        elif line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            name, *features = line[6:].strip().split("|")
            layers.append(_Layer(line[3:5], name, features, width))
            width += max(len(features), 1)
        elif line.startswith("#Text="):
            text, text_line, text_row = line[6:], number, len(lines)
    if (table := _split_rows(lines, numbers, width)) is None:
        bad = bisect_left(range(len(lines)), True, key=lambda row: not _split_rows(lines[: row + 1], [], width))
        raise input_error(path, numbers[bad], f"expected a row such as '1-1 0-4 word' with {width} columns and tabs")
    _check_offsets(table, path)
    spelled = sum(map(len, compress(table.cells[2][text_row:], ~table.is_part[text_row:])))
    if spelled < len(_NOT_ALPHANUMERIC.sub("", _unescape(text))):
        raise input_error(path, text_line, "the rows stop before this text does: is the file truncated?")
    return layers, table


def _split_rows(lines: list[str], numbers: list[int], width: int) -> _Table | None:
    """None if some line is no row. Whole columns are cut and checked at once, which is far faster than lines."""
    tabs = lines[0].count("\t") if lines else width - 1
    if any(line.count("\t") != tabs for line in lines):
        lines, tabs = ["\t".join(line.split("\t")[:width]) for line in lines], width - 1
        if any(line.count("\t") < tabs for line in lines):
            return None
    if tabs < width - 1:
        return None
    flat = "\t".join(lines).split("\t") if lines else []
    cells = [flat[column :: tabs + 1] for column in range(width)]
    addresses, offsets = ("\t".join([*column, ""]) for column in cells[:2])
    is_part = np.array(["." in address for address in cells[0]], dtype=bool)
    is_filled = all(compress(cells[2], (~is_part).tolist())) and all(map(all, cells[3:]))  # a sub-token may be empty
    if not (is_filled and _ADDRESSES.fullmatch(addresses) and _OFFSETS.fullmatch(offsets)):
        return None
    cells[2] = [_unescape(word) if "\\" in word else word for word in cells[2]]
    edges = np.fromstring(offsets.replace("-", "\t"), np.int64, sep="\t")
    return _Table(numbers, is_part, edges[::2].tolist(), edges[1::2].tolist(), cells)


def _check_offsets(table: _Table, path: Path) -> None:
    """A token follows the one before it. A sub-token is empty, or starts in that one."""
    start, end = (np.array([0, *offsets], dtype=np.int64) for offsets in (table.starts, table.ends))
    latest = np.maximum.accumulate(np.arange(len(start)) * np.concatenate([[False], ~table.is_part]))[:-1]
    token_start, token_end, start, end = start[latest], end[latest], start[1:], end[1:]
    is_within = (start == end) | ((token_start <= start) & (start < np.minimum(end, token_end)))
    fits = np.where(table.is_part, is_within, (token_end <= start) & (start < end))
    if not fits.all():
        row = int(fits.argmin())
        offsets = table.cells[1][row]
        raise input_error(path, table.lines[row], f"the offsets {offsets} do not fit those of the token before")


def _stacked(cell: str) -> list[str]:
    return _STACKED.findall(cell) if "\\" in cell else cell.split("|")


@lru_cache(maxsize=1024)  # the tokens of a mention repeat its cell
def _values(cell: str) -> list[tuple[str, ...]]:
    """The stacked values of a cell, each with the one or two numbers in its brackets."""
    matches = map(_VALUE.fullmatch, _stacked(cell)) if cell != "_" else ()
    return [match.groups("") for match in matches if match]


def _read_annotation(layers: list[_Layer], table: _Table, path: Path) -> _Annotation | None:
    """Coreference is every layer with "coref" in its name; or else the chain layers, or else the relation layer."""
    linking = [layer for layer in layers if layer.kind != "SP" and not layer.name.endswith(".Dependency")]
    if not linking:
        return None
    used = [layer for layer in linking if any(cell != "_" for cell in table.cells[layer.column])]
    chosen = [layer for layer in used if layer.says_coreference] or [layer for layer in used if layer.kind == "CH"]
    if not chosen:
        relations = [layer for layer in linking if layer.kind == "RL"]
        if len(used) > 1:
            names = ", ".join(layer.name for layer in used)
            raise input_error(path, 1, f"several layers could hold coreference ({names}); export only one")
        chosen = used or [layer for layer in relations if layer.says_coreference] or relations[:1]
    annotation = _Annotation()
    for layer in chosen:
        if layer.kind == "CH":
            _read_chains(layer, table, annotation, path)
        elif base := next((other for other in layers if [f"BT_{other.name}"] == layer.features[-1:]), None):
            _read_relations(base, layer, table, annotation)
        else:
            raise input_error(path, 1, f"the span layer under {layer.name} is not declared")
    annotation.dropped.update(f"layer {layer.name} (not coreference)" for layer in used if layer not in chosen)
    return annotation


def _read_chains(layer: _Layer, table: _Table, annotation: _Annotation, path: Path) -> None:
    """`type[3]` and `relation->3-2` mark link 2 of chain 3; the relation is the one to link 3."""
    if len(layer.features) < 2:
        raise input_error(path, 1, f"the chain layer {layer.name} needs referenceType and referenceRelation")
    relation_first = layer.features[0] == "referenceRelation"
    kind_column, place_column = layer.column + relation_first, layer.column + (not relation_first)
    spans: dict[str, list[int]] = {}  # by the link as it is written, which each of its tokens repeats
    links: dict[tuple[str, int], tuple[str, str]] = {}
    for row, (cell, end) in enumerate(zip(table.cells[place_column], table.ends, strict=True)):
        if cell == "_":
            continue
        for index, place in enumerate(_stacked(cell)):
            if (span := spans.get(place)) is None:
                if not (match := _CHAIN_LINK.fullmatch(place)):
                    raise input_error(path, table.lines[row], f"cannot read the chain link {place!r}")
                relation, chain, position = match[1], match[2], int(match[3])
                kinds = _stacked(table.cells[kind_column][row])
                kind = kinds[index].removesuffix(f"[{chain}]") if index < len(kinds) else ""
                name = f"{layer.column}:{chain}-{position}"
                span = spans[place] = annotation.span_of(name, table.starts[row], end, kind)
                links[chain, position] = name, _unescape(relation)
            if end > span[1]:
                span[1] = end
    for here, following in pairwise(sorted(links)):
        if here[0] == following[0]:
            annotation.link(links[here][0], links[following][0], links[here][1], True, 0)


def _read_relations(base: _Layer, relations: _Layer, table: _Table, annotation: _Annotation) -> None:
    """A relation sits on its target's row and names its source's: `1-2[4_5]`, where 0 is a span with no number."""

    def mention(address: str, number: str) -> str:
        return f"{base.column}:" + (f"[{number}]" if number.strip("0") else address)

    sources, labelled = table.cells[relations.column + len(relations.features) - 1], len(relations.features) > 1
    for row, (here, cell, end) in enumerate(zip(table.cells[0], table.cells[base.column], table.ends, strict=True)):
        for kind, number, _ in _values(cell):
            span = annotation.span_of(mention(here, number), table.starts[row], end, kind)
            span[1] = max(span[1], end)
        if sources[row] == "_":
            continue
        labels = [label for label, *_ in _values(table.cells[relations.column][row])] if labelled else []
        for index, (address, source, target) in enumerate(_values(sources[row])):
            label = _unescape(labels[index]) if index < len(labels) else ""
            ends = mention(address, source), mention(here, target)
            annotation.link(*ends, label, relations.says_coreference, table.lines[row])
