"""No score is too high because the model has read the documents, unless it says so."""

import json
import logging
import shutil
from dataclasses import replace

import pytest
from helpers import QUICK_VECTORS, SMALL_DILATED, documents, evaluate_sample, train_sample
from hypothesis import given

from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import NAMED, load_corpus, load_unlabelled
from coref_cnn.corpora.examples import read_written
from coref_cnn.formats import write_documents
from coref_cnn.models.checkpoint import read_manifest, write_manifest
from coref_cnn.models.fingerprints import Fingerprints, fingerprint
from coref_cnn.models.folder import find_model
from coref_cnn.training.plan import plan_training
from coref_cnn.training.report import format_report

RULES = ("model=rules", *QUICK_VECTORS)
SAMPLE = load_corpus(compose([], TrainJob).data, "id").splits


def saved(path, documents):
    write_documents([replace(document, key=f"other-{index}") for index, document in enumerate(documents)], path)
    return path


def plan(*overrides):
    return plan_training(compose(overrides, TrainJob))


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules") / "run"
    train_sample(folder, *RULES)
    return folder


@pytest.fixture(scope="module")
def knowing(tmp_path_factory):
    """The shipped Indonesian model, as if it had learned one of the sample's test documents."""
    folder = shutil.copytree(find_model("id"), tmp_path_factory.mktemp("knowing") / "model")
    manifest = read_manifest(folder)
    manifest.fingerprints = Fingerprints.of(learned=SAMPLE["test"][:1])
    write_manifest(manifest, folder)
    return folder


def test_a_fingerprint_is_of_the_words_alone():
    def of(text):
        return fingerprint(Document.from_sentences("d", [line.split() for line in text.split("\n")]))

    assert of("Zoë can't (yet) say “R&D”.") == of("ZOE\u0308 ca n’t -LRB- yet -RRB-\nsay `` R&amp;D '' .")
    assert len({of("Ann left."), of("Ann left 2."), of("left Ann."), of("?"), of("!")}) == 5


@given(documents())
def test_a_document_is_found_however_its_tokens_are_cut(document):
    letters = Document.from_sentences("other", [list("".join(document.tokens))])
    read = Fingerprints.of(taught=[document]) | Fingerprints.of(tuned=[document], taught=SAMPLE["test"])
    assert read.find([letters, *SAMPLE["dev"]]) == {"tuned": [letters]}


@pytest.mark.parametrize(("split", "way"), [("train", "trained on"), ("dev", "tuned on")])
def test_test_documents_that_were_read_are_refused(rules, tmp_path, split, way):
    test = f"data.test={saved(tmp_path / 'test.conllu', SAMPLE[split][:1] + SAMPLE['test'])}"
    with pytest.raises(CorefError, match=f"{way} 1 of the 9 documents .* 'other-0'"):
        train_sample(tmp_path / "run", *RULES, "data=sample", test)
    with pytest.raises(CorefError, match=f"{way} 1 of the 9 documents"):
        evaluate_sample(rules, tmp_path / "run", test)
    assert not (tmp_path / "run").exists()
    metrics = evaluate_sample(rules, tmp_path / "run", test, "allow_seen=true")
    assert f"1 of 9 documents {way}" in format_report(metrics)


def test_training_data_is_scored_on_purpose(tmp_path):
    test = f"data.test={saved(tmp_path / 'test.jsonl', SAMPLE['train'])}"
    metrics = train_sample(tmp_path / "run", *RULES, "data=sample", test, "allow_seen=true")
    assert (metrics["test"]["seen"], metrics["dev"]["seen"]) == ({"learned": len(SAMPLE["train"])}, {})


@pytest.mark.parametrize("split", ["train", "dev"])
def test_every_corpus_of_a_mix_counts(tmp_path, split):
    with pytest.raises(CorefError, match="of the 8 documents of sample test"):
        plan("+data@mix.mine=files", f"mix.mine.{split}={saved(tmp_path / 'mine.jsonl', SAMPLE['test'])}")


