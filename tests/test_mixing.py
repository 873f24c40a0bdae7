"""Several corpora in one run: weights, conventions, partial annotation and mention types."""

import json
import random
from collections import Counter

import numpy as np
import pytest
from helpers import SMALL_DILATED, evaluate_sample, texts_of, train_sample

import coref_cnn
from coref_cnn.common.errors import CorefError
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import IN_EACH_LANGUAGE, NAMED, load_corpus
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.distilling.passages import HeldOut
from coref_cnn.features.candidates import Pairs
from coref_cnn.features.mention_types import broad_type
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.words import Words
from coref_cnn.formats import write_documents
from coref_cnn.languages import ENGLISH, INDONESIAN
from coref_cnn.training.batches import drawn
from coref_cnn.training.coverage import Known
from coref_cnn.training.examples import Example, Labels
from coref_cnn.training.restyling import restyle

#          0   1    2   3    4   5    6  7     8 9   10    11 12
MARKED = "[Ann]1 sold [the farm]2 to [Bo]3 in Leeds . [She]1 liked it ."


def known(coverage, marked=MARKED):
    document = parse_marked(marked, "en")
    labels = Labels.of(document)
    return Known([Example(document, labels, coverage=coverage)], Words([document], ENGLISH), labels)


@pytest.mark.parametrize(
    ("coverage", "spans", "links"),
    [
        ("all", ["Ann", "farm", "Leeds", "it"], "Leeds-Ann She-Ann She-Leeds it-Ann it-Leeds it-She"),
        ("chains", ["Ann", "farm", "it"], "Leeds-Ann She-Ann She-Leeds it-Ann it-Leeds it-She"),
        ("entities", ["Ann", "farm"], "Leeds-Ann She-Ann She-Leeds it-Ann it-She"),
        ("some", [], "She-Ann"),
    ],
)
def test_what_is_unmarked_gives_no_loss(coverage, spans, links):
    masks = known(coverage)
    tokens, start = np.array(masks.words.tokens), np.array([0, 3, 7, 11])
    assert tokens[start[masks.spans(masks.marked.at(start, start + 1))]].tolist() == spans
    assert tokens[~masks.boundaries()].tolist() == {"all": [], "chains": ["Leeds"]}.get(coverage, tokens.tolist())
    start = np.array([0, 7, 9, 11])
    every = Pairs(Mentions(masks.words, start, start + 1), np.arange(4), np.where(np.tri(4, k=-1), np.arange(4), -1))
    kept = masks.pairs(every, masks.marked.at(start, start + 1)).flat
    assert " ".join(f"{tokens[start[a]]}-{tokens[start[b]]}" for a, b in zip(*kept, strict=True)) == links


def test_a_loose_name_takes_the_detectors_edges_but_not_a_groups():
    masks = known("some", "Dr. [Ann]1 met Al and [Bo]2. [She]1 left.")
    moved = masks.with_found_edges(np.array([0, 1, 3, 5]), np.array([2, 2, 6, 6]), np.array([2.0, 1, 3, 1]))
    assert (moved.start.tolist(), moved.end.tolist(), moved.entity.tolist()) == ([0, 5, 7], [2, 6, 8], [0, 1, 0])


@pytest.mark.parametrize("weight", [0.25, 1, 1.5])
def test_a_weight_is_how_often_each_text_is_seen(weight):
    examples = [[Example(index, None, weight=weight)] for index in range(100)]
    epochs = [drawn(examples, epoch) for epoch in range(1, 5)]
    assert all(abs(len(epoch) - 100 * weight) <= 2 for epoch in epochs)
    assert Counter(texts[0].document for epoch in epochs for texts in epoch) == dict.fromkeys(range(100), 4 * weight)


def test_restyled_text_keeps_its_mentions_and_types():
    document = parse_marked('[İpek]p1 menjual [sepeda[nya]p1]x1. "[Saya]p1 rindu [benda itu]x1," kata[nya]p1.', "id")

    def marks(text):
        return [
            [("".join(text.tokens[a:b]).lower()[-3:], text.entity_types[a, b]) for a, b in c] for c in text.clusters
        ]

    versions = [restyle(document, INDONESIAN, random.Random(seed), may_add_names=True) for seed in range(8)]
    assert all(marks(version) == marks(document) and "“" in version.text for version in versions)
    assert {version.text.islower() for version in versions} == {True, False}
    assert any(version.clusters[0][0][0] > 0 for version in versions)  # after a dateline


def test_each_corpus_types_map_to_four():
    kinds = [["person"], ["ORGANIZATION"], ["FACILITY", "LOCATION"], ["abstract"], ["OTHER"], ["PERSON", "NUM"], []]
    assert list(map(broad_type, kinds)) == [0, 1, 2, 3, -1, -1, -1]


