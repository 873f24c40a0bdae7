"""The user's own columns and JSON Lines fields, on their way from an input to the record of its result."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import Any

import msgspec

from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import without_gz
from coref_cnn.formats import jsonl
from coref_cnn.formats.jsonl_dialects import OWN_KEYS
from coref_cnn.languages import Language
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.tables.columns import WITH_EDITS
from coref_cnn.tables.layout import KEY, to_json
from coref_cnn.tables.rows import Row, free_names, listed

Fields = Mapping[str, Any]
_RESERVED = jsonl.KEYS - {"tags"} | OWN_KEYS.keys()  # beside `text`, a reader would take these for annotation
_RENAMED = "input_"
_RAW_DECODER = msgspec.json.Decoder(dict[str, msgspec.Raw])  # raw, so that no number is rounded or spelled anew


def from_row(row: Row, language: Language) -> tuple[Document, Fields]:
    header, cells = row.header, row.cells
    key_place = header.names.index(KEY) if KEY in header.names else -1
    has_key = key_place >= 0 and isinstance(cells[key_place], str)
    key = cells[key_place] if has_key else _made_up_key(header.path, row.number, header.folders)
    names, is_kept = _fields(header.names, header.text, has_key)
    return tokenize(cells[header.text] or "", language, key), dict(zip(names, compress(cells, is_kept), strict=True))


@lru_cache(maxsize=2)
def _fields(columns: tuple[str, ...], text: int, has_key: bool) -> tuple[list[str], list[bool]]:
    """The names of a row's own fields, and which columns those are."""
    names = free_names(columns, (), _RENAMED)
    is_kept = [not ((name == "text" and columns[text] == "text") or (name == KEY and has_key)) for name in names]
    return free_names(compress(names, is_kept), _RESERVED, _RENAMED), is_kept


def from_line(line: str, language: Language, path: str, index: int, column: str | None) -> tuple[Document, Fields]:
    """With a `column`, that field is the text, and no other but `doc_key` means anything to us."""
    record = msgspec.json.decode(line, type=dict) if column is None else {}
    fields = _RAW_DECODER.decode(line)
    if "mention_source" in fields and "links" in fields:  # an earlier result, whose findings are now out of date
        fields = {
            name: value for name, value in fields.items() if name not in (*WITH_EDITS, "links", "language", "evidence")
        }
        fields.pop("mention_source")
    if column is not None:
        if column not in fields:
            raise CorefError(f"no field is named {column!r}. The fields are {listed(list(fields))}")
        record = {name: msgspec.json.decode(fields[name]) for name in (KEY, column) if name in fields}
        if not isinstance(text := record[column], str | None):
            raise CorefError(f"the field {column!r} holds {type(text).__name__}, not text")
        record, read = {KEY: record.get(KEY), "text": text or ""}, {KEY, column} & {KEY, "text"}
    else:
        if record.get("text", "") is None:
            record["text"] = ""
        read = _keys_read(record)
    document = jsonl.from_mapping(record, language, _made_up_key(path, index))
    extra = {name: value for name, value in fields.items() if name not in read}
    return document, extra if column is None else _renamed(extra)


def _keys_read(record: Mapping[str, Any]) -> set[str]:
    read = set(jsonl.KEYS).union(*(keys for mark, keys in OWN_KEYS.items() if record.get(mark) is not None))
    has_tokens = any(record.get(name) is not None for name in ("sentences", "tokens", *OWN_KEYS))
    return read - {"text" if has_tokens else "tags"}


def _made_up_key(path: str, number: int, folders: tuple[str, ...] = ()) -> str:
    return f"{_stem(path, folders)}-{number}"


@lru_cache(maxsize=1)
def _stem(path: str, folders: tuple[str, ...]) -> str:
    """The partitions of a dataset have files of one name. No name need be UTF-8."""
    return "/".join([*folders, without_gz(Path(path)).stem]).encode(errors="replace").decode()


def _renamed(fields: Fields, taken: Collection[str] = _RESERVED) -> Fields:
    if not any(map(taken.__contains__, fields)):
        return fields
    return dict(zip(free_names(fields, taken, _RENAMED), fields.values(), strict=True))


def to_line(record: dict[str, Any], fields: Fields) -> str:
    """A record with the user's fields before ours. One whose name we use is kept as `input_NAME`."""
    if not fields:
        return jsonl.to_line(record)
    line = msgspec.json.format(to_json({**_renamed(fields, record), **record}), indent=0).decode()
    return (line if line.isascii() else jsonl.on_one_line(line)) + "\n"
