"""The Python interface: text in, entities out."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache, partial
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from msgspec import structs

from coref_cnn.clustering.choice import paper_settings
from coref_cnn.common.document import Document, Span, batches
from coref_cnn.common.errors import CorefError, LanguageWarning
from coref_cnn.common.memory import release_freed_memory
from coref_cnn.config.settings import Decoding
from coref_cnn.formats import jsonl
from coref_cnn.languages import get_language
from coref_cnn.languages.mismatch import LanguageWatch, language_verdict
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.models.checkpoint import load_model, save_model
from coref_cnn.models.copies import Origin, read_model_files, write_model_files
from coref_cnn.models.folder import SHIPPED, find_model
from coref_cnn.models.model import choose_device
from coref_cnn.resolving.decoding import decode, link_table
from coref_cnn.resolving.pipeline import batch_size, score_documents
from coref_cnn.resolving.result import Result
from coref_cnn.tables.series import documents_of

Input = str | Sequence[Sequence[str]] | Mapping[str, Any] | Document


if sys.platform != "win32":
    # OpenMP's threads do not survive a fork, and a child that tried to use them would wait for ever.
    os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


class Resolver:
    def __init__(self, model: str | Path, device: str = "auto", encoder: str | Path | None = None) -> None:
        self.origin, self.device = Origin.of(model, encoder), device
        self.model = load_model(model, encoder).to(choose_device(device))
        self.language = get_language(self.model.language)

    def model_files(self) -> dict[str, bytes]:
        """The contents of a folder of this model, even if the one that it came from has since gone or changed."""
        if self.origin.is_intact():
            return read_model_files(find_model(self.origin.name))
        with TemporaryDirectory() as scratch:
            save_model(self.model, Path(scratch, "model"))
            return read_model_files(Path(scratch, "model"))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle names a shipped model, and holds the files of any other."""
        if self.origin.name in SHIPPED:
            return _from_origin, (self.origin, self.device)
        return from_model_files, (self.model_files(), self.device, self.origin.encoder)

    def __copy__(self) -> "Resolver":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), model=copy(self.model))
        return twin

    def resolve(
        self,
        text: Input,
        *,
        speakers: Sequence[str] | Sequence[Sequence[str]] | None = None,
        mentions: Iterable[Span] | None = None,
        protect: Iterable[Span] | None = None,
        threshold: float | None = None,
        clusterer: str | None = None,
        singletons: bool = False,
    ) -> Result:
        """Resolve raw text, or sentences of given tokens.

        speakers: for given tokens, a name for each sentence or for each token.
        mentions: half-open spans to use instead of detected ones: characters of raw text, or else tokens.
        protect: spans, counted likewise, that hold no mentions and are never edited.
        threshold, clusterer: instead of those that the model was tuned with.
        singletons: also return the mentions that are in no chain.
        """
        if speakers is not None or mentions is not None or protect is not None:
            record = self._record(text) | ({} if speakers is None else {"speakers": list(speakers)})
            inclusive = "sentences" in record or "tokens" in record
            for name, spans in (("mentions", mentions), ("protect", protect)):
                if spans is not None:
                    record[name] = [(int(start), int(end) - inclusive) for start, end in spans]
            text = record
        given = mentions is not None
        results = self.resolve_many(
            [self._document(text)],
            given_mentions=given,
            threshold=threshold,
            clusterer=clusterer,
            singletons=singletons,
        )
        return next(results)

    def resolve_many(
        self,
        texts: Iterable[Input],
        *,
        given_mentions: bool = False,
        threshold: float | None = None,
        clusterer: str | None = None,
        singletons: bool = False,
        check_language: bool = True,
    ) -> Iterator[Result]:
        """Results in input order, computed a batch at a time. An item may also be a JSON Lines record.

        A missing value (None, NaN, pandas.NA) gives an empty result. The error for a bad one names its row.

        given_mentions: use the spans in each record's `mentions` or `clusters`; how they are grouped is ignored.
        check_language: give a `LanguageWarning`, once, if most texts are clearly not in the model's language.
        """
        documents: Iterable[Document] = documents_of(texts, self._document)
        if check_language:
            documents = self._with_language_check(documents)
        return self._stream(documents, self.decoding(threshold, clusterer), given_mentions, singletons)

    def decoding(self, threshold: float | None = None, clusterer: str | None = None) -> Decoding:
        saved = self.model.decoding
        clustering = saved.clustering
        if clusterer not in (None, clustering.name):
            clustering = paper_settings(str(clusterer), clustering.threshold)
        if threshold is not None:
            if not 0 <= threshold <= 1:
                raise CorefError(f"threshold must lie between 0 and 1, not {threshold}")
            clustering = structs.replace(clustering, threshold=threshold)
        return structs.replace(saved, clustering=clustering)

    def _stream(
        self, documents: Iterable[Document], decoding: Decoding, given: bool, singletons: bool
    ) -> Iterator[Result]:
        variance = decoding.clustering.name == "supp_bf_2"
        for batch in batches(documents, batch_size(self.model)[0]):
            for document, scored in zip(
                batch, score_documents(self.model, batch, given, decoding.rules, variance), strict=True
            ):
                result = decode(
                    scored, link_table(scored, decoding), decoding.clustering, singletons, decoding.calibration
                )
                if document.source:  # so that the result can be written back into the lines that it came from
                    result = replace(
                        result, document=replace(result.document, source=document.source, governors=document.governors)
                    )
                release_freed_memory(len(document.tokens))
                yield result

    def _with_language_check(self, documents: Iterable[Document]) -> Iterator[Document]:
        # From one place, so Python shows it once.
        watch = LanguageWatch(lambda warning: warnings.warn(warning, LanguageWarning, stacklevel=1))
        for document in documents:
            watch.add(language_verdict(document, self.language, self.origin.name))
            yield document
        watch.finish()

    def _document(self, text: Input) -> Document:
        if isinstance(text, str):
            return tokenize(text, self.language)
        return text if isinstance(text, Document) else jsonl.from_mapping(self._record(text), self.language)

    @staticmethod
    def _record(text: Input) -> dict[str, Any]:
        if isinstance(text, str):
            return {"text": text}
        if isinstance(text, Mapping):
            return dict(text)
        if not isinstance(text, Sequence) or isinstance(text, bytes) or any(isinstance(item, str) for item in text):
            raise CorefError("expected a text, or sentences as lists of tokens; for several texts use resolve_many")
        return {"sentences": text}


def from_model_files(files: Mapping[str, bytes], device: str, encoder: str | None = None) -> Resolver:
    with TemporaryDirectory() as scratch:
        write_model_files(files, Path(scratch, "model"))
        return Resolver(Path(scratch, "model"), device, encoder)


@lru_cache(maxsize=2)
def _loaded_once(origin: Origin, device: str) -> Resolver:
    """A pool sends its worker the resolver again with every task."""
    resolver = Resolver(origin.name, device, origin.encoder)
    if resolver.origin != origin:
        raise CorefError(f"{origin.name}: the model has changed since this resolver was pickled")
    return resolver


def _from_origin(origin: Origin, device: str) -> Resolver:
    return copy(_loaded_once(origin, device))


def _reduce_for_pool(resolver: Resolver) -> tuple[Any, ...]:
    """Processes of this machine can read the folder themselves."""
    return (_from_origin, (resolver.origin, resolver.device)) if resolver.origin.is_intact() else resolver.__reduce__()


ForkingPickler.register(Resolver, _reduce_for_pool)