def test_a_model_follows_the_convention_that_it_is_told(tmp_path):
    """Two corpora have the same kind of text, and only one links the predicate."""
    names = [f"{a}{b}{c}" for a in "BDKLMRST" for b in "aeiou" for c in ("na", "ri")]
    for file, predicate, part in (("plain", "a nurse", names[::2]), ("wide", "[a nurse]p1", names[1::2])):
        marked = [f"[{name}]p1 is {predicate} in [Leeds]l1. [She]p1 sings." for name in part]
        write_documents([parse_marked(text, "en", text) for text in marked], tmp_path / f"{file}.jsonl")
    data = ["data=files", "data.language=en", f"data.train={tmp_path / 'wide.jsonl'}", "data.convention=wide"]
    mix = ["+data@mix.plain=files", f"mix.plain.train={tmp_path / 'plain.jsonl'}", "mix.plain.convention=guidelines"]
    training = [f"training.{item}" for item in ("epochs=8", "batch_tokens=40", "type_weight=1", "average=0")]
    small = [*SMALL_DILATED, "model.dilations=[1]", "model.dropout=0", "mentions=predicted", "select_by=pronouns"]
    metrics = train_sample(tmp_path / "run", *data, *mix, "mix.plain.weight=1.5", *training, *small)

    assert metrics["dev"]["conll"]["f1"] == metrics["mix"]["plain"]["conll"]["f1"] == 100
    assert evaluate_sample(tmp_path / "run", tmp_path / "again", *data, "split=dev")["conll"]["f1"] == 100
    result = coref_cnn.load(tmp_path / "run", "cpu").resolve("Nora is a nurse in Leeds. She sings.", singletons=True)
    assert texts_of(result.clusters) == [["Nora", "She"], ["Leeds"]]
    assert [kinds for _, _, kinds in result.to_dict()["entity_types"]] == [["person"], ["place"], ["person"]]
    recorded = json.loads((tmp_path / "run/model/model.json").read_text())["training_data"]
    assert [(row["documents"], row["weight"], row["convention"]) for row in recorded] == [
        (34, 1, "wide"),
        (34, 1.5, "guidelines"),
    ]


def test_a_mix_of_languages_or_only_partial_annotation_is_refused(tmp_path):
    with pytest.raises(CorefError, match="language"):
        train_sample(tmp_path, "+data@mix.other=carnatic")
    with pytest.raises(CorefError, match="annotated in part"):
        train_sample(tmp_path, "data.coverage=some", "mentions=predicted")


@pytest.mark.parametrize("language", ["id", "en"])
def test_the_written_text_holds_no_everyday_case(language):
    written, cases = (IN_EACH_LANGUAGE[name](language) for name in ("written", "everyday"))
    assert {split: len(documents) for split, documents in cases.items()} == {"dev": 80, "test": 240}

    def runs(documents):
        return {
            part[at : at + 10] for document in documents for part in [document.tokens] for at in range(len(part) - 9)
        }

    assert not runs(written["train"]) & runs(cases["dev"] + cases["test"])
    assert all(set(document.entity_types) == set(document.mentions) for document in written["train"])


def test_hard_excerpts_share_no_passage_with_those_that_are_scored(corpus):
    for name in ("en-wiki", "en-wiki-short", "en-news", "en-tales", "en-meetings", "gap"):
        corpus(name)
    hard = NAMED["hard_excerpts"]()
    assert {split: len(documents) for split, documents in hard.items()} == {"train": 4500, "dev": 239}
    scored = HeldOut([*NAMED["excerpts"]()["dev"], *NAMED["gap"]()["test"]])
    assert not [document.key for document in hard["train"] if scored.overlaps(document.tokens)]


def test_published_counts_of_the_further_corpora(corpus):
    for name in ("gap", "indocoref", "indosum"):
        corpus(name)
    sizes = {name: NAMED[name]() for name in ("gap", "indocoref", "indosum")}
    assert {name: list(map(len, splits.values())) for name, splits in sizes.items()} == {
        "gap": [2000, 454],
        "indocoref": [159],
        "indosum": [1560, 80],
    }
    first_labelled = sizes["indosum"]["dev"] + sizes["indosum"]["train"][:920]
    assert sum(len(document.mentions) for document in first_labelled) == 42562
    assert not any(" ," in document.text for document in first_labelled)


@pytest.mark.parametrize(
    "run", ["en_large_start", "en_large_middle init=en-large", "en_large init=en-large", "en_start", "en init=en"]
)
def test_english_models_learn_no_text_that_is_for_non_commercial_use(corpus, run):
    corpus("gum")
    splits = load_corpus(compose(f"experiment={run}".split(), TrainJob).mix["gum"], "en").splits
    genres = {document.key.split("_")[1] for document in splits["train"]}
    assert len(genres) == 10 and not genres & {"essay", "fiction", "letter", "podcast", "whow"}
