import csv

import numpy as np
import pytest
from helpers import candidates, document, mentions_of

from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.features.buckets import BUCKETS
from coref_cnn.features.candidates import MentionPairs
from coref_cnn.features.forms import Kind
from coref_cnn.features.pair_categories import PAIR_CATEGORIES
from coref_cnn.features.pair_numbers import PAIR_NUMBERS
from coref_cnn.features.sieve import RULES, sure_links
from coref_cnn.features.token_features import TOKEN_CATEGORIES, Tokens
from coref_cnn.features.words import Words
from coref_cnn.formats import read_documents
from coref_cnn.formats.idnews import read_phrases
from coref_cnn.languages import get_language
from coref_cnn.training.examples import Labels, pieces
from coref_cnn.training.sampling import sample_pairs


def listed(pairs):
    return sorted(zip(*(side.tolist() for side in pairs.flat), strict=True))


def paper_features(mentions, anaphor, antecedent):
    """By name, with the distances as the whole numbers that were scaled."""
    features = compose(["model=proposed"], TrainJob).model.feature_set("pair")
    values = features(MentionPairs(mentions, anaphor, antecedent))
    is_distance = [name.endswith("_distance") for name in features.names]
    return features.names, np.where(is_distance, np.expm1(2 * values).round(), values)


def test_pair_features_against_the_authors_table(corpus):
    """docs/experiments.md explains each kind of difference."""
    path = corpus("idnews/data/testing/data.xml")
    index = {id: row for row, id in enumerate(p.attributes["id"] for p in read_phrases(path) if "id" in p.attributes)}
    rows = list(csv.DictReader(corpus("idnews/data/testing/mention_pairs.csv").read_text().splitlines()))
    anaphor, antecedent = (np.array([index[row[column]] for row in rows]) for column in ("m2_id", "m1_id"))
    mentions = mentions_of(read_documents(path), "id")
    assert listed(candidates(mentions)) == sorted(zip(anaphor.tolist(), antecedent.tolist(), strict=True))
    names, ours = paper_features(mentions, anaphor, antecedent)
    theirs = np.array([[int(row[name.replace("next_after_comma", "appositive")]) for name in names] for row in rows])
    assert (ours > theirs).sum(axis=0).tolist() == [3, 3, 28, 0, 0, 0, 0, 0, 0]
    assert (ours < theirs).sum(axis=0).tolist() == [3, 3, 0, 0, 0, 0, 0, 0, 0]


def test_the_four_mention_features_and_nine_pair_features():
    mentions = mentions_of(
        [parse_marked("[Bank Indonesia], [bank sentral], menolak. [Kami] percaya [BI].", "id")], "id"
    )
    own = compose(["model=proposed"], TrainJob).model.feature_set("mention")
    assert own(mentions).tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 1], [0, 1, 0]]
    assert paper_features(mentions, np.array([1, 3]), np.array([0, 0]))[1].tolist() == [
        [0, 0, 0, 0, 1, 1, 0, 1, 1],
        [0, 0, 0, 1, 0, 0, 1, 8, 3],
    ]


@pytest.mark.parametrize(
    ("text", "theirs", "ours"),
    [
        ("[Ann], [my aunt]", True, True),
        ("[the cook], [my aunt]", True, False),
        ("[Ann], who met [Bob]", True, False),
        ("[Ann] left, and [Bob] came", False, False),
        ("[Ann], [Eve], [Bob]", False, False),
    ],
)
def test_the_two_appositive_features(text, theirs, ours):
    mentions = mentions_of([parse_marked(text, "en")])
    pair = MentionPairs(mentions, np.array([len(mentions) - 1]), np.array([0]))
    assert PAIR_NUMBERS.select(["is_next_after_comma", "is_appositive"])(pair).tolist() == [[theirs, ours]]


