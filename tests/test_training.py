import json
import shutil

import numpy as np
import pytest
import torch
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from helpers import (
    DATA,
    QUICK,
    QUICK_VECTORS,
    ROOT,
    SMALL_DILATED,
    assert_clear_error,
    cli,
    document,
    evaluate_sample,
    python,
    train_sample,
)
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import coref_cnn
from coref_cnn.common.errors import CorefError
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import NAMED
from coref_cnn.evaluation.scoring import score
from coref_cnn.formats import read_documents, write_documents
from coref_cnn.models.checkpoint import load_model
from coref_cnn.nn.predictors import PREDICTORS, svm_margin
from coref_cnn.training import estimators, loop, run
from coref_cnn.vectors.gensim_vectors import read_vectors


def weights(folder):
    return [file.read_bytes() for file in sorted((folder / "model").iterdir())]


def own_files(tmp_path, documents):
    write_documents(documents, tmp_path / "train.jsonl")
    return "data=files", "data.language=id", f"data.train={tmp_path / 'train.jsonl'}"


def test_the_default_run_learns_and_leaves_its_files(sample_run):
    folder, metrics = sample_run
    assert metrics["test"]["conll"]["f1"] > 60
    assert json.loads((folder / "metrics.json").read_text())["conll"] == metrics["conll"]
    assert (
        score(read_documents(folder / "key.jsonl"), read_documents(folder / "predictions.jsonl"))["conll"]
        == metrics["conll"]
    )
    assert {file.suffix for file in (folder / "model").iterdir()} == {".json", ".safetensors"}
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert {"linker/loss/links", "linker/dev_score", "singletons/dev_score", "test/conll"} <= set(
        events.Tags()["scalars"]
    )
    assert {"dev/links", "dev/non_singletons"} <= set(events.Tags()["tensors"])
    assert events.PluginTagToContent("hparams")


def test_a_moved_model_gives_the_same_predictions_in_a_new_process(sample_run, tmp_path):
    folder, metrics = sample_run
    shutil.copytree(folder / "model", tmp_path / "moved (1) é")
    done = python("-m", "coref_cnn.evaluate", "checkpoint=moved (1) é", "output_dir=2024", cwd=tmp_path)
    assert f"{metrics['conll']['f1']:.2f}" in done.stdout, done.stderr
    assert (tmp_path / "2024/predictions.jsonl").read_text() == (folder / "predictions.jsonl").read_text()


def test_other_decodings_need_no_retraining(sample_run, tmp_path):
    folder, _ = sample_run
    off, oracle = (
        evaluate_sample(folder, tmp_path / mode, f"singletons={mode}", "clustering.threshold=0.01")
        for mode in ("off", "gold")
    )
    assert oracle["test"]["mentions"]["precision"] == 100 > off["test"]["mentions"]["precision"]
    tuned = evaluate_sample(folder, tmp_path / "supp", "clustering=supp_bf_1", "clustering.tune=true", "sieve=[exact]")
    assert (tuned["decoding"]["clustering"]["name"], tuned["decoding"]["sieve"]) == ("supp_bf_1", ("exact",))
    with pytest.raises(CorefError, match="variance"):
        evaluate_sample(folder, tmp_path / "members", "clustering=supp_bf_2")
    with pytest.raises(CorefError, match="mentions=predicted"):
        coref_cnn.load(folder).resolve("Sari pergi.")


def test_a_model_is_never_overwritten_by_accident(sample_run):
    folder, metrics = sample_run
    before = weights(folder)
    for overrides in ((), ("seed=2",), ("seed=2", "skip_finished=true")):
        with pytest.raises(CorefError, match="already holds"):
            train_sample(folder, *overrides)
    assert train_sample(folder, "skip_finished=true")["conll"] == metrics["conll"]
    assert weights(folder) == before


