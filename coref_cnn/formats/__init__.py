"""Reading and writing annotated documents in the field's formats."""

import glob
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from coref_cnn.document import Document
from coref_cnn.errors import CorefError
from coref_cnn.files import atomic, read_text, write_text
from coref_cnn.formats import brat, coin, conll2012, conllu, conllu_writer, idnews, jsonl, webanno
from coref_cnn.languages import UNKNOWN_LANGUAGE, Language, get_language
from coref_cnn.languages.tokenizer import tokenize


def _read_plain_text(path: Path, language: Language) -> Iterator[Document]:
    yield tokenize(read_text(path), language, path.stem)


READERS: dict[str, Callable[[Path, Language], Iterable[Document]]] = {
    "conll": conll2012.read,
    "conllu": conllu.read,
    "jsonl": jsonl.read,
    "coin": coin.read,
    "webanno": webanno.read,
    "brat": brat.read,
    "idnews": idnews.read,
    "text": _read_plain_text,
}
WRITERS: dict[str, Callable[[Document, int], str]] = {  # a document, and its place in the file
    "conll": conll2012.write,
    "conllu": conllu_writer.write,
    "jsonl": jsonl.write,
}
_SUFFIXES = {
    ".conllu": "conllu",
    ".jsonl": "jsonl",
    ".jsonlines": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".tsv": "coin",
    ".ann": "brat",
    ".xml": "idnews",
    ".key": "conll",
    ".response": "conll",
    ".txt": "text",
}


def format_named_by(path: Path) -> str | None:
    suffix = path.suffix.lower()
    return "conll" if suffix.endswith("conll") else _SUFFIXES.get(suffix)


def format_of(path: Path) -> str | None:
    """The format of an existing file. COIN and WebAnno share a suffix; only WebAnno has a header."""
    name = format_named_by(path)
    if name == "coin":
        with path.open("rb") as file:
            return "webanno" if b"#FORMAT=WebAnno" in file.read(1024) else name
    return name


def find_files(pattern: str | Path, accept: Callable[[Path], bool]) -> list[Path]:
    """A file, the accepted files below a folder (hidden ones aside), or the same for each match of a glob."""
    path = Path(pattern).expanduser()
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise CorefError(f"{pattern}: no such file or folder")
    files = []
    for match in matches:
        if not match.is_dir():
            files.append(match)
            continue
        visible = (file for file in match.rglob("*") if not any(p[0] == "." for p in file.relative_to(match).parts))
        files += sorted(file for file in visible if file.is_file() and accept(file))
    if not files:
        raise CorefError(f"{pattern}: this folder has no files of a known format")
    return list(dict.fromkeys(files))


def read_documents(pattern: str | Path, format: str | None = None, language: str = UNKNOWN_LANGUAGE) -> list[Document]:
    """Read a file, folder or glob. `language` chooses the tokenizer for formats that hold raw text."""
    if format is not None and format not in READERS:
        raise CorefError(f"unknown format {format!r}; choose from {', '.join(READERS)}")
    wanted: Collection[str] = READERS.keys() - {"text"} if format is None else [format]
    files = find_files(pattern, lambda file: format_of(file) in wanted)
    annotations = {file.with_suffix(".txt") for file in files if file.suffix == ".ann"}
    documents: list[Document] = []
    for file in files:
        if file in annotations:
            continue
        name = format or format_of(file)
        if name is None:
            raise CorefError(f"{file}: cannot tell the format from the name; name one of {', '.join(READERS)}")
        documents += READERS[name](file, get_language(language))
    return documents


def write_documents(documents: Sequence[Document], path: Path, format: str | None = None) -> None:
    """Write one file; for brat, a folder (or NAME.ann and NAME.txt, for one document)."""
    format = format or format_named_by(path)
    if format == "brat":
        _write_brat(documents, path)
    elif format in WRITERS:
        write_text(path, "".join(WRITERS[format](document, number) for number, document in enumerate(documents, 1)))
    else:
        raise CorefError(f"{path}: cannot write this format; choose from {', '.join(WRITERS)} and brat")


def _write_brat(documents: Sequence[Document], path: Path) -> None:
    if path.suffix == ".ann":
        if len(documents) != 1:
            raise CorefError(f"{path}: a brat file holds one document, not {len(documents)}; name a folder instead")
        for suffix, content in brat.write_files(documents[0]).items():
            write_text(path.with_suffix(suffix), content)
        return
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise CorefError(f"{path} already exists; brat files go into a new or empty folder")
    with atomic(path) as folder:
        folder.mkdir()
        for document in documents:
            name = file_name_for(document.key)
            if (folder / f"{name}.ann").exists():
                raise CorefError(f"two documents would both be written as {name}.ann; give them different keys")
            for suffix, content in brat.write_files(document).items():
                (folder / f"{name}{suffix}").write_bytes(content.encode())


def file_name_for(key: str) -> str:
    return re.sub(r"[^\w.-]+", "_", conll2012.plain_key(key)).strip("._")[:200] or "document"


def count_dropped(documents: Iterable[Document]) -> Counter[str]:
    dropped: Counter[str] = Counter()
    for document in documents:
        dropped.update(document.dropped)
    return dropped
