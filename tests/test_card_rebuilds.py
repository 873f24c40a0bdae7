"""Each model card's commands, with the real corpora, encoder and teacher, at a small fraction of their size."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from commands import TRAIN, commands_of, corpus_limits, succeed
from helpers import ROOT
from manual import blocks, prose

import coref_cnn
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.models import folder as model_folder
from coref_cnn.models.checkpoint import read_manifest
from coref_cnn.models.folder import SHIPPED
from coref_cnn.training.starting_point import vector_sources

TEXTS = {"id": "Sari menjual sepedanya. Ia butuh uang.", "en": "Mira sold her bike. She needed money."}


def card(name):
    return f"checkpoints/{name}/README.md"


def rebuilding(name):
    commands = [command for block in blocks(card(name)) for command in commands_of(block)]
    assert commands and all(command.starts(*TRAIN) for command in commands), card(name)
    return commands


def job_of(command):
    return compose(command.words[len(TRAIN) :], TrainJob)


def models_read(job):
    named = {job.init, job.singleton_from, job.detector_from, job.distillation.teacher, job.vectors.path}
    return (named | ({job.data.language} if "shipped" in vector_sources(job) else set())) - {None}


def needed(name, scratch):
    """The shipped models that a card's commands read. Here, the shipped model stands in for an earlier run's."""
    read = set()
    for command in rebuilding(name):
        job = job_of(command)
        read |= models_read(job)
        if not (stand_in := scratch / job.output_dir).exists():
            stand_in.parent.mkdir(parents=True, exist_ok=True)
            stand_in.symlink_to(ROOT / "checkpoints" / name)
    return {model for model in read if model in SHIPPED} | {
        Path(model).parts[-1] for model in read if "checkpoints" in Path(model).parts
    }


@pytest.fixture(scope="module")
def needs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(scratch := tmp_path_factory.mktemp("cards"))
        return {name: needed(name, scratch) for name in SHIPPED}


def test_no_rebuild_reads_its_own_model_or_a_student_of_it(needs):
    assert set(TopologicalSorter(needs).static_order()) == set(SHIPPED)  # it raises CycleError
    for name in SHIPPED:
        assert needs[name] == set(re.findall(r"It is a student of ([\w-]+)", prose(card(name)))), card(name)


def smaller(job):
    yield from corpus_limits(job, scored=2, tokens=600)
    yield "training.epochs=1"
    if job.model.transformer:
        yield f"model.layers={job.model.frozen_layers + 1}"
    if job.distillation.teacher:
        yield from ("distillation.max_passages=1", "vectors.max_words=2000")


@pytest.mark.parametrize("name", SHIPPED)
def test_a_card_rebuilds_its_model(name, needs, corpora, corpora_read_once, tmp_path, monkeypatch):
    """Of the shipped models, only those that it is meant to read are there."""
    saved = read_manifest(name)
    (tmp_path / "checkpoints").mkdir()
    for other in needs[name] - {name}:
        (tmp_path / "checkpoints" / other).symlink_to(ROOT / "checkpoints" / other)
    monkeypatch.setattr(model_folder, "bundled", tmp_path.joinpath)
    monkeypatch.chdir(tmp_path)

    for command in rebuilding(name):
        succeed(command.plus(*smaller(job_of(command))), card(name))

    folder = re.search(r"The model is left in (\S+)\.", prose(card(name)))[1]
    rebuilt, text = read_manifest(folder), TEXTS[saved.language]
    assert (rebuilt.language, rebuilt.mentions) == (saved.language, saved.mentions)
    assert rebuilt.blueprint.tasks == saved.blueprint.tasks
    assert rebuilt.blueprint.architecture.transformer == saved.blueprint.architecture.transformer
    assert rebuilt.decoding.clustering.name == saved.decoding.clustering.name
    assert {data.name for data in rebuilt.training_data} == {data.name for data in saved.training_data}

    resolver = coref_cnn.load(folder, "cpu")
    assert resolver.resolve(text).text == text
    words = [word.span() for word in re.finditer(r"\b[A-Z]\w+", text)]
    linked = resolver.resolve(
        text, mentions=words, clusterer="best_first", threshold=0
    )  # it has learned next to nothing
    assert [[(mention.start, mention.end) for mention in cluster] for cluster in linked.clusters] == [words]