@pytest.mark.parametrize("model", [(), (*SMALL_DILATED, "mentions=predicted", "vectors=word2vec")])
def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch, model):
    overrides = (*QUICK, *model, "training.epochs=3", "singletons=off")
    train_sample(tmp_path / "whole", *overrides)
    epoch, seen = loop.Trainer.epoch, []

    def interrupt_once(trainer, batches, index, title):
        seen.append(index)
        if seen == [0, 1, 2]:
            raise KeyboardInterrupt
        return epoch(trainer, batches, index, title)

    monkeypatch.setattr(loop.Trainer, "epoch", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        train_sample(tmp_path / "broken", *overrides)
    train_sample(tmp_path / "broken", *overrides)
    assert seen == [0, 1, 2, 2]
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    train_sample(tmp_path / "broken", *overrides, "seed=2", "overwrite=true")
    assert weights(tmp_path / "broken") != weights(tmp_path / "whole")


def test_a_failure_while_testing_keeps_the_model(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(run, "measure", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train_sample(tmp_path, "model=rules", *QUICK_VECTORS)
    saved = weights(tmp_path)
    assert train_sample(tmp_path, "model=rules", *QUICK_VECTORS)["conll"]["f1"] > 0
    assert weights(tmp_path) == saved


@pytest.mark.parametrize(
    "overrides",
    [
        "model=wu_ma singleton_model=wu_ma training.epochs=1",
        "model.words=false model.context=false singleton_model.mention_features=false",
        "model.words=false model.context=false model.mention_features=false singletons=off",
        "model.pair_features=false training.loss=cross_entropy training.pairs=soon",
        "training.loss=cross_entropy training.pairs=suherik clustering=supp_bf_2 clustering.members=3",
        "mentions=predicted clustering=closest_first",
        "model=svm mentions=predicted clustering=supp_bf_2 clustering.members=2",
        "model=mlp singletons=trained clustering=aggressive_merge",
        "model=tree",
        "model=random",
        "experiment=carnatic",
        " ".join(SMALL_DILATED) + " clustering=supp_bf_2 clustering.members=2 mentions=predicted",
        " ".join(SMALL_DILATED) + " training.loss=cross_entropy",
    ],
)
def test_every_configuration_trains_and_reloads_to_the_same_predictions(tmp_path, overrides):
    quick = [f"output_dir={tmp_path / 'run'}", "device=cpu", *QUICK]
    run.train(compose([*quick, *overrides.split()], TrainJob, shared=True))
    evaluate_sample(tmp_path / "run", tmp_path / "again", *["data=carnatic"] * ("carnatic" in overrides))
    assert (tmp_path / "again/predictions.jsonl").read_text() == (tmp_path / "run/predictions.jsonl").read_text()


def test_another_language_gets_vectors_of_its_own(tmp_path):
    data = own_files(tmp_path, NAMED["sample"]()["train"])
    train_sample(tmp_path / "run", *data, *QUICK, *SMALL_DILATED, "data.language=xx")
    model = load_model(tmp_path / "run")
    assert (model.language, model.linker.table.dimension) == ("xx", 16)


def test_the_deep_network_learns(tmp_path):
    metrics = train_sample(
        tmp_path, "model=wu_ma", "singletons=off", "sieve=off", "vectors.dimension=32", "training.epochs=10"
    )
    assert metrics["test"]["conll"]["f1"] > 40


def test_fine_tuning_and_distillation(tmp_path):
    tuned = train_sample(tmp_path / "tuned", "experiment=finetune", "data=sample", "training.epochs=2")
    overrides = (*SMALL_DILATED, "mentions=predicted", "training.epochs=2")
    assert tuned["conll"]["f1"] > train_sample(tmp_path / "scratch", *overrides)["conll"]["f1"] + 10
    train_sample(
        tmp_path / "student", *overrides, "distillation.teacher=id", f"data.unlabelled={DATA / 'formats/sari.txt'}"
    )
    losses = EventAccumulator(str(tmp_path / "student/tensorboard")).Reload().Scalars("linker/loss/teacher_states")
    assert losses[-1].value < losses[0].value


@pytest.fixture
def tiny_encoder(tmp_path):
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast, XLMRobertaConfig, XLMRobertaModel

    marks = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>"}
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.UnigramTrainer(
        vocab_size=300, special_tokens=list(marks.values()), unk_token="<unk>", show_progress=False
    )
    tokenizer.train_from_iterator([document.text for document in NAMED["sample"]()["train"]], trainer)
    source = tmp_path / "tiny"
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **marks).save_pretrained(source)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    XLMRobertaModel(XLMRobertaConfig(vocab_size=300, max_position_embeddings=66, **sizes)).save_pretrained(source)
    return source


def test_an_adapter_is_fine_tuned_as_it_was_built(tmp_path, tiny_encoder):
    write_documents(NAMED["sample"]()["test"], tmp_path / "mine.jsonl")
    sizes = [f"model.transformer={tiny_encoder}", "model.frozen_layers=1", "model.channels=32", "model.adapter_rank=2"]
    mix = ["+data@mix.cases=sample", "mix.cases.convention=other", "data.max_documents=4", "mix.cases.max_documents=4"]
    common = ["mentions=predicted", "candidates.window=30", "training.epochs=1"]
    train_sample(tmp_path / "start", "model=transformer", *sizes, *mix, *common)
    finetune = ["experiment=finetune", f"init={tmp_path / 'start'}", f"data.train={tmp_path / 'mine.jsonl'}"]
    train_sample(tmp_path / "tuned", *finetune, "training.epochs=1", "data.convention=other")
    start, tuned = (load_model(tmp_path / name) for name in ("start", "tuned"))
    assert (tuned.linker.blueprint, tuned.candidates) == (start.linker.blueprint, start.candidates)
    before, after = start.linker.own_weights(), tuned.linker.own_weights()
    assert any(not after[name].equal(before[name]) for name in after if ".transformer.model." in name)
    settings = json.loads((tmp_path / "tuned/settings.json").read_text())
    assert (settings["model.adapter_rank"], settings["training.transformer_learning_rate"]) == (2, 0.0005)
    with pytest.raises(CorefError, match="conventions are: other"):
        train_sample(tmp_path / "third", *finetune, "data.convention=mine")


def test_a_transformer_trains_and_its_folder_is_self_contained(tmp_path, tiny_encoder):
    source = tiny_encoder
    overrides = ["model=transformer", f"model.transformer={source}", "model.adapter_rank=0", "model.channels=32"]
    overrides += ["model.frozen_layers=1"]
    train_sample(
        tmp_path / "run",
        *overrides,
        "training.epochs=2",
        "vectors=huggingface",
        f"vectors.path={source}",
        "vectors.dimension=8",
    )
    shutil.rmtree(source)
    evaluate_sample(tmp_path / "run", tmp_path / "again")
    assert (tmp_path / "again/predictions.jsonl").read_text() == (tmp_path / "run/predictions.jsonl").read_text()


@pytest.mark.parametrize("kind", ["word2vec.txt", "word2vec.bin", "glove.txt", "windows.txt", "fasttext.bin"])
def test_vector_files(tmp_path, kind):
    path, words = tmp_path / kind, ["sari", "toko", "tokoh", "roti"]
    vectors = KeyedVectors(37)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(4, 37)))
    vectors.save_word2vec_format(path, binary=kind.endswith("bin"), write_header=kind != "glove.txt")
    if kind == "windows.txt":
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n\r\n"))
    if kind == "fasttext.bin":
        save_facebook_model(FastText([words], vector_size=37, min_count=1, bucket=100), str(path))
    table = read_vectors(path, [], 100)
    assert table.dimension == 37 and table.rows("Sari") == table.rows("sari") != table.rows("roti")
    assert table.rows("tokoku") != table.rows("xyz") == (0,)


