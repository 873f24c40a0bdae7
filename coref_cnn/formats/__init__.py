"""Reading and writing annotated documents in the field's formats."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from coref_cnn.common.collector import collector_paused
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import atomic, read_text, require_writable, sibling, unpacked, without_gz, write_text
from coref_cnn.common.paths import expand, fixed_folder
from coref_cnn.formats import brat, coin, conll2012, conllu, conllu_writer, everyday, gap, idnews, jsonl, sacr, webanno
from coref_cnn.languages import UNKNOWN_LANGUAGE, Language, get_language
from coref_cnn.languages.tokenizer import tokenize

logger = logging.getLogger(__name__)


def _read_plain_text(path: Path, language: Language) -> Iterator[Document]:
    yield tokenize(read_text(path), language, without_gz(path).stem)


READERS: dict[str, Callable[[Path, Language], Iterable[Document]]] = {
    "conll": conll2012.read,
    "conllu": conllu.read,
    "jsonl": jsonl.read,
    "coin": coin.read,
    "webanno": webanno.read,
    "brat": brat.read,
    "idnews": idnews.read,
    "gap": gap.read,
    "everyday": everyday.read,
    "sacr": sacr.read,
    "text": _read_plain_text,
}
WRITERS: dict[str, Callable[[Document, int], str]] = {  # a document, and its place in the file
    "conll": conll2012.write,
    "conllu": conllu_writer.write,
    "jsonl": jsonl.write,
}
NAMED_BY_FILE = ("brat", "webanno", "sacr", "text")  # a file is one document, and holds no name for it
_LOSSES: dict[str, Callable[[Document], Counter[str]]] = {"conll": conll2012.losses, "brat": brat.losses}
_SUFFIXES = {
    ".conllu": "conllu",
    ".jsonl": "jsonl",
    ".jsonlines": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".tsv": "coin",
    ".ann": "brat",
    ".sacr": "sacr",
    ".xml": "idnews",
    ".key": "conll",
    ".response": "conll",
    ".txt": "text",
}


def format_named_by(path: Path) -> str | None:
    suffix = without_gz(path).suffix.lower()
    return "conll" if suffix.endswith("conll") else _SUFFIXES.get(suffix)


def format_of(path: Path) -> str | None:
    """The format of an existing file. Those that share the suffix .tsv are told by how they start."""
    name = format_named_by(path)
    if name == "coin":
        with path.open("rb") as file, unpacked(file, path) as stream:
            start = stream.read(1024).removeprefix(b"\xef\xbb\xbf")
        if b"#FORMAT=WebAnno" in start:
            return "webanno"
        return "gap" if b"pronoun-offset" in start.lower() else "everyday" if everyday.FIRST_LINE.match(start) else name
    return name


def companions(file: Path, format: str | None = None) -> list[Path]:
    """The other files that are read with this one."""
    name = format or format_named_by(file)
    if name == "brat":
        return [other for suffix in (".txt", ".ann") if (other := sibling(file, suffix)) != file]
    return [folder / "document_id.csv" for folder in file.resolve().parents[:2]] if name == "idnews" else []


def find_files(pattern: str | Path, accept: Callable[[Path], bool]) -> list[Path]:
    """The files of `expand`. Those that a folder holds besides are named in the log."""
    files, skipped = expand(pattern, accept)
    if skipped:
        used = {other.resolve() for file in files for other in companions(file)}
        name_skipped(pattern, [file for file in skipped if file.resolve() not in used])
    if not files:
        raise CorefError(f"{pattern}: this folder has no files of a known format")
    return files


def name_skipped(pattern: str | Path, skipped: Sequence[Path]) -> None:
    if skipped:
        logger.warning(
            "%s: skipped (hidden, of another format, or not entered): %s", pattern, ", ".join(map(str, skipped))
        )


def _annotated_as(format: str | None) -> Callable[[Path], bool]:
    """Which files of a folder `read_documents` takes."""
    wanted: Collection[str] = READERS.keys() - {"text"} if format is None else [format]
    return lambda file: format_of(file) in wanted


def files_read(pattern: str | Path, format: str | None = None) -> list[Path]:
    """Every file that `read_documents` would open."""
    files = expand(pattern, _annotated_as(format)).files
    return files + [other for file in files for other in companions(file, format)]


def read_documents(pattern: str | Path, format: str | None = None, language: str = UNKNOWN_LANGUAGE) -> list[Document]:
    """Read a file, folder or glob. `language` chooses the tokenizer for formats that hold raw text."""
    if format is not None and format not in READERS:
        raise CorefError(f"unknown format {format!r}; choose from {', '.join(READERS)}")
    files = find_files(pattern, _annotated_as(format))
    annotations = {sibling(file, ".txt") for file in files if format_named_by(file) == "brat"}
    top = fixed_folder(pattern)
    documents: list[Document] = []
    for file in files:
        if file in annotations:
            continue
        name = format or format_of(file)
        if name is None:
            raise CorefError(f"{file}: cannot tell the format from the name; name one of {', '.join(READERS)}")
        folders = file.parent.relative_to(top).parts if file != top else ()
        with collector_paused():
            read = list(READERS[name](file, get_language(language)))
        for document in read:
            if folders and (name in NAMED_BY_FILE or not document.named):  # x/doc.ann and y/doc.ann are two
                document = replace(document, key="/".join([*folders, document.key]))
            documents.append(document)
    return documents


def write_documents(documents: Sequence[Document], path: Path, format: str | None = None) -> Counter[str]:
    """Write one file; for brat, a folder (or NAME.ann and NAME.txt, for one document).

    Returns the counts of what the format could not hold.
    """
    format = format or format_named_by(path)
    if format == "brat":
        _write_brat(documents, path)
    elif format in WRITERS:
        text = "".join(WRITERS[format](document, number) for number, document in enumerate(documents, 1))
        if format == "conllu":
            text = "\n".join(conllu_writer.SentenceIds().in_lines(text.split("\n")))
        write_text(path, text)
    else:
        raise CorefError(f"{path}: cannot write this format; choose from {', '.join(WRITERS)} and brat")
    lost = sum(map(_LOSSES[format], documents), Counter[str]()) if format in _LOSSES else Counter()
    if format != "jsonl":
        lost["gold chains beside the predicted ones"] = sum(len(document.key_clusters or ()) for document in documents)
    return +lost


def _write_brat(documents: Sequence[Document], path: Path) -> None:
    if format_named_by(path) == "brat":
        if len(documents) != 1:
            raise CorefError(f"{path}: a brat file holds one document, not {len(documents)}; name a folder instead")
        contents, text_path = brat.write_files(documents[0]), sibling(path, ".txt")
        require_writable(path)
        if not text_path.exists():
            write_text(text_path, contents[".txt"])
        elif read_text(text_path) != contents[".txt"]:
            raise CorefError(
                f"{path} needs its text in {text_path}, which holds another; move it, or choose another name"
            )
        write_text(path, contents[".ann"])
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
