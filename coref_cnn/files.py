"""Reading text, and writing files and folders so that nothing is left half-written."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from coref_cnn.errors import CorefError, input_error

MAX_FILE_BYTES = 2**30


def decode(data: bytes, path: Path | str, first_line: int = 1) -> str:
    """UTF-8 text without its byte-order mark. Line ends stay as they are."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise input_error(path, line, "not UTF-8 text; if it is text, save it as UTF-8") from None
    if (position := text.find("\0")) >= 0:
        raise input_error(path, first_line + text.count("\n", 0, position), "not UTF-8 text: it holds a NUL byte")
    return text


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    if path.stat().st_size > max_bytes:
        raise CorefError(f"{path}: larger than the limit of {max_bytes:,} bytes; split it")
    return decode(path.read_bytes(), path)


def read_lines(path: Path) -> list[str]:
    """Lines without their ends or trailing spaces. Tabs stay, since they mark empty cells."""
    return [line.rstrip(" ") for line in read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")]


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it replaces `target` only if the block succeeds."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    workspace = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    workspace.mkdir()
    draft, replaced = workspace / "new", workspace / "old"
    try:
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(replaced)
        draft.replace(target)
    finally:
        if replaced.exists() and not target.exists():
            replaced.rename(target)
        shutil.rmtree(workspace)


def write_text(path: Path, text: str) -> None:
    if path.is_dir():
        raise CorefError(f"{path} is a folder; give the name of a file")
    if is_stream(path):
        path.write_bytes(text.encode())
        return
    with atomic(path) as draft:
        draft.write_bytes(text.encode())


def is_stream(path: Path) -> bool:
    """A pipe or device such as /dev/stdout, which is written to and never replaced."""
    return path.is_fifo() or path.is_char_device()


def bundled(name: str) -> Path:
    """`conf` or `checkpoints`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(read_text(path), type=dict)
    except msgspec.DecodeError as error:
        raise CorefError(f"{path}: {error}") from None
