"""Fitting the probability that an edit is right, and choosing the least that is made by default."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import structs

from coref_cnn.common.arrays import Array, sigmoid
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import Calibration, TrainJob
from coref_cnn.corpora import Corpus
from coref_cnn.entities.confidence import DEFAULT_CALIBRATION, DIGITS, SIGNS, Judgement, Signs
from coref_cnn.entities.edits import Editor
from coref_cnn.entities.evidence import Detected
from coref_cnn.evaluation.edits import Judged, edit_counts, format_edit_counts, judge_edits
from coref_cnn.models.checkpoint import load_model, read_manifest, write_manifest
from coref_cnn.models.fingerprints import Fingerprints
from coref_cnn.models.folder import find_model
from coref_cnn.models.model import Model, choose_device
from coref_cnn.resolving.decoding import Scored, decode, link_table
from coref_cnn.resolving.pipeline import score_documents
from coref_cnn.resolving.result import Result
from coref_cnn.training.plan import load_corpora
from coref_cnn.training.regression import fit_logistic
from coref_cnn.training.retuning import Retuned, retune, unlearned, wanted_clusterer
from coref_cnn.training.scored_split import ScoredSplit

TARGET = 0.9  # the share of the default edits that must be right
_MARGIN = 1.64  # standard errors by which development data must pass it: 95% one-sided
_FOLDS = 5
_FULL_VOICE = 300  # edits; a corpus with more counts as this many
_FEWEST_TO_REFIT = 100  # edits
_PRIOR = 3.0  # the pull of the default weights
_THRESHOLDS = np.arange(70, 90) / 100
_POOLED_FROM = 0.8  # below this threshold, each corpus must pass the target alone
_CONTESTED = SIGNS.index("contested")
_CAUTION_STEP = 0.1  # log odds
_MOST_CAUTION = 1.25  # raises a min_probability of 0.8 to 0.93; a lower one may be raised as far


class Outcomes(NamedTuple):
    """Of one corpus's edits, with none declined for its probability."""

    signs: Array  # [edits, signs]
    right: Array
    covers: Array
    document: Array
    is_second: Array  # it is the fallback of the edit in the row before
    pronouns: int

    def probabilities(self, calibration: Calibration) -> Array:
        return sigmoid(self.signs @ _weights(calibration))

    def where(self, rows: Array) -> "Outcomes":
        return Outcomes._make([*(column[rows] for column in self[:-1]), self.pronouns])

    def made(self, probability: Array, least: float) -> Array:
        passes = probability >= least
        return passes & ~(self.is_second & np.roll(passes, 1))


def _joined(corpora: Sequence[Outcomes]) -> Outcomes:
    *columns, pronouns = zip(*corpora, strict=True)
    return Outcomes._make([*map(np.concatenate, columns), sum(pronouns)])


def _options(key: Document, result: Result, every_chain: bool) -> tuple[list[tuple[Judged, Signs]], int]:
    """Each pronoun's edit with its entity's name, and then with its fallback."""
    assert isinstance(result.evidence, Detected)
    reading = result.reading
    entities = [named for named in reading.names.of_clusters if named.may_be_edited]
    confidence = result.evidence.confidence(reading.passage, entities)
    options = [option for named in entities for option in confidence.signs(named)]
    signs = {(span, fallback is not None): own for span, fallback, own in options}
    fallbacks = {span: fallback for span, fallback, _ in options if fallback}
    named, nearer = (
        Editor(reading.names, reading.possessives, Judgement({}, own), 0).changes(False, None, False)
        for own in ({}, fallbacks)
    )
    changes = sorted([*named, *(own for own in nearer if own.mention in fallbacks)], key=lambda own: own.mention)
    judged, pronouns = judge_edits(key, reading, every_chain, changes)
    is_fallback = (fallbacks.get(edit.change.mention) == edit.change.entity.source for edit in judged)
    return [(edit, signs[edit.change.mention, own]) for edit, own in zip(judged, is_fallback, strict=True)], pronouns


def outcomes_of(pairs: Iterable[tuple[Document, Result]], every_chain: bool) -> Outcomes:
    documents = [_options(key, result, every_chain) for key, result in pairs]
    rows = [(index, *option) for index, (options, _) in enumerate(documents) for option in options]
    places = [(index, edit.change.mention) for index, edit, _ in rows]
    return Outcomes(
        np.array([structs.astuple(signs) for *_, signs in rows], dtype=np.float64).reshape(-1, len(SIGNS)),
        np.array([edit.right for _, edit, _ in rows], dtype=bool),
        np.array([edit.covers for _, edit, _ in rows], dtype=bool),
        np.array([index for index, _ in places], dtype=np.int64),
        np.array([one == other for one, other in pairwise([None, *places])], dtype=bool),
        sum(pronouns for _, pronouns in documents),
    )


