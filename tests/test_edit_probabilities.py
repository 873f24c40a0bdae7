"""Edits and entities through the shipped fast models, their calibration, and how they are judged."""

import csv
import io
import json
import pickle
import shutil

import numpy as np
import pytest
from helpers import DATA
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from test_resolved_text import result as given_result

from coref_cnn import CorefError, Result
from coref_cnn.bulk import work
from coref_cnn.cli import app
from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import paper_settings
from coref_cnn.common.arrays import sigmoid
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import Calibration, TrainJob
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.entities.confidence import DEFAULT_CALIBRATION, SIGNS
from coref_cnn.evaluation.edits import edit_scores
from coref_cnn.features.mention_types import MENTION_TYPES
from coref_cnn.formats import gap
from coref_cnn.languages.english import ENGLISH
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.models.checkpoint import read_manifest
from coref_cnn.models.folder import find_model
from coref_cnn.resolving.decoding import Scored, decode
from coref_cnn.resolving.resolver import Resolver
from coref_cnn.training.calibration import Outcomes, calibrate, cross_validate, fit, outcomes_of
from coref_cnn.training.plan import load_corpora
from coref_cnn.training.report import format_report
from coref_cnn.training.scored_split import score_split

CASES = [json.loads(line) for line in (DATA / "resolved-text.jsonl").read_text("utf-8").splitlines()]
STORY = "Mira sold her bike. She needed money. Acme's boss, Tom Reyes, gave her flowers in Leeds."


@pytest.fixture
def models(indonesian, english):
    return {"id": indonesian, "en": english}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:30])
def test_a_fast_model_may_leave_a_pronoun_but_not_get_it_wrong(models, case):
    result, text, expected = models[case["model"]].resolve(case["text"]), case["text"], case["expected"]
    for edit in result.edits():
        assert edit.text + text[edit.end : edit.end + 4] in expected
        assert text[max(edit.start - 4, 0) : edit.start] + edit.text in expected


def test_a_higher_min_probability_only_removes_edits(english):
    result = english.resolve(STORY)
    every = result.edits(min_probability=0)
    assert len(every) == 3 and all(0 < edit.probability < 1 for edit in every)
    for least in [edit.probability for edit in every] + [1]:
        assert result.edits(min_probability=least) == [edit for edit in every if edit.probability >= least]
    unsure = english.resolve("Tom told Bill that he had won.")  # either could have
    assert unsure.edits() == unsure.edits(min_probability=unsure.min_probability) != unsure.edits(min_probability=0)


def test_a_rival_lowers_the_probability(english):
    def first(text):
        return english.resolve(text).edits(min_probability=0)[0].probability

    assert first("Mira sold her bike.") > first("Mira phoned Anna and Julia about her bike.") + 0.1


def test_a_models_links_give_grammatical_text(models):
    for model, text, expected in [
        ("en", "Mira is late. She's lost her keys.", "Mira is late. Mira has lost Mira's keys."),
        ("en", "A woman called. She was angry.", "A woman called. The woman was angry."),
        ("en", "No employee may share his password.", "No employee may share his password."),
        ("en", "The **gateway** is fast. It is small.", "The **gateway** is fast. The gateway is small."),
        ("id", "Hartanto\nWibisana tiba. Ia duduk.", "Hartanto\nWibisana tiba. Hartanto Wibisana duduk."),
    ]:
        assert models[model].resolve(text).resolved_text(min_probability=0) == expected


def test_a_name_seen_once_is_an_entity_after_the_clusters(english):
    result = english.resolve("Mira sold her bike to Tom Reyes.")
    assert [(entity.name, len(entity.mentions)) for entity in result.entities] == [("Mira", 2), ("Tom Reyes", 1)]
    assert len(result.clusters) == 1


@pytest.mark.parametrize("text", [STORY, [sentence.split() for sentence in STORY.replace(".", " .\n").splitlines()]])
def test_entities_and_edits_survive_json_and_pickle(english, text):
    result = english.resolve(text)
    for copy in (Result.from_json(result.to_json(runners_up=0)), pickle.loads(pickle.dumps(result))):
        assert (copy.entities, copy.edits(), copy) == (result.entities, result.edits(), result)
        assert copy.edits(True, min_probability=0) == result.edits(True, min_probability=0) != []


