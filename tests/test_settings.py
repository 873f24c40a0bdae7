"""A setting that is given takes effect, or is refused."""

import json

import pytest
from helpers import DATA, QUICK_VECTORS, evaluate_sample, train_sample
from msgspec.structs import replace

from coref_cnn.common.errors import CorefError
from coref_cnn.config.launch import compose, launch
from coref_cnn.config.settings import EvaluateJob, TrainJob
from coref_cnn.corpora import NAMED
from coref_cnn.formats import write_documents
from coref_cnn.models.checkpoint import load_model, read_manifest
from coref_cnn.training.effects import require_effect
from coref_cnn.training.plan import plan_training, used_settings


def used(overrides):
    plan = plan_training(compose(overrides.split(), TrainJob))
    require_effect(plan.job, plan.idle)
    return used_settings(plan.job, plan.idle)


@pytest.mark.parametrize(
    "overrides",
    [
        "init=id vectors=word2vec",
        "init=id singleton_model=wu_ma",
        "init=id detector.channels=8",
        "init=id training.type_weight=1",
        "init=id warm_start=true",
        "singletons=off singleton_training.epochs=3",
        "model=mlp singleton_from=id",
        "data.fold=0",
        "data.format=jsonl",
        "data.coverage=chains",
        "candidates.window=5 data.window=9",
        "distillation.gold_repeats=3",
        "model=mlp training.epochs=3",
        "model=svm model.hidden=[3]",
        "model=transformer vectors.dimension=8",
        "model=dilated model.spacing=false",
        "model=dilated training.transformer_learning_rate=0.1",
        "model=dilated training.restyle=0.5",
        "model=dilated mentions=predicted training.tag_weight=1",
        "model=dilated training.type_weight=1",
        "model=dilated data.unlabelled=[idnews]",
        "+data@mix.more=sample mix.more.window=5",
        "+data@mix.cases=everyday mix.cases.weight=2",
        "clustering.k=0.1",
    ],
)
def test_the_last_setting_would_have_no_effect(overrides):
    name = overrides.split()[-1].partition("=")[0]
    with pytest.raises(CorefError, match=rf"^{name}[.\w]* would have no effect"):
        used(overrides)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("model=dilated data.window=7", {"candidates.window": 7, "vectors.source": "shipped", "vectors.epochs": None}),
        ("model=mlp singletons=trained training.epochs=3", {"singleton_training.epochs": 3, "training.epochs": None}),
        ("warm_start=false training.restyle=0", {"warm_start": False, "detector.channels": None}),
        ("model=transformer", {"training.transformer_learning_rate": 0.0005, "vectors.source": None}),
        ("model=transformer model.adapter_rank=0", {"training.transformer_learning_rate": 0.00004}),
        (
            "init=id model=dilated model.channels=256 model.dropout=0.4",
            {"model.dropout": 0.4, "model.word_dropout": 0.05},
        ),
        (
            "experiment=finetune data=carnatic data.language=English",
            {"init": "en", "candidates.window": 100, "candidates.mention_threshold": 0.1, "model.keep": 10},
        ),
        ("experiment=finetune data=carnatic data.window=9", {"candidates.window": 9, "data.window": None}),
    ],
)
def test_the_settings_that_are_recorded_are_those_used(overrides, expected):
    settings = used(overrides)
    assert {name: settings.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("experiment=finetune data=sample model.channels=8", "has model.channels=256"),
        ("init=id model=mlp", "has model=dilated"),
        ("init=id mentions=gold", "has mentions=predicted"),
        ("data=idnews data.language=en", "idnews is of the language 'id'"),
        ("data=files data.language=englsh", "not a language code"),
    ],
)
def test_contradictions_are_refused(overrides, message):
    with pytest.raises(CorefError, match=message):
        used(overrides)


def test_a_path_alone_means_the_users_own_data(tmp_path):
    write_documents(NAMED["sample"]()["test"], tmp_path / "mine.jsonl")
    plan = plan_training(compose([f"data.train={tmp_path / 'mine.jsonl'}", "data.language=en-GB"], TrainJob))
    assert (plan.job.data.name, plan.job.data.language, list(plan.corpora[0].splits)) == (
        "files",
        "en",
        ["train", "dev"],
    )
    assert compose(["checkpoint=id", "data.test=mine.jsonl"], EvaluateJob).data.name == "files"
    assert compose(["data=sample", "data.train=mine.jsonl"], TrainJob).data.name == "sample"


def test_a_changed_dropout_reaches_the_fine_tuned_model(tmp_path):
    train_sample(tmp_path, "init=id", "model.dropout=0.4", "training.epochs=1", "data.max_documents=2")
    assert read_manifest(tmp_path).blueprint.architecture.dropout == 0.4


def test_a_model_gains_the_agreement_head_and_keeps_its_other_weights():
    folder = DATA / "model-v1"
    plain = load_model(folder).linker
    grown = load_model(folder, linker=replace(plain.blueprint.architecture, agreement=True)).linker.own_weights()
    assert {name.rpartition("agreement.")[2] for name in grown.keys() - plain.own_weights().keys()} == {
        "weight",
        "pronoun.weight",
        "pronoun.bias",
    }
    assert all(weights.equal(grown[name]) for name, weights in plain.own_weights().items())


@pytest.mark.parametrize(("start", "wanted"), [(DATA / "model-v1", True), ("id", False)])
def test_fine_tuning_adds_or_drops_the_agreement_head(tmp_path, start, wanted):
    quick = "training.epochs=1", "data.max_documents=2"
    train_sample(tmp_path, f"init={start}", "model=dilated", f"model.agreement={wanted}", *quick)
    assert (load_model(tmp_path).linker.linker.agreement is not None) == wanted


def test_an_estimator_cannot_go_on_training(tmp_path):
    train_sample(tmp_path / "rules", "model=rules", *QUICK_VECTORS)
    for model, message in (("mlp", "has model=rules"), ("rules", "one step")):
        with pytest.raises(CorefError, match=message):
            train_sample(tmp_path / "next", f"model={model}", f"init={tmp_path / 'rules'}")


@pytest.mark.parametrize(
    "override", ["data.window=5", "data.max_documents=2", "data.convention=gum", "clustering.k=0.2", "encoder=folder"]
)
def test_evaluation_refuses_what_it_would_ignore(tmp_path, override):
    with pytest.raises(CorefError, match="would have no effect"):
        evaluate_sample("id", tmp_path, override)


def test_evaluation_records_what_it_kept(tmp_path):
    evaluate_sample("id", tmp_path)
    settings = json.loads((tmp_path / "settings.json").read_text())
    assert (settings["mentions"], settings["clustering.threshold"]) == ("predicted", 0.45)
    assert "data.window" not in settings


def test_an_experiment_file_of_ones_own_is_checked_too(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text("# @package _global_\ndistillation:\n  gold_repeats: 3\n")
    with pytest.raises(CorefError, match="gold_repeats would have no effect"):
        used(f"hydra.searchpath=[file://{tmp_path}] experiment=mine")


def test_a_sweep_refuses_only_what_none_of_its_jobs_uses(tmp_path, monkeypatch):
    def sweep(models):
        started = []
        monkeypatch.setattr("sys.argv", ["train", "-m", f"model={models}", "training.epochs=2"])
        launch(lambda config: started.append(config.model.name), TrainJob)
        return started

    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=r"training\.epochs would have no effect"):
        sweep("rules,tree")
    assert not any(tmp_path.iterdir())
    assert sweep("rules,wu_ma") == ["rules", "wu_ma"]