def _weights(calibration: Calibration) -> Array:
    return np.array([calibration.weights.get(sign, 0.0) for sign in SIGNS])


def _voices(corpora: Sequence[Outcomes]) -> Array:
    return np.concatenate([np.full(len(own.right), min(1, _FULL_VOICE / max(len(own.right), 1))) for own in corpora])


def fit(corpora: Sequence[Outcomes], start: Calibration | None = None) -> Calibration:
    """A logistic regression that starts from the default's weights, and stays near them where edits are few.

    A fine-tuned model `start`s from the calibration that it had, and keeps it whole unless there are enough.
    """
    if start and sum(int((~own.is_second).sum()) for own in corpora) < _FEWEST_TO_REFIT:
        return start
    signs, right = np.concatenate([own.signs for own in corpora]), np.concatenate([own.right for own in corpora])
    voices, prior = _voices(corpora), _weights(start or DEFAULT_CALIBRATION)
    weights = fit_logistic(signs, right, voices, prior, _PRIOR).round(DIGITS)
    threshold = _threshold(corpora, weights)
    weights[_CONTESTED] = round(weights[_CONTESTED] - _caution(corpora, weights, threshold), DIGITS)
    return Calibration(weights=dict(zip(SIGNS, weights.tolist(), strict=True)), min_probability=threshold)


def _is_contested(own: Outcomes) -> bool:
    return bool(own.signs[:, _CONTESTED].mean() > 0.5)


def _each_passes(corpora: Sequence[Outcomes], weights: Array, threshold: float) -> bool:
    """Whether there are several large corpora, and each passes the target by more than chance.

    Those mostly of contested edits are left to `_caution`.
    """
    large = [own for own in corpora if len(own.right) >= _FEWEST_TO_REFIT and not _is_contested(own)]
    made = [own.right[own.made(sigmoid(own.signs @ weights), threshold)] for own in large]
    return len(made) > 1 and all(
        right.sum() > TARGET * len(right) + _MARGIN * np.sqrt(TARGET * (1 - TARGET) * len(right)) for right in made
    )


def _threshold(corpora: Sequence[Outcomes], weights: Array) -> float:
    """The lowest at which all the edits pass the target by more than chance, by their probabilities and in fact, and
    no corpus's probabilities fall short of it: easy text must not pay for the mistakes in hard text.

    Failing that it is the target itself, which each edit then has to reach alone.
    """
    edits, voices = _joined(corpora), _voices(corpora)
    probability = sigmoid(edits.signs @ weights)
    corpus = np.repeat(np.arange(len(corpora)), [len(own.right) for own in corpora])
    for threshold in _THRESHOLDS.tolist():
        if threshold < _POOLED_FROM and not _each_passes(corpora, weights, threshold):
            continue
        if (made := edits.made(probability, threshold)).any():
            voice = voices[made]
            error = np.sqrt(TARGET * (1 - TARGET) * (voice @ voice)) / voice.sum()
            overall = min(np.average(own[made], weights=voice) for own in (probability, edits.right))
            if overall >= TARGET + _MARGIN * error and np.bincount(corpus[made], probability[made] - TARGET).min() >= 0:
                return float(threshold)
    return TARGET


def _caution(corpora: Sequence[Outcomes], weights: Array, threshold: float) -> float:
    """The log odds that contested edits lose, so that a corpus made mostly of them comes nearest the target.

    The regression is fitted mostly on text in which the likeliest person is usually meant. Nothing is taken unless
    the edits that it would decline are wrong more often than their probabilities say, by more than chance.
    """
    hard = [own for own in corpora if len(own.right) >= _FEWEST_TO_REFIT and _is_contested(own)]
    if not hard:
        return 0.0
    edits = _joined(hard)
    scores = edits.signs @ weights
    probability = sigmoid(scores)
    before = edits.made(probability, threshold)
    chosen, best = 0.0, edits.right[before].mean() if before.any() else TARGET
    headroom = max(0, np.log(_POOLED_FROM / (1 - _POOLED_FROM) * (1 - threshold) / threshold))
    for caution in np.arange(_CAUTION_STEP, _MOST_CAUTION + headroom, _CAUTION_STEP).tolist():
        made = edits.made(sigmoid(scores - caution * edits.signs[:, _CONTESTED]), threshold)
        if best >= TARGET or not made.any():
            break
        said, right = probability[before & ~made], edits.right[before & ~made]
        if edits.right[made].mean() > best and said.sum() - right.sum() > _MARGIN * np.sqrt(said @ (1 - said)):
            chosen, best = caution, edits.right[made].mean()
    return chosen