def test_a_record_with_only_links_is_not_taken_as_sure(english):
    record = english.resolve(STORY).to_dict()
    assert all(edit.probability < 1 for edit in Result.from_dict(record | {"evidence": "x"}).edits(min_probability=0))
    with pytest.raises(CorefError, match="'evidence' lies outside"):
        Result.from_dict(record | {"evidence": {"min_probability": 0.5, "names": [[900, 904, None]]}})


def test_the_command_line(english, monkeypatch, capfd):
    monkeypatch.setattr(work, "loaded_resolver", lambda *_: english)

    def resolve(options):
        text = "Mira sold her bike. She needed money."
        app(["resolve", "--model", "en", "--text", text, *options.split()], standalone_mode=False)
        return capfd.readouterr().out

    record = json.loads(resolve("--edits --resolved-text --min-probability 0"))
    assert record["resolved_text"] == "Mira sold Mira's bike. Mira needed money."
    assert [(edit["text"], edit["antecedent"]["end"]) for edit in record["edits"]] == [("Mira's", 4), ("Mira", 4)]
    assert record["entities"][0]["name"] == "Mira"
    assert resolve("--to text --brackets --types person") == "Mira sold her [Mira] bike. She [Mira] needed money."
    assert resolve("--to text --types place") == "Mira sold her bike. She needed money."
    [row] = csv.DictReader(io.StringIO(resolve("--to csv --edits")))
    assert json.loads(row["entities"])[0]["name"] == "Mira" and json.loads(row["edits"]) == record["edits"]
    with pytest.raises(CorefError, match="add --to text"):
        resolve("--brackets")


def test_a_model_without_types_refuses_a_filter_by_place():
    with pytest.raises(CorefError, match="gives no types"):
        Resolver(DATA / "format-1/window-detector", "cpu").resolve("Sari pulang. Ia lelah.").edits(types="place")


def test_judging_edits():
    key = parse_marked("[Ann]1 met [Bo]2. [She]1 hugged [him]2 and [his]2 dog. It rained. [They]3 left.", "en")
    response = given_result("[Ann]1 met [Bo]2. [She]1 hugged [him]1 and his dog. [It]2 rained. They left.", "en")
    counts = ("right", "total", "covered", "pronouns")
    assert [edit_scores([key], [response.reading], True)[name] for name in counts] == [1, 3, 2, 3]
    assert [edit_scores([key], [response.reading], False)[name] for name in counts] == [1, 2, 2, 3]


@pytest.mark.parametrize(("entities", "right"), [((1, 2), 1), ((2, 1), 1), ((2, 3), 0)])
def test_an_edit_is_judged_by_its_name_where_the_key_parts_an_apposition(entities, right):
    key = parse_marked("[Ann Lee]{}, [a painter of wide fame]{}, came. [She]1 sat.".format(*entities), "en")
    response = given_result("[Ann Lee, a painter of wide fame]1, came. [She]1 sat.", "en")
    assert response.edits()[0].text == "Ann Lee"
    assert edit_scores([key], [response.reading], True)["right"] == right


def test_gap_knows_a_name_with_an_inner_capital(tmp_path):
    text = "John McCarty met Bo. McCarty said that he won."
    columns = {"ID": "a", "Text": text, "Pronoun": "he", "Pronoun-offset": text.index(" he") + 1}
    columns |= {"A": "McCarty", "A-offset": 21, "A-coref": True, "B": "Bo", "B-offset": 17, "B-coref": False}
    (tmp_path / "gap.tsv").write_text("\t".join(columns) + "\n" + "\t".join(map(str, columns.values())))
    response = given_result("[John McCarty]1 met Bo. McCarty said that [he]1 won.", "en")
    assert edit_scores(list(gap.read(tmp_path / "gap.tsv", ENGLISH)), [response.reading], False)["right"] == 1


