"""What a new network starts from: its word vectors, and perhaps the weights that were trained on them."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch
from msgspec.structs import replace

from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import AnyModel, TrainJob
from coref_cnn.corpora import load_unlabelled
from coref_cnn.distilling.lexicon import taught_table
from coref_cnn.distilling.shards import Shard
from coref_cnn.features.forms import plain
from coref_cnn.models.checkpoint import load_model, read_manifest
from coref_cnn.models.folder import FAST
from coref_cnn.nn.network import Network
from coref_cnn.nn.span_model import SpanModel
from coref_cnn.vectors.pinned import PINNED, pinned_table
from coref_cnn.vectors.table import VectorTable

logger = logging.getLogger(__name__)

_WARM_TRAINING = {"optimizer": "muon", "epochs": 6}
_WARM_THRESHOLD = 0.5  # it beats one that is chosen on a small development split


def new_architectures(job: TrainJob) -> dict[str, AnyModel]:
    """Those of the networks that the job builds anew, by role."""
    new: dict[str, AnyModel] = {} if job.init else {"linker": job.model}
    if not isinstance(job.model, SpanModel):  # which has heads for both
        if job.mentions == "predicted" and not job.detector_from:
            new["detector"] = job.detector
        if job.singletons == "trained" and not job.singleton_from:
            new["singletons"] = job.singleton_model
    return new


def vector_sources(job: TrainJob) -> set[str]:
    """Where the job gets new tables from."""
    return {choose_source(job, architecture) for architecture in new_architectures(job).values()} - {"none", "init"}


def warm_source(job: TrainJob) -> str | None:
    """The model whose weights fit one of the job's new networks, and whose vectors it uses."""
    name = job.vectors.path or job.data.language
    if name and (job.vectors.path or name in FAST):
        for architecture in new_architectures(job).values():
            if choose_source(job, architecture) == "shipped" and architecture.can_start_from(
                read_manifest(name).blueprint.architecture
            ):
                return name
    return None


def with_warm_recipe(job: TrainJob) -> TrainJob:
    """The defaults of a document model that starts from trained weights. Whatever was given stays."""
    if job.mentions != "gold":  # the recipe did worse there
        return job
    given = {*job.given.own, *job.given.shared}
    training = {name: value for name, value in _WARM_TRAINING.items() if f"training.{name}" not in given}
    job = replace(job, training=replace(job.training, **training))
    logger.info("a warm start: %d epochs of %s", job.training.epochs, job.training.optimizer)
    decoding_is_open = not any(name.startswith(("clustering.", "singleton_threshold", "spare_names")) for name in given)
    if decoding_is_open and job.training.loss == "ranking":
        logger.info("the link threshold is %s and no singletons are excluded, unless given", _WARM_THRESHOLD)
        job = replace(job, clustering=replace(job.clustering, threshold=_WARM_THRESHOLD), singleton_threshold=0.0)
    return job


def choose_source(job: TrainJob, architecture: AnyModel) -> str:
    settings, language = job.vectors, job.data.language
    if architecture.default_vectors is None:
        return "none"
    if job.init:
        return "init"
    if settings.path and settings.source in ("auto", "word2vec"):
        return "file"
    if settings.source != "auto":
        return settings.source
    if architecture.default_vectors == "pinned":
        return "pinned" if language in PINNED and not _asks_for_word2vec(job) else "word2vec"
    return architecture.default_vectors if language in FAST else "word2vec"


def _asks_for_word2vec(job: TrainJob) -> bool:
    """By giving text to learn vectors from, or a setting of theirs."""
    given = {*job.given.own, *job.given.shared}
    return bool(job.data.unlabelled or given & {"vectors.dimension", "vectors.epochs", "vectors.max_words"})


def starting_vectors(
    source: str, job: TrainJob, language: str, training: Sequence[Document], shards: Sequence[Shard] = ()
) -> VectorTable:
    """`shards` hold the text that a teacher has labelled."""
    settings = job.vectors
    if source == "teacher":
        return taught_table(shards, settings)
    if source == "pinned":
        return pinned_table(language)
    if source == "shipped":
        if not settings.path and language not in FAST:
            raise CorefError(f"no vectors are shipped for the language {language!r}; use vectors=word2vec")
        if (table := load_model(settings.path or language).networks[0].table) is None:
            raise CorefError(f"{settings.path} is an adapter, and has no vectors")
        return table
    documents = [*training, *load_unlabelled(job.data.unlabelled_sources, language)]
    sentences = [[plain(token) for token in sentence] for document in documents for sentence in document.sentences]
    if source == "huggingface":
        from coref_cnn.vectors.subwords import cut_table

        return cut_table(sentences, settings)
    from coref_cnn.vectors.gensim_vectors import read_vectors, train_word2vec  # gensim takes a second to import

    if source == "word2vec":
        return train_word2vec(sentences, settings, job.seed)
    if not settings.path:
        raise CorefError("vectors=file needs vectors.path: a word2vec, GloVe or FastText file")
    return read_vectors(Path(settings.path).expanduser(), sentences, settings.max_words)


@torch.no_grad()
def warm_start(network: Network, source: Network) -> bool:
    """Copy the weights of the network whose vectors this one uses, if their encoders have the same sizes."""
    if not network.blueprint.architecture.can_start_from(source.blueprint.architecture):
        return False
    trained = dict(source.named_parameters())
    for part, weights in network.named_parameters():
        # Other conventions need other rows. The mention layer may have further columns, for entity types.
        if part in trained and weights.shape[:-1] == trained[part].shape[:-1]:
            shared = min(weights.shape[-1], trained[part].shape[-1])
            weights[..., :shared] = trained[part][..., :shared]
    return True
