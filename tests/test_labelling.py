"""The notation in which only pronouns are labelled, on the guidelines' own example."""

import json
import re

import pytest
from helpers import ROOT, python

SCRIPT = ROOT / "labelling/label_pronouns.py"
SHOWN, ANSWER = re.search(
    r"    ## 7\n(.*?)\n\n    7:([^\n]*)",
    (ROOT / "labelling/GUIDELINES-en.md").read_text().replace('\n    "', '\n"'),
    re.S,
).groups()
TEXT = re.sub(r"#\d+|\[|\][A-Z]", "", SHOWN.strip())
FOUND = ["Ruth Okafor", "Larkfield Bank", "the manager of Larkfield Bank", "the bank", "Mr Singh"]


@pytest.fixture
def texts(tmp_path):
    chains = [[re.search(words, TEXT).span()] for words in FOUND]
    record = {"source": "en-news", "key": "0", "span": [0, len(TEXT)], "text": TEXT, "chains": chains}
    (tmp_path / "texts.jsonl").write_text(json.dumps(record))
    return tmp_path / "texts.jsonl"


def check(texts, answer):
    texts.with_name("answers").write_text(f"1: {answer}\n")
    return python(SCRIPT, "check", texts, texts.with_name("answers"), texts.with_name("labels"))


def test_the_example_is_shown_as_in_the_guidelines(texts):
    assert python(SCRIPT, "show", texts).stdout == f"## 1\n{SHOWN.strip()}\n"


def test_the_answer_gives_its_chains_and_no_text(texts):
    assert check(texts, ANSWER).returncode == 0
    labels = json.loads(texts.with_name("labels").read_text())
    assert "text" not in labels
    assert [[TEXT[start:end] for start, end in chain] for chain in labels["clusters"]] == [
        ["Ruth Okafor", "her", "You"],
        ["the manager of Larkfield Bank", "he", "Mr Singh"],
        ["Larkfield Bank", "the bank"],
        ["an old mill", "it"],
        ["They", "they"],
    ]


@pytest.mark.parametrize(
    ("answer", "message"),
    [("A 1 2 3 4 5 6", "not decided: 7"), (f"{ANSWER} 2", "2 is unknown, or is used twice"), ("<a barn>", "not in")],
)
def test_a_faulty_answer_is_named_and_nothing_is_written(texts, answer, message):
    done = check(texts, answer)
    assert done.returncode == 1 and message in done.stdout
    assert not texts.with_name("labels").exists()