def linked(text, mentions, links):
    """A result as a model would give it, from (anaphor, antecedent, probability) over token spans."""
    document, count = tokenize(text, ENGLISH), len(mentions)
    table = Links(count, *zip(*links, strict=True))
    flags = np.zeros(count, dtype=bool)
    scored = Scored(document, "en", False, np.array(mentions), flags, np.ones(count), None, None, table, {})
    calibration = Calibration(weights={"path": 1.0}, min_probability=0.8)
    return decode(scored, table, paper_settings("best_first"), False, calibration)


@pytest.mark.parametrize(("doubt", "name", "antecedent"), [(0.99, "Ann", "Ann"), (0.6, "The nurse", "The nurse")])
def test_a_pronoun_falls_back_on_the_nearer_description_if_only_that_is_sure(doubt, name, antecedent):
    result = linked("Ann came. The nurse sat. She ate.", [(0, 1), (3, 5), (7, 8)], [(1, 0, doubt), (2, 1, 0.99)])
    for copy in (result, Result.from_json(result.to_json())):
        assert [(edit.text, edit.antecedent.text) for edit in copy.edits()] == [(name, antecedent)]
        assert copy.edits(min_probability=0) == result.edits()
    assert result.entities[0].name == "Ann"


def test_a_fallback_is_calibrated_but_counts_only_where_the_name_is_declined():
    key = parse_marked("Ann came. [The nurse]1 sat. [She]1 ate.", "en")
    result = linked(key.text, [(0, 1), (3, 5), (7, 8)], [(1, 0, 0.6), (2, 1, 0.99)])
    own = outcomes_of([(key, result)], every_chain=True)
    assert own.right.tolist() == own.is_second.tolist() == [False, True]
    assert [own.made(np.array([0.6, 0.9]), least).tolist() for least in (0.5, 0.8)] == [[True, False], [False, True]]


def outcomes(count, slope):
    random = np.random.default_rng(0)
    signs = np.zeros((count, len(SIGNS)))
    signs[:, 0], signs[:, 1] = 1, random.uniform(-2, 6, count)
    right = random.random(count) < sigmoid(slope * signs[:, 1])
    return Outcomes(signs, right, np.ones(count, dtype=bool), np.arange(count), np.zeros(count, bool), count)


def test_the_fit_is_calibrated_and_meets_the_target_on_other_documents():
    corpora = [outcomes(300, 0.8)] * 2 + [outcomes(3000, 0.8)]
    assert fit(corpora).weights["path"] == pytest.approx(0.8, abs=0.15)
    own, probability, made = cross_validate(corpora)[-1]
    assert probability.mean() == pytest.approx(own.right.mean(), abs=0.03)
    assert own.right[made].mean() >= 0.9 and made.mean() > 0.4


def test_easy_text_does_not_pay_for_hard_text():
    easy, hard = outcomes(3000, 0.8), outcomes(3000, 0.8)
    hard = hard.where(hard.signs[:, 1] < 3.2)
    calibration = fit([easy] * 5 + [hard])
    probability = hard.probabilities(calibration)
    assert probability[probability >= calibration.min_probability].mean() >= 0.9


def test_a_low_threshold_needs_several_corpora_that_each_pass():
    easy = outcomes(3000, 1.2)
    worse = easy._replace(right=easy.right & (easy.document % 12 > 0))
    assert fit([easy] * 8).min_probability == 0.7
    assert fit([easy]).min_probability == fit([easy] * 8 + [worse]).min_probability == 0.8


def contested(count, slope):
    own = outcomes(count, slope)
    own.signs[:, SIGNS.index("contested")] = 1
    return own


def test_contested_edits_are_held_to_the_target_in_text_made_of_them():
    def share_right(own, calibration):
        return own.right[own.probabilities(calibration) >= calibration.min_probability].mean()

    easy, hard = outcomes(3000, 1.2), contested(3000, 0.5)
    easy.signs[::3, SIGNS.index("contested")] = 1
    calibration = fit([easy] * 8 + [hard])
    assert share_right(hard, calibration) >= 0.88
    # Where they are no harder than others, they lose nothing.
    assert abs(fit([easy] * 8 + [contested(3000, 1.2)]).weights["contested"]) < 0.2


