"""The named corpora and a user's own files, as training, development and test documents."""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import read_text
from coref_cnn.config.settings import Data
from coref_cnn.corpora.download import fetch, registry
from coref_cnn.corpora.examples import read_everyday, read_example, read_written
from coref_cnn.corpora.excerpts import read_excerpts
from coref_cnn.corpora.indosum import read_indosum
from coref_cnn.corpora.texts import TEXTS
from coref_cnn.formats import find_files, format_of, read_documents, sacr
from coref_cnn.languages import get_language
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.models.fingerprints import fingerprint

SPLITS = ("train", "dev", "test")
_ORIGINS = {
    "gap": {"test": "gap-validation.tsv"},
    "indosum": {"dev": "model-labelled"},
    "excerpts": {"dev": "model-labelled"},
    "hard_excerpts": {"dev": "model-labelled"},
    "written": {"dev": "model-written"},
    "everyday": {"dev": "model-written", "test": "model-written"},
}
_LANGUAGE_OF = {
    **dict.fromkeys(["sample", "idnews", "coin", "indocoref", "indosum"], "id"),
    **{name: name.partition("-")[0] for name in TEXTS},
    **dict.fromkeys(["carnatic", "gum", "litbank", "gap", "excerpts", "hard_excerpts"], "en"),
}
_LEFT_UNREAD = 0.2
_LANGUAGE_CODE = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*")
_LANGUAGE_NAMES = {
    **dict.fromkeys(["id", "ind", "in", "indonesian", "indonesia", "bahasa indonesia"], "id"),
    **dict.fromkeys(["en", "eng", "english"], "en"),
}
Splits = dict[str, list[Document]]


@dataclass(frozen=True)
class Corpus:
    name: str
    language: str
    splits: Splits
    origins: dict[str, str]  # where each split came from, to be printed beside its scores
    settings: Data
    dev_is_carved: bool = False

    @property
    def marks_every_chain(self) -> bool:
        return self.settings.coverage in ("all", "chains")

    def title(self, split: str) -> str:
        return f"{self.name} {split}" + (f" ({self.origins[split]})" if split in self.origins else "")


def _idnews() -> Splits:
    folder = fetch("idnews") / "data"
    return {"train": read_documents(folder / "training/data.xml"), "test": read_documents(folder / "testing/data.xml")}


def _coin() -> Splits:
    folder = fetch("coin") / "id/coref"
    return {split: read_documents(folder / f"{split}.tsv") for split in ("dev", "test")}


def _gum() -> Splits:
    """Reddit's texts are not distributed with the corpus."""
    folder = fetch("gum")
    sections = {part.split()[0]: part for part in read_text(folder / "splits.md").split("## ")[1:]}
    return {
        split: [
            document
            for name in re.findall(r"GUM_(?!reddit)\w+", sections[split])
            for document in read_documents(folder / "dep" / f"{name}.conllu")
        ]
        for split in SPLITS
    }


def _litbank() -> Splits:
    folder, lists = fetch("litbank") / "coref/conll", fetch("litbank-splits") / "data/litbank_tenfold_splits/0"
    return {
        split: [
            document
            for name in read_text(lists / f"{split}.ids").split()
            for document in read_documents(folder / Path(name).with_suffix(".conll"))
        ]
        for split in SPLITS
    }


def _gap() -> Splits:
    folder, names = fetch("gap"), {"train": "development", "test": "validation"}
    return {split: read_documents(folder / f"gap-{name}.tsv", "gap", "en") for split, name in names.items()}


def _indocoref() -> Splits:
    folder, names = fetch("indocoref"), sorted(registry()["indocoref"]["files"])
    return {"train": [document for name in names for document in sacr.read(folder / name, get_language("id"))]}


IN_EACH_LANGUAGE: dict[str, Callable[[str], Splits]] = {"written": read_written, "everyday": read_everyday}
NAMED: dict[str, Callable[[], Splits]] = {
    "sample": lambda: read_example("sample", "id"),
    "carnatic": lambda: read_example("carnatic", "en"),
    "idnews": _idnews,
    "coin": _coin,
    "gum": _gum,
    "litbank": _litbank,
    "gap": _gap,
    "indocoref": _indocoref,
    "indosum": read_indosum,
    "excerpts": lambda: read_excerpts("excerpts"),
    "hard_excerpts": lambda: read_excerpts("hard_excerpts"),
    "files": dict,
}


def language_code(name: str) -> str:
    """`English` and `en-GB` are `en`. Any other name is refused, since a slip would lose that language's rules."""
    name = name.strip().lower()
    code = _LANGUAGE_CODE.fullmatch(name)
    if known := _LANGUAGE_NAMES.get(code[1] if code else name):
        return known
    if not code:
        raise CorefError(f"data.language={name} is not a language code: give id, en, or another such as jv or pt-BR")
    return name


def _require_language(corpus: str, language: str) -> None:
    if (own := _LANGUAGE_OF.get(corpus, language)) != language:
        advice = "; for your own documents, give data=files data.train=..." * (corpus == "sample")
        raise CorefError(f"the corpus {corpus} is of the language {own!r}, not {language!r}{advice}")


