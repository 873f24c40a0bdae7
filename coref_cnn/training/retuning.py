"""Giving a saved model another clusterer, tuned on development splits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import Clustering, Decoding, TrainJob
from coref_cnn.corpora import Corpus, has_chain
from coref_cnn.models.model import Model
from coref_cnn.training.development import Development
from coref_cnn.training.entity_fit import with_fitted_weights
from coref_cnn.training.scored_split import ScoredSplit, score_split
from coref_cnn.training.tuning import best_threshold


class Retuned(NamedTuple):
    decoding: Decoding
    devs: list[ScoredSplit | None]  # for each corpus, unless the model has learned all its development documents
    report: list[str]


def unlearned(model: Model, documents: Sequence[Document]) -> list[Document]:
    learned = set(map(id, model.fingerprints.find(documents).get("learned", ())))
    return [document for document in documents if id(document) not in learned]


def wanted_clusterer(job: TrainJob) -> Clustering | None:
    """The one named on the command line. An experiment's own, and its threshold, are for training."""
    if not (given := {name for name in job.given.own if name.startswith("clustering.")}):
        return None
    if "clustering.name" not in given:
        raise CorefError(f"{min(given)} needs the clusterer's name too, such as clustering=supp_entity")
    if job.clustering.tune and job.clustering.name != "supp_entity":
        raise CorefError("clustering.tune=true is for training and evaluate; here, give the values that they chose")
    return job.clustering if "clustering.threshold" in given else structs.replace(job.clustering, threshold=None)


def retune(model: Model, corpora: Sequence[Corpus], clustering: Clustering, job: TrainJob) -> Retuned:
    """The sieve and singleton exclusion stay as they are."""
    devs: list[ScoredSplit | None] = []
    for corpus in corpora:
        unseen = replace(corpus, splits={"dev": unlearned(model, corpus.splits["dev"])})
        usable = any(map(has_chain, unseen.splits["dev"]))
        devs.append(score_split(model, unseen, "dev", model.mentions == "gold") if usable else None)
    if not any(devs):
        raise CorefError("the development documents that the model has not learned have no chain to tune on")
    dev, saved = Development([split for split in devs if split], job.select_by), model.decoding
    _, decoding = best_threshold(dev, with_fitted_weights(dev, structs.replace(saved, clustering=clustering)))
    before, after = saved.clustering, decoding.clustering
    report = [f"{before.name} at {before.threshold} -> {after.name} at {after.threshold}, on the documents tuned on:"]
    titles = [corpus.title("dev") for corpus, split in zip(corpora, devs, strict=True) if split]
    for title, old, new in zip(titles, *map(dev.measures(saved), (before, after)), strict=True):
        report.append(f"  {title}: " + ", ".join(f"{name} {old[name]:.1f} -> {new[name]:.1f}" for name in old))
    return Retuned(decoding, devs, report)