@pytest.mark.parametrize(
    ("text", "kind", "bo_is_linked", "is_contested"),
    [
        ("Ann met Bo so she and he ate", "person", False, True),
        ("Ann met Bo so she and he ate", "person", True, False),
        ("Ann met Bo so she and he ate", "place", False, False),
        ("Ann met Bo so it and he ate", "person", False, False),
    ],
)
def test_a_pronoun_is_contested_by_a_person_of_its_gender(text, kind, bo_is_linked, is_contested):
    spans, types = np.array([[0, 1], [2, 3], [4, 5], [6, 7]]), np.array([0, MENTION_TYPES.index(kind), 0, 0])
    links = Links(4, [2, 3], [0, 1], [0.99, 0.99 if bo_is_linked else 0.01])
    is_name = np.array([1, 1, 0, 0])
    scored = Scored(tokenize(text, ENGLISH), "en", False, spans, is_name, np.ones(4), None, types, links, {})
    calibration = Calibration(weights={"contested": -2.0}, min_probability=0)
    edit = decode(scored, links, paper_settings("best_first"), False, calibration).edits()[0]
    assert (edit.text, edit.probability) == ("Ann", 0.1192 if is_contested else 0.5)


def test_little_or_no_evidence_keeps_the_cautious_default():
    assert fit([outcomes(5, 5)]).min_probability == DEFAULT_CALIBRATION.min_probability
    assert {
        name: weight for name, weight in fit([outcomes(0, 1)]).weights.items() if weight
    } == DEFAULT_CALIBRATION.weights


def test_fine_tuning_on_a_few_edits_keeps_the_calibration():
    start = Calibration(weights={"path": 2.0}, min_probability=0.77)
    assert fit([outcomes(20, 0.8)], start) == start != fit([outcomes(200, 0.8)], start)


def test_scored_splits_are_not_scored_again(english, monkeypatch):
    corpus = load_corpora(compose(["data=carnatic"], TrainJob))[0]
    devs, expected = [score_split(english.model, corpus, "dev", False)], calibrate(english.model, [corpus])
    monkeypatch.delattr("coref_cnn.training.calibration.score_documents")
    assert calibrate(english.model, [corpus], devs=devs).calibration == expected.calibration


def test_training_calibrates_plots_and_reports(sample_run):
    folder, metrics = sample_run
    assert list(read_manifest(folder / "model").decoding.calibration.weights) == list(SIGNS)
    assert EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("edits/right_by_probability")
    assert metrics["test"]["edits"]["pronouns"] > 0 and "pronouns covered" in format_report(metrics)


def test_a_folder_without_a_calibration_has_the_default_until_it_is_given_one(tmp_path, capfd):
    folder = shutil.copytree(find_model("id"), tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    del manifest["decoding"]["calibration"]
    (folder / "model.json").write_text(json.dumps(manifest))
    assert Resolver(folder, "cpu").resolve("Sari menjual sepedanya.").evidence.calibration == DEFAULT_CALIBRATION
    with pytest.raises(CorefError, match="language 'id', not 'en'"):
        app(["calibrate", str(folder), "data=carnatic"], standalone_mode=False)
    app(["calibrate", str(folder), "data=sample"], standalone_mode=False)
    assert "sample dev" in capfd.readouterr().out
    assert Resolver(folder, "cpu").model.decoding.calibration not in (None, DEFAULT_CALIBRATION)


def test_a_rival_whose_title_has_the_other_gender_casts_no_doubt():
    def probability(rival):
        document = tokenize(f"{rival} Smith met Mrs. Jones. She smiled.", ENGLISH)
        links, spans = Links(3, [2, 2], [0, 1], [0.99, 0.995]), np.array([[0, 2], [3, 5], [6, 7]])
        scored = Scored(document, "en", False, spans, np.array([1, 1, 0]), np.ones(3), None, None, links, {})
        [edit] = decode(scored, links, paper_settings("best_first"), False).edits(min_probability=0)
        return edit.probability

    assert probability("Mr.") > probability("Dr.") + 0.2
    assert probability("Ms.") == probability("Dr.")
