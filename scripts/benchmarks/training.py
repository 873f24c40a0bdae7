"""Training and clustering."""

import random
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import torch

import coref_cnn
from benchmarks.measuring import Rows, process, seconds, texts
from coref_cnn.architectures.window import WindowEmbedder, WindowLinker
from coref_cnn.clustering import Links, supp_bf, supp_bf_1
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import load_corpus
from coref_cnn.features.candidates import CandidateIndex
from coref_cnn.features.mentions import Mentions
from coref_cnn.languages import get_language
from coref_cnn.nn.architecture import Blueprint
from coref_cnn.nn.network import Network
from coref_cnn.resolving.pipeline import score_documents
from coref_cnn.training.batches import epoch_batches
from coref_cnn.training.examples import Example, make_examples
from coref_cnn.training.loop import Trainer
from coref_cnn.training.objective import Objective, binary_loss, read_batch
from coref_cnn.training.sampling import coreferent
from coref_cnn.training.starting_point import starting_vectors

_PAIR_BATCH = 32


def _pairwise_epoch(objective: Objective, examples: list[Example]) -> tuple[float, int]:
    """The same network, encoding both mentions anew for each pair. Preparing its inputs is not timed."""
    network = objective.network.train()
    embedder, linker = network.embedder, network.linker
    assert isinstance(embedder, WindowEmbedder) and isinstance(linker, WindowLinker)
    words, labels = read_batch(examples, objective.language)
    mentions = Mentions(words, labels.start, labels.end)
    pairs = CandidateIndex(mentions, objective.candidates).pairs(np.arange(len(mentions)))
    whole = slice(0, len(words))
    vectors, inputs = embedder.padded_vectors(network.encode(words, whole)), embedder.inputs(mentions, whole)
    relations = linker.inputs(pairs).numbers.values
    truth = coreferent(pairs, labels)[pairs.valid]
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    order = np.random.default_rng(0).permutation(len(truth))
    start = perf_counter()
    for rows in np.array_split(order, range(_PAIR_BATCH, len(order), _PAIR_BATCH)):
        sides = []
        for role, side in enumerate(pairs.flat):
            windows = (window[side[rows]] for window in inputs.windows.values())
            own = [(vectors[window.ravel()], torch.arange(window.numel()).view(window.shape)) for window in windows]
            sides.append(embedder.in_role(role, own, inputs.numbers.values[side[rows]]))
        loss = binary_loss(linker.combine(linker.enter(torch.cat(sides, dim=1)), relations[rows]), truth[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return perf_counter() - start, len(order)


def epoch() -> Rows:
    job = compose(["data=idnews", "model=proposed", "training.loss=cross_entropy"], TrainJob)
    splits, language = load_corpus(job.data, "id").splits, get_language("id")
    documents = splits["train"] + splits["dev"]
    types = tuple(
        sorted({kind for document in documents for kinds in document.entity_types.values() for kind in kinds})
    )
    network = Network(Blueprint(job.model, ("link",), types, ()), starting_vectors("word2vec", job, "id", documents))
    objective = Objective(network, language, job.candidates, job.training)
    examples = make_examples(documents, "gold", job.training, language)
    batches = list(epoch_batches(examples, [], 1, job.training.batch_tokens, random.Random(0)))
    ours = seconds(partial(Trainer(objective).epoch, batches, 0, "epoch"), 3)
    theirs, pairs = _pairwise_epoch(objective, [versions[0] for versions in examples])
    yield (
        f"An epoch of proposed on idnews's {pairs:,} pairs",
        f"{ours:.2f} s, {theirs / ours:.0f} times faster than {theirs:.0f} s pair by pair",
    )


def whole_runs() -> Rows:
    for overrides in ("data=sample", "data=idnews model=proposed", "data=coin model=dilated"):
        with TemporaryDirectory() as folder:
            elapsed, memory = process("-m", "coref_cnn.train", *overrides.split(), f"output_dir={Path(folder, 'run')}")
        yield f"A whole run of {overrides}, all cores", f"{elapsed:.0f} s, {memory:,.0f} MB"


def clustering() -> Rows:
    """The first 5,000 mentions that the shipped model finds in GUM dev and test, as one document."""
    resolver = coref_cnn.load("en", "cpu")
    found = resolver.resolve("\n\n".join(texts("en", "dev") + texts("en")), singletons=True).document
    document = found.with_clusters([span] for span in found.mentions).excerpt(0, found.mentions[5000][0])
    links: list[Links] = []
    scoring = seconds(
        lambda: links.extend(scored.links for scored in score_documents(resolver.model, [document], True)), 3
    )
    threshold = resolver.model.decoding.clustering.threshold or 0.5
    for clusterer in (supp_bf, supp_bf_1):
        elapsed = seconds(partial(clusterer, links[0], threshold), 3)
        yield (
            f"{clusterer.__name__} on {links[0].n_mentions:,} mentions",
            f"{1000 * elapsed:.1f} ms, {elapsed / scoring:.1%} of scoring them",
        )