def test_development_documents_are_scored_unless_they_were_learned(rules, tmp_path):
    assert evaluate_sample(rules, tmp_path / "dev", "split=dev")["dev"]["seen"] == {}
    with pytest.raises(CorefError, match="trained on"):
        evaluate_sample(rules, tmp_path / "more", "split=dev", "data.dev_fraction=0.5")


def test_thresholds_are_not_chosen_on_the_test_documents(rules, tmp_path):
    file = saved(tmp_path / "both.jsonl", SAMPLE["test"])
    with pytest.raises(CorefError, match="tuned on 8"):
        evaluate_sample(rules, tmp_path / "run", f"data.dev={file}", f"data.test={file}", "clustering=supp_bf")


def test_copies_of_a_text_share_a_fold(tmp_path):
    data = f"data.train={saved(tmp_path / 'twice.jsonl', SAMPLE['test'] * 2)}", "data.language=id", "data.folds=4"
    assert [len(plan(*data, f"data.fold={fold}").corpora[0].splits["test"]) for fold in (0, 3)] == [4, 4]


@pytest.mark.parametrize("setting", ["init", "singleton_from", "detector_from", "distillation.teacher"])
def test_what_a_source_has_read_counts(knowing, setting):
    with pytest.raises(CorefError, match="trained on 1 of the 8"):
        plan("model=dilated", "mentions=predicted", f"{setting}={knowing}")


def test_a_default_warm_start_is_dropped(knowing, caplog):
    warm = "model=dilated", "vectors=shipped", f"vectors.path={knowing}"
    assert plan("model=dilated").job.warm_start
    with caplog.at_level(logging.INFO):
        assert not plan(*warm).job.warm_start
    assert "starting from random weights" in caplog.text
    with pytest.raises(CorefError, match=r"warm_start: .* trained on 1"):
        plan(*warm, "warm_start=true")
    assert plan(*warm, "warm_start=true", "allow_seen=true").job.warm_start


def test_a_student_records_its_teachers_reading_and_labels(tmp_path):
    others = read_written("id")["dev"][-4:]
    unlabelled = saved(tmp_path / "text.jsonl", [*SAMPLE["test"][:2], *others[:3]])
    student = *SMALL_DILATED, "mentions=predicted", "training.epochs=1", "data.max_documents=3"
    metrics = train_sample(tmp_path / "run", *student, "distillation.teacher=id", f"data.unlabelled={unlabelled}")
    assert "a teacher's labels" not in format_report(metrics)  # the run's own test documents were left out
    read = read_manifest(tmp_path / "run").fingerprints
    assert read | read_manifest("id").fingerprints == read
    assert Fingerprints(taught=read.taught).find(others) == {"taught": others[:3]}


def test_a_model_without_fingerprints_is_compared_with_the_named_training_data(rules, tmp_path):
    model = shutil.copytree(rules / "model", tmp_path / "model")
    manifest = json.loads((model / "model.json").read_text())
    manifest["fingerprints"] = {}  # as after the migration from format 1
    (model / "model.json").write_text(json.dumps(manifest))
    file = saved(tmp_path / "train.jsonl", SAMPLE["train"])
    assert evaluate_sample(model, tmp_path / "unknown", f"data.test={file}")["test"]["seen"] == {}
    with pytest.raises(CorefError, match="trained on"):
        evaluate_sample(model, tmp_path / "known", f"data.test={file}", f"data.train={file}")


def test_the_shipped_indonesian_model_knows_what_it_read(corpus):
    corpus("coin")
    read, coin = read_manifest("id").fingerprints, NAMED["coin"]()
    found = read.find([*coin["dev"], *coin["test"], *load_unlabelled(["idnews"], "id")])  # its teacher learned idnews
    assert {way: len(own) for way, own in found.items()} == {
        "learned": 212 + 74,
        "tuned": 38 + 13,
    }  # idnews, by its teacher