NAME, PRONOUN = 1, 2  # broad kinds


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("match_at_distance", "[Ann] and [Ann]", (NAME * 4 + 3) * BUCKETS + 1),
        ("mention_distance", "[Ann] told [Bob] that [she] left", PRONOUN * BUCKETS + 2),
        ("sentence_distance", "[Ann] left. It rained. [She] ran.", PRONOUN * BUCKETS + 2),
        ("word_distance", "[Ann] met and liked [Bob]", 3),
        ("string_match", "[the red box] and [the box]", 0b1010),
        ("nesting", "[Ann] saw [Bob]", 0),
        ("nesting", "[Ann] [herself]", 1),
        ("nesting", "[the aunt of [Bob]]", 2),
        ("nesting", "[[her] aunt]", 3),
        ("word_overlap", "[the red box] and [the box]", 3 * 4 + 2),
        ("acronym", "[Chennai Music Circle] is [CMC]", 1),
        ("acronym", "[Chennai Music Circle] is [CNN]", 0),
        ("agreement", "[Ann] said [she] left", (Kind.FEMININE * len(Kind) + Kind.NAME) * 3),
        ("quotation", '[Ann] said "[I] left"', (PRONOUN * 3 + NAME) * 5 + 1),
        ("quotation", '"[I] hurt [myself]"', (PRONOUN * 3 + PRONOUN) * 5 + 4),
    ],
)
def test_the_category_of_the_last_mention_and_the_first(name, text, expected):
    table = PAIR_CATEGORIES.select([name])(candidates(mentions_of([parse_marked(text, "en")])).as_table())
    assert table[-1, -1, 0] == expected


def test_token_categories_stay_within_their_document():
    text, features = parse_marked('red box "red box"', "en"), TOKEN_CATEGORIES.select(TOKEN_CATEGORIES.features)
    values = features(Tokens(Words([text] * 3, get_language("en")), slice(6, 12)))
    assert dict(zip(features.names, values.T.tolist(), strict=True)) == {
        "earlier_repeat": [0, 0, 0, 1, 1, 1],
        "later_repeat": [1, 1, 1, 0, 0, 0],
        "repeats_with_next": [2, 2, 0, 1, 1, 0],
        "repeats_with_previous": [0, 2, 2, 0, 1, 1],
        "sentence_edge": [1, 0, 0, 0, 0, 2],
        "quoted": [0, 0, 1, 1, 1, 1],
    }


def test_candidates_are_a_window_and_namesakes_within_one_document():
    text = parse_marked("[Ana Lim] saw [a cat], [a dog], [a bird] and [Lim].", "en")
    expected = [(1, 0), (2, 1), (3, 2), (4, 0), (4, 3)]
    assert listed(candidates(mentions_of([text, text]), 1, 2)) == expected + [(a + 5, b + 5) for a, b in expected]


@pytest.mark.parametrize(
    ("method", "expected"), [("soon", [(4, 0), (4, 1), (4, 2), (4, 3)]), ("suherik", [(2, 1), (3, 1), (3, 2), (4, 0)])]
)
def test_training_pairs(method, expected):
    annotated = document([[(0, 1), (4, 5)], [(1, 2)], [(2, 3)], [(3, 4)], [(5, 6)]])
    assert listed(sample_pairs(candidates(mentions_of([annotated])), Labels.of(annotated), method)) == expected


@pytest.mark.parametrize(
    ("first", "second", "rules"),
    [
        ("Snehapriya", "rAga snE-hapriya", ["spelling"]),
        ("Snehapriya", "snēhapriyā", ["spelling"]),
        ("Thyagaraja", "tyAgarAja", ["spelling"]),
        ("Dr. Rao", "Rao", ["exact"]),
        ("Meera Raghavan", "Meera", ["partial"]),
        ("the Chennai Music Circle", "CMC", ["abbreviation"]),
        ("raga kalyani", "raga purvikalyani", []),
        ("Kalyani", "Purvikalyani", []),
        ("Meera Raghavan", "Arun Raghavan", []),
        ("the song", "the song", []),
        ("He", "He", []),
    ],
)
def test_sieve_rules(first, second, rules):
    found = sure_links(mentions_of([parse_marked(f"We like [{first}] and also [{second}] .", "en")]), RULES)
    assert [rule for rule, links in found.items() if links.size] == rules


def test_a_long_document_is_learned_in_bounded_parts():
    parts = list(pieces(document([[(token, token + 1) for token in range(5000)]], size=5000), max_mentions=400))
    assert max(len(part.mentions) for part in parts) <= 400
    assert sum(len(part.mentions) for part in parts) == 5000