def test_layers_follow_the_vectors_which_the_model_then_carries(tmp_path):
    (tmp_path / "v.txt").write_text(
        "".join(f"{word} {' '.join(map(str, range(i, i + 37)))}\n" for i, word in enumerate(["ia", "itu"]))
    )
    train_sample(tmp_path / "run", "training.epochs=1", "vectors=file", f"vectors.path={tmp_path / 'v.txt'}")
    (tmp_path / "v.txt").write_text("ia 1 2\nitu 1\n")
    assert load_model(tmp_path / "run").linker.table.dimension == 37
    with pytest.raises(CorefError, match=r"v.txt:2: expected a word and 2 numbers"):
        read_vectors(tmp_path / "v.txt", [], 100)


def test_saved_arrays_predict_as_scikit_learn_does(monkeypatch):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 5)).astype(np.float32)
    truth = np.arange(200) < 80
    features[truth] += 1
    fitted = {}
    for kind in (MLPClassifier, SVC, DecisionTreeClassifier):
        original = kind.fit
        monkeypatch.setattr(
            kind, "fit", lambda self, *a, fit=original, **k: fitted.setdefault(type(self), fit(self, *a, **k))
        )
    arguments = compose(["model=mlp"], TrainJob).model, features, truth, np.ones(200), 0
    assert PREDICTORS["mlp"](estimators.fit_mlp(*arguments), features) == pytest.approx(
        fitted[MLPClassifier].predict_proba(features)[:, 1], abs=1e-5
    )
    assert svm_margin(estimators.fit_svm(*arguments), features) == pytest.approx(
        fitted[SVC].decision_function(features), abs=1e-3
    )
    assert PREDICTORS["tree"](estimators.fit_tree(*arguments), features) == pytest.approx(
        fitted[DecisionTreeClassifier].predict_proba(features)[:, 1]
    )


