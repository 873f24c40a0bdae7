"""Having a teacher label texts. A shard is named by its teacher and its texts, so none is labelled twice."""

import random
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
import torch

from coref_cnn.bulk.work import loaded_resolver
from coref_cnn.bulk.workers import DaskWorkers, LocalWorkers, Workers
from coref_cnn.clustering.choice import choose_links
from coref_cnn.common.arrays import Array
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import atomic
from coref_cnn.config.settings import Clustering, Distillation
from coref_cnn.distilling.shards import VERSION, Lesson, Shard, pack
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.models.checkpoint import read_manifest
from coref_cnn.models.copies import Origin
from coref_cnn.resolving.decoding import Scored
from coref_cnn.resolving.pipeline import score_documents
from coref_cnn.training.examples import Labels

_SHARD_CHARACTERS = 150_000  # a quarter of a minute for a large model on one core
_IN_FLIGHT = 2  # shards for each worker
_SURE_ODDS = 1e9  # those of a link with probability 1
_NO_TARGET = -2


class Teacher:
    def __init__(self, name: str, settings: Distillation, language: str, cache: Path, device: str) -> None:
        manifest = read_manifest(name)
        if manifest.detector != manifest.linker or manifest.language != language:
            raise CorefError(f"{name}: a teacher must be a {language!r} document model trained with mentions=predicted")
        if unknown := settings.conventions.keys() - set(manifest.blueprint.conventions):
            raise CorefError(
                f"distillation.conventions: the teacher {name} has not learned {', '.join(sorted(unknown))}"
            )
        self.cache = cache
        self.identity = VERSION, manifest.checksums, manifest.candidates, manifest.decoding.clustering
        self.workers: Workers | None = None
        if settings.scheduler:
            self.workers = DaskWorkers(settings.scheduler)
        elif settings.workers > 1:
            self.workers = LocalWorkers(settings.workers)
        self.work = partial(label_texts, origin=Origin.of(name), device=device, threads=1 if self.workers else None)

    def label(self, texts: Iterable[str], conventions: Mapping[str, float] | None = None) -> Iterator[Shard]:
        """In order. `conventions` gives the share of shards that follow each, in the place of the teacher's default."""
        pending: deque[tuple[Path, Future[bytes] | None]] = deque()
        for group in _groups(texts):
            digest = sha256(msgspec.json.encode([self.identity, group])).hexdigest()[:20]
            convention = _drawn(conventions or {}, digest)
            file, work = (
                self.cache / f"{digest}{convention.encode().hex()}.safetensors",
                partial(self.work, convention=convention),
            )
            if not (file.exists() or self.workers):
                _write(file, work(group))
            pending.append((file, self.workers.submit(work, group) if self.workers and not file.exists() else None))
            while len(pending) > (_IN_FLIGHT * self.workers.count if self.workers else 0):
                yield self._finish(*pending.popleft())
        while pending:
            yield self._finish(*pending.popleft())

    def _finish(self, file: Path, future: Future[bytes] | None) -> Shard:
        if future and self.workers:
            try:
                _write(file, future.result())
            except self.workers.lost:
                raise CorefError("a teacher's worker died; it may need more memory. Run again to go on") from None
        return Shard(file)

    def close(self) -> None:
        loaded_resolver.cache_clear()
        if self.workers:
            self.workers.close()


def _drawn(shares: Mapping[str, float], seed: str) -> str:
    return random.Random(seed).choices([*shares, ""], [*shares.values(), 1 - sum(shares.values())])[0]


def _write(file: Path, content: bytes) -> None:
    with atomic(file) as draft:
        draft.write_bytes(content)


def _groups(texts: Iterable[str]) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for text in texts:
        group.append(text)
        if (size := size + len(text)) >= _SHARD_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


def label_texts(texts: Sequence[str], origin: Origin, device: str, threads: int | None, convention: str = "") -> bytes:
    """A shard's content. This is the same function in this process, in a local worker and on a Dask cluster, which
    needs no shared folder for them.
    """
    if threads:
        torch.set_num_threads(threads)
    resolver = loaded_resolver(origin, device)
    model = resolver.model
    assert model.linker is not None
    documents = [tokenize(text, resolver.language) for text in texts]
    states: list[Array] = []
    with model.linker.encoder.register_forward_hook(
        lambda _, __, read: states.append(read.states.float().cpu().numpy())
    ):
        scored = list(score_documents(model, documents, given_mentions=False, convention=convention, read_markup=True))
    return pack([lesson_of(one, model.decoding.clustering) for one in scored], np.concatenate(states), convention)


def lesson_of(scored: Scored, clustering: Clustering) -> Lesson:
    """A mention's odds of joining an entity are the sum of those of its links to the entity's mentions."""
    links, count = scored.links, scored.links.n_mentions
    entity = choose_links(links, clustering).entities()
    keys, place = np.unique(links.anaphor * count + entity[links.antecedent], return_inverse=True)
    anaphor, joined = np.divmod(keys, max(count, 1))
    share = np.bincount(place, links.odds(_SURE_ODDS).share, len(keys))
    order = np.lexsort((-share, anaphor))
    rank = np.arange(len(order)) - anaphor.searchsorted(anaphor)
    targets, shares = np.full((2, count), _NO_TARGET), np.zeros((2, count))
    best = order[rank < 2]
    targets[rank[rank < 2], anaphor[best]], shares[rank[rank < 2], anaphor[best]] = joined[best], share[best]
    is_anaphor = shares.sum(axis=0)
    types = np.full(count, -1) if scored.types is None else scored.types
    labels = Labels(scored.spans[:, 0], scored.spans[:, 1], scored.confidence, entity, is_anaphor, targets[0], types)
    return Lesson(scored.document, labels, targets[1], shares[1] / np.maximum(is_anaphor, 1e-9))
