"""What a job will really do, settled before anything is trained or written."""

import logging
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import EvaluateJob, Job, TrainJob, flat_settings
from coref_cnn.corpora import Corpus, has_chain, load_corpus
from coref_cnn.models.checkpoint import read_manifest
from coref_cnn.nn.span_model import SpanModel
from coref_cnn.training.effects import Idle, idle_in_evaluation, idle_in_training
from coref_cnn.training.exposure import exposure, reading_of, recorded_reading, require_unseen
from coref_cnn.training.losses import LINK_LOSSES
from coref_cnn.training.starting_point import vector_sources, warm_source, with_warm_recipe

logger = logging.getLogger(__name__)

_WHO_LABELS = ("distillation.workers", "distillation.scheduler")  # a run may resume with others


@dataclass(frozen=True)
class Plan:
    job: TrainJob  # with its automatic choices made
    corpora: list[Corpus]  # `data`, then those of `mix`
    idle: Idle


def used_settings(job: Job, idle: Idle) -> dict[str, Any]:
    return {name: value for name, value in flat_settings(job).items() if name not in idle and name not in _WHO_LABELS}


def idle_settings(job: Job) -> Idle:
    if isinstance(job, TrainJob):
        return plan_training(job).idle
    assert isinstance(job, EvaluateJob)
    saved = read_manifest(job.checkpoint)
    return idle_in_evaluation(job, load_corpus(job.data, saved.language, training=False), saved)


def plan_training(job: TrainJob) -> Plan:
    if job.training.loss not in LINK_LOSSES:
        raise CorefError(f"there is no loss {job.training.loss!r}; choose {' or '.join(LINK_LOSSES)}")
    if job.vectors.source == "teacher" and not (job.distillation.teacher and isinstance(job.model, SpanModel)):
        raise CorefError("vectors=teacher needs distillation.teacher, and model=dilated")
    corpora = load_corpora(job)
    idle = idle_in_training(job, corpora, read_manifest(job.init) if job.init else None)
    if not job.allow_seen:
        require_unseen(reading_of(corpora), corpora[0], "test", "the model would be")
        sources = job.init, job.singleton_from, job.detector_from, job.distillation.teacher
        for name in filter(None, sources):
            require_unseen(recorded_reading(name), corpora[0], "test", f"the model {name!r} was")
    if job.warm_start and (source := warm_source(job)):
        job = replace(job, warm_start=_may_start_warm(job, source, corpora[0]))
        if job.warm_start and isinstance(job.model, SpanModel) and "model.agreement" not in job.given.own:
            learned = read_manifest(source).blueprint.architecture
            assert isinstance(learned, SpanModel)
            job = replace(job, model=replace(job.model, agreement=job.model.agreement or learned.agreement))
        if job.warm_start and isinstance(job.model, SpanModel):
            job = with_warm_recipe(job)
    if len(vectors := vector_sources(job)) == 1:
        job = replace(job, vectors=replace(job.vectors, source=vectors.pop()))
    if "training.type_weight" in idle:  # a head that learned nothing would give types at random
        job = replace(job, training=replace(job.training, type_weight=0.0))
    return Plan(job, corpora, idle)


def _may_start_warm(job: TrainJob, source: str, corpus: Corpus) -> bool:
    """If `source` has seen the documents to be scored, a default is dropped and a request is refused."""
    read = recorded_reading(source)
    if {"warm_start", job.given.defaults.get("warm_start")} & {*job.given.own, *job.given.shared}:
        if not job.allow_seen:
            require_unseen(read, corpus, "test", f"warm_start: the model {source!r} was")
    elif reason := exposure(read, corpus, "test") or exposure(read, corpus, "dev"):
        logger.info("starting from random weights, since the model %r was %s", source, reason)
        return False
    return True


def load_corpora(job: TrainJob) -> list[Corpus]:
    if not (language := job.data.language):
        raise CorefError(f"data={job.data.name} needs data.language: id, en, or the code of any other language")
    for name, data in job.mix.items():
        if (data.language or language) != language:
            raise CorefError(f"mix.{name} is of the language {data.language!r}, not {language!r}")
        if data.test or data.folds or data.unlabelled:
            raise CorefError(f"mix.{name}: only `data` has a test split, folds and unlabelled text")
    corpora = [load_corpus(job.data, language), *(load_corpus(data, language, False) for data in job.mix.values())]
    for corpus in corpora:
        if "dev" not in corpus.splits:
            raise CorefError("a corpus in `mix` needs `train` or `dev`: a file, a folder or a glob")
        for split, documents in corpus.splits.items():
            if split != "test" and not any(map(has_chain, documents)):
                raise CorefError(f"{corpus.title(split)} has no chain of two or more mentions, so it cannot be used")
    learned = [corpus.settings for corpus in corpora if "train" in corpus.splits]
    if (
        job.mentions == "predicted"
        and not (job.init or job.detector_from)
        and all(data.coverage == "some" for data in learned)
    ):
        raise CorefError(
            f"{job.data.name} is annotated in part, so it cannot show what is no mention: "
            "use mentions=gold, add a corpus to `mix`, or start from a model with init="
        )
    return corpora