def load_corpus(data: Data, language: str, training: bool = True) -> Corpus:
    """A path in `data` replaces that split of a named corpus. A missing development split is carved from train."""
    _require_language(data.name, language)
    splits = IN_EACH_LANGUAGE[data.name](language) if data.name in IN_EACH_LANGUAGE else NAMED[data.name]()
    origins = dict(_ORIGINS.get(data.name, {}))
    if data.name == "coin" and not data.train:  # its train.tsv is not among the pinned files
        splits["train"] = splits.pop("dev")
        origins["test"] = "test.tsv; the training text is dev.tsv"
    for split in SPLITS:
        if path := getattr(data, split):
            splits[split], origins[split] = _read_annotated(path, data.format, language), path
    if training and "train" not in splits:
        raise CorefError(f"data={data.name} needs data.train: a file, a folder or a glob")
    for part in data.without if "train" in splits else ():
        if not any(part in document.key for document in splits["train"]):
            raise CorefError(f"data.without: no training document of {data.name} has {part!r} in its name")
        splits["train"] = [document for document in splits["train"] if part not in document.key]
    if data.folds:
        pool = _shuffled(splits.get("train", []) + splits.pop("dev", []))
        places: dict[bytes, int] = {}  # copies of one text share a fold
        folds = [places.setdefault(fingerprint(document), len(places)) % data.folds for document in pool]
        if not data.fold < data.folds <= len(places):
            raise CorefError(f"data.fold must be below data.folds, and that at most the {len(places)} documents")
        splits["test"] = [document for document, fold in zip(pool, folds, strict=True) if fold == data.fold]
        splits["train"] = [document for document, fold in zip(pool, folds, strict=True) if fold != data.fold]
        origins["test"] = f"fold {data.fold} of {data.folds} of the training and development documents"
    if carved := "dev" not in splits and "train" in splits:
        splits["train"], splits["dev"] = _carve(splits["train"], data.dev_fraction)
        origins["dev"] = "held out from train"
    if data.train_on_dev and "train" in splits:
        splits["train"] = splits["train"] + splits["dev"]
        origins["dev"] = "also trained on, so its scores mean nothing"
    if data.max_documents and "train" in splits:
        splits["train"] = _shuffled(splits["train"])[: data.max_documents]
    for split in ("dev", "test"):
        if data.max_scored and (size := len(splits.get(split, ()))) > data.max_scored:
            # Evenly spaced, since a corpus is often in the order of its genres.
            splits[split] = [splits[split][index * size // data.max_scored] for index in range(data.max_scored)]
            label = f"a sample of {data.max_scored} of its {size} documents"
            origins[split] = f"{origins[split]}; {label}" if split in origins else label
    return Corpus(data.name, language, splits, origins, data, carved)


def _read_annotated(path: str, format: str | None, language: str) -> list[Document]:
    documents = [document.as_key() for document in read_documents(path, format, language)]
    if not documents:
        raise CorefError(f"{path}: no documents")
    for document in documents:
        if document.clusters is None:
            raise CorefError(f"{path}: document {document.key!r} has no coreference annotation")
    if not any(document.clusters for document in documents):
        raise CorefError(f"{path}: the file has no coreference annotation: it marks no mentions")
    return documents


def _shuffled(documents: list[Document]) -> list[Document]:
    """The same order whatever the run's seed, so that seeds are compared on the same splits."""
    return random.Random(0).sample(documents, len(documents))


def has_chain(document: Document) -> bool:
    return any(len(cluster) > 1 for cluster in document.clusters or ())


def _carve(documents: list[Document], fraction: float) -> tuple[list[Document], list[Document]]:
    """Documents with chains are shared out first, so that both parts have some."""
    linked = _shuffled([document for document in documents if has_chain(document)])
    if len(linked) < 2:
        raise CorefError(
            "a development split is needed to choose thresholds, and the training data has fewer than two documents "
            "with a chain to carve one from; give data.dev"
        )
    others = _shuffled([document for document in documents if not has_chain(document)])
    size = min(max(round(len(linked) * fraction), 1), len(linked) - 1)
    held_out = set(map(id, linked[:size] + others[: round(len(others) * fraction)]))
    return [d for d in documents if id(d) not in held_out], [d for d in documents if id(d) in held_out]


def read_unlabelled(name: str, language: str) -> Iterator[Document]:
    """Public text, a named corpus or a path, without any annotation.

    Of a corpus, only its training documents; of one with no other split, four fifths, so that it can still be scored.
    """
    _require_language(name, language)
    documents: Iterable[Document]
    if name in TEXTS:
        documents = (tokenize(text, get_language(language), f"{name}-{key}") for key, text in TEXTS[name]())
    elif name in NAMED:
        splits = NAMED[name]()
        documents = splits.get("train") or splits.get("dev", [])
        documents = _carve(splits["train"], _LEFT_UNREAD)[0] if splits.keys() == {"train"} else documents
    else:
        files = find_files(name, lambda file: format_of(file) not in (None, "brat"))
        documents = (document for file in files for document in read_documents(file, language=language))
    return (document.without_annotation() for document in documents if document.tokens)


def load_unlabelled(names: Sequence[str], language: str) -> list[Document]:
    return [document for name in names for document in read_unlabelled(name, language)]