class Checked(NamedTuple):
    """A corpus's edits, each judged by a calibration that was fitted without its document."""

    outcomes: Outcomes
    probability: Array
    made: Array


def cross_validate(corpora: Sequence[Outcomes], start: Calibration | None = None) -> list[Checked]:
    checked = [Checked(own, np.zeros(len(own.right)), np.zeros(len(own.right), dtype=bool)) for own in corpora]
    for fold in range(_FOLDS):
        calibration = fit([own.where(own.document % _FOLDS != fold) for own in corpora], start)
        for own, probability, made in checked:
            rows = own.document % _FOLDS == fold
            probability[rows] = own.probabilities(calibration)[rows]
            made[rows] = own.made(probability, calibration.min_probability)[rows]
    return checked


@dataclass(frozen=True)
class Fitted:
    calibration: Calibration
    checked: dict[str, Checked]  # by corpus

    def report(self) -> Iterator[str]:
        yield f"min_probability {self.calibration.min_probability:g}. Each document is judged by a fit without it:"
        for title, (own, _, made) in self.checked.items():
            if len(own.right):
                yield f"  {title}: {format_edit_counts(edit_counts(own.right[made], own.covers[made], own.pronouns))}"

    def curves(self) -> Iterator[tuple[str, float, int]]:
        """For TensorBoard: names, percentages, and probabilities in percent as the steps."""
        edits = _joined([checked.outcomes for checked in self.checked.values()])
        probability = np.concatenate([checked.probability for checked in self.checked.values()])
        tenths = np.minimum(probability * 10, 9).astype(np.int64)
        for tenth in np.unique(tenths):
            rows = tenths == tenth
            yield "edits/right_by_probability", 100 * edits.right[rows].mean(), int(100 * probability[rows].mean())
        for step in range(0, 100, 2):
            if (made := edits.made(probability, step / 100)).any():
                counts = edit_counts(edits.right[made], edits.covers[made], edits.pronouns)
                yield "edits/right_by_min_probability", counts["precision"], step
                yield "edits/covered_by_min_probability", counts["coverage"], step


def calibrate(
    model: Model,
    corpora: Sequence[Corpus],
    given_mentions: bool = False,
    devs: Sequence[ScoredSplit | None] = (),
    start: Calibration | None = None,
) -> Fitted:
    """On the development documents that the model has not learned, read under its own convention, as users' are.

    `devs` are the corpora's development splits, if they are already scored under their own conventions.
    """
    decoding, outcomes = model.decoding, {}
    variance = decoding.clustering.name == "supp_bf_2"
    others = {name for network in model.networks for name in network.blueprint.conventions[1:]}
    for corpus, dev in zip_longest(corpora, devs):
        keys = unlearned(model, corpus.splits["dev"])
        kept = set(map(id, keys))
        if dev and (corpus.settings.convention or "") not in others:
            scored: Iterable[Scored] = (own for key, own in zip(dev.keys, dev.scored, strict=True) if id(key) in kept)
        else:
            scored = score_documents(model, keys, given_mentions, decoding.rules, variance)
        results = (decode(own, link_table(own, decoding), decoding.clustering, singletons=False) for own in scored)
        outcomes[corpus.title("dev")] = outcomes_of(zip(keys, results, strict=True), corpus.marks_every_chain)
    parts = list(outcomes.values())
    return Fitted(fit(parts, start), dict(zip(outcomes, cross_validate(parts, start), strict=True)))


def calibrate_folder(folder: Path, job: TrainJob, encoder: Path | None = None) -> list[str]:
    """Fit a saved model's calibration on the job's corpora, after its clusterer if the job names one, and report.

    Only its manifest changes.
    """
    manifest, clustering = read_manifest(folder), wanted_clusterer(job)
    if job.data.language not in (None, manifest.language):
        raise CorefError(f"{folder} is a model of the language {manifest.language!r}, not {job.data.language!r}")
    corpora = load_corpora(structs.replace(job, data=structs.replace(job.data, language=manifest.language)))
    model = load_model(folder, encoder).to(choose_device(job.device))
    model.decoding, devs, report = (
        retune(model, corpora, clustering, job) if clustering else Retuned(model.decoding, [], [])
    )
    fitted = calibrate(model, corpora, model.mentions == "gold", devs)
    if not any(len(checked.outcomes.right) for checked in fitted.checked.values()):
        raise CorefError("the development documents that the model has not learned give no edit to calibrate on")
    manifest.decoding = structs.replace(model.decoding, calibration=fitted.calibration)
    manifest.fingerprints |= Fingerprints.of(tuned=[key for corpus in corpora for key in corpus.splits["dev"]])
    write_manifest(manifest, find_model(folder))
    return [*report, *fitted.report()]