def test_one_document_needs_a_development_file(tmp_path):
    overrides = own_files(tmp_path, NAMED["sample"]()["train"][:1])
    with pytest.raises(CorefError, match=r"give data\.dev"):
        train_sample(tmp_path / "run", *overrides)
    assert not (tmp_path / "run").exists()


def test_a_document_with_5000_mentions_trains(tmp_path):
    write_documents([document([[(0, 1), (3, 4)]])], tmp_path / "dev.jsonl")
    large = document([[(token, token + 1) for token in range(entity, 5000, 50)] for entity in range(50)], size=5000)
    overrides = (*own_files(tmp_path, [large]), f"data.dev={tmp_path / 'dev.jsonl'}", *QUICK, "training.epochs=1")
    assert train_sample(tmp_path / "run", *overrides)["split"] == "dev"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.epochs=many", "training.epochs"),
        ("training.epoch=3", "epoch"),
        ("+training.epoch=3", "unknown field"),
        ("model.dropout=1.5", "model.dropout"),
        ("mentions=Gold", "mentions"),
        ("model=bert", "bert"),
        ("training.pairs=soon", "cross_entropy"),
        ("data=files", "data.language"),
        ("vectors=file", "vectors.path"),
        ("device=cuda:99", "not available"),
        ("init=en", "language"),
        ("data.train_on_dev=true", "nothing to tune on"),
    ],
)
def test_bad_settings_leave_nothing_behind(tmp_path, override, message):
    with pytest.raises(CorefError, match=message):
        train_sample(tmp_path / "run", override)
    assert not (tmp_path / "run").exists()


def test_a_treebank_without_entities_is_refused(tmp_path):
    (tmp_path / "a.conllu").write_text("1\tDia\tdia\tPRON\t_\t_\t0\troot\t_\t_\n")
    done = python("-m", "coref_cnn.train", "data=files", "data.language=id", "data.train=a.conllu", cwd=tmp_path)
    assert_clear_error(done, "a.conllu", "no coreference annotation")
    assert [path.name for path in tmp_path.iterdir()] == ["a.conllu"]


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "conf/experiment").iterdir()))
def test_experiment_files_compose(name):
    stand_in = {"en": "en", "en_large": "en-large", "en_large_middle": "en-large"}.get(name)  # for an earlier run's
    start = [f"init={stand_in}"] if stand_in else []
    assert compose([f"experiment={name}", *start], TrainJob) != compose([], TrainJob)


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_sweeps_are_gathered_into_one_table(tmp_path, launcher):
    sweep = ["-m", f"hydra/launcher={launcher}", "model=rules", "seed=1,2", "output_dir=runs", *QUICK_VECTORS]
    done = python("-m", "coref_cnn.train", *sweep, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    _, _, row = cli("gather", tmp_path / "runs").stdout.splitlines()
    assert row.startswith("| sample | test | gold | dropped | 2 |") and "±" in row


def test_hyperparameter_search_maximises_the_development_score(tmp_path):
    search = ["-m", "experiment=search", "hydra.sweeper.n_trials=2", "singletons=off", "output_dir=runs", *QUICK]
    done = python("-m", "coref_cnn.train", *search, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    best = max(json.loads(file.read_text())["dev"]["conll"]["f1"] for file in tmp_path.rglob("metrics.json"))
    assert f"best_value: {best}" in next(tmp_path.rglob("optimization_results.yaml")).read_text()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
@pytest.mark.parametrize("model", ["proposed", "dilated"])
def test_a_model_trained_on_cuda_loads_on_the_cpu(tmp_path, model):
    trained = train_sample(tmp_path / "run", f"model={model}", "device=cuda")
    assert evaluate_sample(tmp_path / "run", tmp_path / "cpu")["conll"] == trained["conll"]
