"""WebAnno TSV 3, as INCEpTION exports it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, chain, compress, count, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coref_cnn.common.arrays import Array, running_total
from coref_cnn.common.document import AnyMention, Document, EmptyNode, Irregular, Span
from coref_cnn.common.errors import input_error
from coref_cnn.common.files import read_lines, without_gz
from coref_cnn.formats.chains import chains_from_links, is_identity, with_clusters_at, without_idle_twins
from coref_cnn.languages import Language

_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"((?:[^\\\[]++|\\.|\[)*?)(?:\[(\d+)(?:_(\d+))?\])?")
_ADDRESSES = re.compile(r"(?:[0-9]++-[0-9]++(?:\.[0-9]++)?+\t)*+")  # a whole column, with a tab after each cell
_SENTENCE = re.compile(r"(([0-9]++-)[^\t]*+\t(?:\2[^\t]*+\t)*+)")  # the addresses that start with one number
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

    lines: Array
    is_part: Array  # a sub-token row such as 1-3.1
    starts: Array  # in UTF-16 units
    ends: Array
    cells: list[list[str]]  # as in the file


@dataclass
class _Annotation:
    """A mention's name includes its layer's column, since each layer numbers its own."""

    spans: dict[Hashable, Span] = field(default_factory=dict)
    types: dict[Hashable, tuple[str]] = field(default_factory=dict)
    links: list[tuple[Hashable, Hashable, int]] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    def extend(self, name: Hashable, start: int, end: int, kind: str) -> None:
        """Start a mention, or take it on to `end`."""
        if kind and kind != "*":
            self.types[name] = (_unescape(kind),)
        known = self.spans.get(name)
        self.spans[name] = (known[0], max(known[1], end)) if known else (start, end)

    def link(self, source: Hashable, target: Hashable, label: str, among_coreference: bool, line: int) -> None:
        if is_identity(label, among_coreference):
            self.links.append((source, target, line))
        else:
            self.dropped[f"'{label}' links (not identity)"] += 1


def read(path: Path, language: Language) -> Iterator[Document]:
    layers, table = _read_table(path)
    annotation = _read_annotation(layers, table, path)
    is_token = (~table.is_part).tolist()
    rows, tokens = np.flatnonzero(~table.is_part), list(compress(table.cells[2], is_token))
    offsets = np.stack([table.starts[rows], table.ends[rows]], axis=1)
    addresses: Iterator[str] = compress(table.cells[0], is_token)
    if annotation and 0 < len(rows) < len(is_token):
        cuts = set(chain.from_iterable(annotation.spans.values()))
        pieces = [(row, *piece) for row in rows.tolist() for piece in _cut(table, row, cuts)]
        own, tokens, starts, ends = map(list, zip(*pieces, strict=True))
        rows, offsets, addresses = np.array(own), np.array([starts, ends]).T, map(table.cells[0].__getitem__, own)
    tag_column = next((layer.column for layer in layers if layer.name.endswith(".POS")), None)
    tags = tuple(_unescape(table.cells[tag_column][row].strip("_*")) for row in rows.tolist()) if tag_column else ()
    lengths = [sentence.count("\t") for sentence, _ in _SENTENCE.findall("\t".join([*addresses, ""]))]
    document = Document(
        without_gz(path).stem, tuple(tokens), tuple(accumulate(lengths)), tags=tags if any(tags) else None
    )
    if annotation is None:
        yield document
        return
    spans, kinds = annotation.spans, annotation.types
    for source, target, line in annotation.links:
        if source not in spans or target not in spans:
            missing = str(target if source in spans else source)
            raise input_error(path, line, f"a link to {missing.partition(':')[2]}, where there is no mention")
    mentions: dict[Hashable, AnyMention] = dict(spans)
    for number, (name, (start, end)) in enumerate(spans.items()):
        if start == end:
            mentions[name] = Irregular((), (EmptyNode(start, number=number),), None, kinds.get(name, ()))
    types = {span: kinds[name] for name, span in spans.items() if name in kinds} if kinds else {}
    chains = without_idle_twins(chains_from_links(mentions, [link[:2] for link in annotation.links]))
    yield with_clusters_at(document, offsets, chains, types, annotation.dropped)


def _cut(table: _Table, row: int, cuts: set[int]) -> Iterator[tuple[str, int, int]]:
    """A token's pieces and their offsets, where mentions start or end inside it."""
    word, start, end = table.cells[2][row], table.starts.item(row), table.ends.item(row)
    units = word.encode("utf-16-le")
    inside = [edge for edge in range(start + 1, min(end, start + len(units) // 2)) if edge in cuts]
    for a, b in pairwise([start, *inside, end]):
        yield units[2 * (a - start) : None if b == end else 2 * (b - start)].decode("utf-16-le", "replace"), a, b


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "tnr" else match[1], text) if "\\" in text else text


def _read_table(path: Path) -> tuple[list[_Layer], _Table]:
    layers: list[_Layer] = []
    lines, width = read_lines(path), 3
    is_row = np.ones(len(lines), dtype=bool)
    text, text_line = "", 0  # the latest #Text
    for place in [place for place, line in enumerate(lines) if not "0" <= line < ":"]:  # rows start with a digit
        line = lines[place]
        is_row[place] = line[:1] != "#" and bool(line.strip())
        if line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            name, *features = line[6:].strip().split("|")
            layers.append(_Layer(line[3:5], name, features, width))
            width += max(len(features), 1)
        elif line.startswith("#Text="):
            text, text_line = line[6:], place + 1
    numbers, text_row = np.flatnonzero(is_row) + 1, np.count_nonzero(is_row[:text_line])
    lines = [
        "\t".join(cell.strip(" ") for cell in line.split("\t")) if " " in line else line
        for line in compress(lines, is_row.tolist())
    ]
    if (table := _split_rows(lines, numbers, width)) is None:
        bad = bisect_left(range(len(lines)), True, key=lambda row: not _split_rows(lines[: row + 1], numbers, width))
        raise input_error(
            path, numbers.item(bad), f"expected a row such as '1-1 0-4 word' with {width} columns and tabs"
        )
    _check_offsets(table, path)
    last_words = compress(table.cells[2][text_row:], ~table.is_part[text_row:])
    if text and sum(map(len, last_words)) < len(_NOT_ALPHANUMERIC.sub("", _unescape(text))):
        raise input_error(path, text_line, "the rows stop before this text does: is the file truncated?")
    return layers, table


def _split_rows(lines: list[str], numbers: Array, width: int) -> _Table | None:
    """None if some line is no row. Whole columns are cut and checked at once, which is far faster than lines."""
    tabs = lines[0].count("\t") if lines else width - 1
    if set(map(str.count, lines, repeat("\t"))) - {tabs}:
        lines, tabs = ["\t".join(line.split("\t")[:width]) for line in lines], width - 1
        if any(line.count("\t") < tabs for line in lines):
            return None
    if tabs < width - 1:
        return None
    whole = "\t".join(lines)
    flat = whole.split("\t") if lines else []
    cells = [flat[column :: tabs + 1] for column in range(width)]
    addresses, offsets = ("\t".join([*column, ""]) for column in cells[:2])
    is_part = np.array(["." in own for own in cells[0]]) if "." in addresses else np.zeros(len(lines), dtype=bool)
    is_filled = all(compress(cells[2], (~is_part).tolist())) and all(map(all, cells[3:]))  # a sub-token may be empty
    if not (is_filled and _ADDRESSES.fullmatch(addresses) and _OFFSETS.fullmatch(offsets)):
        return None
    if "\\" in whole:
        cells[2] = [_unescape(word) if "\\" in word else word for word in cells[2]]
    edges = np.fromstring(offsets.replace("-", "\t"), np.int64, sep="\t")
    return _Table(numbers, is_part, edges[::2], edges[1::2], cells)


def _check_offsets(table: _Table, path: Path) -> None:
    """A token follows the one before it. A sub-token is empty, or starts in that one."""
    start, end = (np.concatenate([[0], offsets]) for offsets in (table.starts, table.ends))
    latest = np.maximum.accumulate(np.arange(len(start)) * np.concatenate([[False], ~table.is_part]))[:-1]
    token_start, token_end, start, end = start[latest], end[latest], start[1:], end[1:]
    is_within = (start == end) | ((token_start <= start) & (start < np.minimum(end, token_end)))
    fits = np.where(table.is_part, is_within, (token_end <= start) & (start < end))
    if not fits.all():
        row = int(fits.argmin())
        offsets = table.cells[1][row]
        raise input_error(path, table.lines.item(row), f"the offsets {offsets} do not fit those of the token before")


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
    is_used = list(map("_".__ne__, table.cells[place_column]))
    places, counts = _unstacked(list(compress(table.cells[place_column], is_used)))
    rows = np.flatnonzero(is_used).repeat(counts)
    depths = np.arange(len(places)) - running_total(counts)[:-1].repeat(counts)
    # Each token of a mention repeats its link, which is read only where it first stands.
    first: dict[str, int] = {}
    ends = table.ends[rows]
    np.maximum.at(ends, np.fromiter(map(first.setdefault, places, count()), np.int64, len(places)), ends.copy())
    own = np.fromiter(first.values(), np.int64, len(first))
    columns = (column.tolist() for column in (rows[own], depths[own], table.starts[rows[own]], ends[own]))
    relations: dict[tuple[str, int, int], str] = {}
    kind_cells = table.cells[kind_column]
    for place, row, depth, start, end in zip(first, *columns, strict=True):
        if not (match := _CHAIN_LINK.fullmatch(place)):
            raise input_error(path, table.lines.item(row), f"cannot read the chain link {place!r}")
        relation, number, position = match.groups()
        kinds, name = _stacked(kind_cells[row]), (number, int(position), layer.column)
        annotation.extend(name, start, end, kinds[depth].removesuffix(f"[{number}]") if depth < len(kinds) else "")
        relations[name] = relation
    for here, following in pairwise(sorted(relations)):
        if here[0] == following[0]:
            annotation.link(here, following, _unescape(relations[here]), True, 0)


def _unstacked(cells: list[str]) -> tuple[list[str], Array]:
    """The values of all the cells, and how many each has."""
    if not cells or "\\" in (whole := "|".join(cells)):
        stacks = list(map(_stacked, cells))
        return list(chain.from_iterable(stacks)), np.array(list(map(len, stacks)), dtype=np.int64)
    return whole.split("|"), np.fromiter(map(str.count, cells, repeat("|")), np.int64, len(cells)) + 1


def _read_relations(base: _Layer, relations: _Layer, table: _Table, annotation: _Annotation) -> None:
    """A relation sits on its target's row and names its source's: `1-2[4_5]`, where 0 is a span with no number."""

    def mention(address: str, number: str) -> str:
        return f"{base.column}:" + (f"[{number}]" if number.strip("0") else address)

    sources, labelled = table.cells[relations.column + len(relations.features) - 1], len(relations.features) > 1
    columns = table.cells[0], table.cells[base.column], table.starts.tolist(), table.ends.tolist()
    for row, (here, cell, start, end) in enumerate(zip(*columns, strict=True)):
        for kind, number, _ in _values(cell):
            annotation.extend(mention(here, number), start, end, kind)
        if sources[row] == "_":
            continue
        labels = [label for label, *_ in _values(table.cells[relations.column][row])] if labelled else []
        for index, (address, source, target) in enumerate(_values(sources[row])):
            label = _unescape(labels[index]) if index < len(labels) else ""
            ends = mention(address, source), mention(here, target)
            annotation.link(*ends, label, relations.says_coreference, table.lines.item(row))
