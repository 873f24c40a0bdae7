"""All that a student is taught: its own training texts, the unlabelled ones, and hard cases made from both."""

import logging
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import Corpus, read_unlabelled
from coref_cnn.corpora.texts import TEXTS
from coref_cnn.distilling.hard_cases import HardCases
from coref_cnn.distilling.passages import HeldOut, passages
from coref_cnn.distilling.shards import Shard
from coref_cnn.distilling.teacher import Teacher
from coref_cnn.languages import get_language
from coref_cnn.models.fingerprints import Fingerprints, fingerprint

logger = logging.getLogger(__name__)


class Course(NamedTuple):
    shards: list[Shard]
    read: Fingerprints


def teach(name: str, job: TrainJob, corpora: Sequence[Corpus], cache: Path) -> Course:
    """Only what `cache` lacks is labelled. Adding a source after the others leaves their shards as they are."""
    settings, language = job.distillation, get_language(corpora[0].language)
    scored = (one for corpus in corpora for split, part in corpus.splits.items() if split != "train" for one in part)
    held_out, hard = HeldOut(scored), HardCases(language)
    if unknown := settings.conventions.keys() - {
        corpus.settings.convention for corpus in corpora if "train" in corpus.splits
    }:
        raise CorefError(f"distillation.conventions: no training corpus follows {', '.join(sorted(unknown))}")
    read: list[bytes] = []

    def unlabelled(source: str) -> Iterator[str]:
        for document in read_unlabelled(source, language.code):
            texts = list(passages([document], language, held_out, settings.min_pronouns))
            if texts and source not in TEXTS:  # those have no labels, so nobody is scored on them
                read.append(fingerprint(document))
            yield from texts

    sources: list[tuple[str, float, Iterator[str], dict[str, float]]] = [
        (corpus.name, corpus.settings.weight, passages(corpus.splits["train"], language, HeldOut(), 0), {})
        for corpus in corpora
        if "train" in corpus.splits
    ] + [
        (source, 1.0, islice(unlabelled(source), settings.max_passages), settings.conventions)
        for source in job.data.unlabelled_sources
    ]

    def hard_cases(shards: list[Shard], rate: float) -> Iterator[str]:
        for shard in shards if rate else ():
            lessons, rng = shard.lessons(), random.Random(shard.file.stem)
            for lesson in lessons:
                hard.learn(lesson)
            yield from dict.fromkeys(text for lesson in lessons for text in hard.make(lesson, rate, rng))

    shards: list[Shard] = []
    with closing(Teacher(name, settings, language.code, cache, job.device)) as teacher:
        for source, weight, texts, conventions in sources:
            plain = _shown(teacher.label(texts, conventions), source)
            made = _shown(teacher.label(hard_cases(plain, weight * settings.hard_cases)), f"{source}, hard cases")
            shards += plain + made
    return Course(shards, Fingerprints(taught=b"".join(read)))


def _shown(shards: Iterator[Shard], title: str) -> list[Shard]:
    done = list(tqdm(shards, f"teacher: {title}", unit=" shards", leave=False, file=sys.stderr, disable=None))
    if done:
        logger.info("teacher: %s: %d tokens", title, sum(shard.tokens for shard in done))
    return done
