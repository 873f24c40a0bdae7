"""Scoring a saved model, under its own decoding or another, without retraining."""

import logging
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import structs

from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import write_json
from coref_cnn.config.settings import Clustering, Decoding, EvaluateJob, flatten
from coref_cnn.corpora import load_corpus
from coref_cnn.features.sieve import rules_named
from coref_cnn.languages import get_language
from coref_cnn.languages.alignment import as_typed
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.models.checkpoint import load_model, read_manifest
from coref_cnn.models.fingerprints import Fingerprints
from coref_cnn.training import outputs
from coref_cnn.training.development import Development
from coref_cnn.training.effects import idle_in_evaluation, report_idle, require_effect
from coref_cnn.training.exposure import recorded_reading, require_unseen
from coref_cnn.training.plan import used_settings
from coref_cnn.training.report import measure
from coref_cnn.training.run import prepare_device
from coref_cnn.training.scored_split import ScoredSplit, score_split
from coref_cnn.training.tuning import tune

logger = logging.getLogger(__name__)


def evaluate(job: EvaluateJob) -> dict[str, Any]:
    return Evaluator(job).run(job)


class Evaluator:
    """Runs the networks once. `run` then takes any job that differs only in its decoding and folder."""

    def __init__(self, job: EvaluateJob) -> None:
        self.saved = read_manifest(job.checkpoint)
        language = self.saved.language
        if job.data.language and job.data.language != language:
            raise CorefError(f"{job.checkpoint} is a model of the language {language!r}, not {job.data.language!r}")
        self.corpus = load_corpus(job.data, language, training=False)
        if job.split not in self.corpus.splits:
            other = ", or pass split=dev" * ("dev" in self.corpus.splits)
            raise CorefError(f"there is no {job.split} split to score; give data.{job.split}{other}")
        require_effect(job, idle_in_evaluation(job, self.corpus, self.saved))
        self.read = self._reading(job)
        self.model = load_model(job.checkpoint, job.encoder).to(prepare_device(job))
        self.given = (job.mentions or self.model.mentions) == "gold"
        if job.as_typed:
            if self.given:
                raise CorefError("as_typed=true needs predicted mentions")
            self.corpus = replace(self.corpus, name=f"{self.corpus.name}, as typed,")
        self.splits: dict[str, ScoredSplit] = {}
        for split in dict.fromkeys(["dev", job.split]):
            if keys := self.corpus.splits.get(split):
                inputs = [self._typed(key) for key in keys] if job.as_typed else keys
                self.splits[split] = score_split(self.model, self.corpus, split, self.given, inputs)

    def _reading(self, job: EvaluateJob) -> Fingerprints:
        """What the model records, and the training and development files that the job names."""
        read, splits = recorded_reading(job.checkpoint), self.corpus.splits
        if job.data.train:
            read |= Fingerprints.of(learned=splits["train"])
        if job.data.dev:
            read |= Fingerprints.of(tuned=splits["dev"])
        if not job.allow_seen:
            require_unseen(read, self.corpus, job.split, f"the model {job.checkpoint!r} was")
        return read

    def _typed(self, key: Document) -> Document:
        return tokenize(as_typed(key) if key.text is None else key.text, get_language(self.model.language), key.key)

    def run(self, job: EvaluateJob) -> dict[str, Any]:
        idle = idle_in_evaluation(job, self.corpus, self.saved)
        require_effect(job, idle)
        report_idle(job, idle)
        with outputs.claim_for_evaluation(job) as folder:
            other_mentions = self.given != (self.model.mentions == "gold")
            dev, read = self.splits.get("dev"), self.read
            decoding = _decoding(job, self.model.decoding, dev, other_mentions)
            if dev and decoding != self.model.decoding:
                read |= Fingerprints.of(tuned=dev.keys)
                if not job.allow_seen:
                    require_unseen(read, self.corpus, job.split, "the thresholds would be")
            metrics = measure(self.corpus, self.splits, decoding, read, folder)
            kept = {"data.language": self.model.language, "mentions": "gold" if self.given else "predicted"}
            used = used_settings(job, idle)
            used |= {name: value for name, value in (kept | flatten(metrics["decoding"])).items() if name in used}
            write_json(folder / outputs.SETTINGS, used)
            write_json(folder / outputs.METRICS, metrics)
        return metrics


def _decoding(job: EvaluateJob, saved: Decoding, dev: ScoredSplit | None, changed: bool) -> Decoding:
    """The saved decoding with the job's changes. A change has the thresholds chosen again, unless they are given."""
    changes = {name: value for name, value in job.clustering.items() if value is not None}
    try:
        clustering = msgspec.convert(msgspec.to_builtins(saved.clustering) | changes, Clustering)
    except msgspec.ValidationError as error:
        raise CorefError(f"bad clustering setting: {error}") from None
    exclusion = job.singleton_threshold
    decoding = Decoding(
        clustering=clustering,
        singletons=job.singletons or saved.singletons,
        singleton_threshold=exclusion if isinstance(exclusion, float) else saved.singleton_threshold,
        sieve=saved.sieve if job.sieve is None else rules_named(job.sieve),
        calibration=saved.calibration,
        spare_names=saved.spare_names if job.spare_names is None else job.spare_names,
        spare_antecedents=saved.spare_antecedents if job.spare_antecedents is None else job.spare_antecedents,
    )
    if decoding == saved and not changed and exclusion != "own":
        return decoding
    if dev is None:
        if job.sieve == "auto" or changes.get("tune") or exclusion == "own":
            raise CorefError(
                "singleton_threshold=own, sieve=auto and clustering.tune=true need development data; give data.dev"
            )
        logger.info("there is no development split, so the saved thresholds are kept")
        return decoding
    clustering = structs.replace(clustering, threshold=changes.get("threshold"))
    decoding = structs.replace(decoding, clustering=clustering)
    return tune(Development([dev]), decoding, exclusion, job.sieve == "auto")
