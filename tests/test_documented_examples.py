"""The manual's Python, records and messages, read from its pages and run against the shipped models."""

import ast
import inspect
import json
import re
from collections import defaultdict

import pytest
from commands import SHELLS, Command, succeed
from helpers import ROOT, texts_of
from manual import block, blocks

from coref_cnn.formats import jsonl
from coref_cnn.languages import ENGLISH

TABLE_RECORD = block("docs/tables.md", '{"id"')
IRREGULAR_RECORD = block("docs/formats.md", '{"sentences"')
PROTECTED_RECORD = block("docs/text.md", '{"text"')
TURNS = block("docs/text.md", "Dr. Iyer:")
WARNING = block("docs/text.md", "warning:")
NOT_RUN_HERE = {
    block("docs/architecture.md", "flowchart"): "a diagram",
    **{
        block("docs/extending.md", start): "part of the package's source; test_extending.py runs it there"
        for start in ("@PAIR_CATEGORIES", '"""A GRU', "defaults:")
    },
}
PYTHON = [one for one in blocks() if one.language == "python" and one not in NOT_RUN_HERE]


def test_every_block_is_run_or_has_a_reason():
    """test_documented_commands.py takes every shell block, and fails on a command that it cannot place."""
    known = {*PYTHON, TABLE_RECORD, IRREGULAR_RECORD, PROTECTED_RECORD, TURNS, WARNING, *NOT_RUN_HERE}
    others = [str(one) for one in blocks() if one not in known and one.language not in SHELLS]
    assert not others, f"give each of these blocks a test, or a reason in NOT_RUN_HERE: {others}"


@pytest.mark.parametrize("example", PYTHON, ids=str)
def test_python(example, tmp_path, monkeypatch):
    """A comment after `print(...)` is what it prints. A traceback points into the page."""
    monkeypatch.chdir(tmp_path)
    source = "\n" * example.line + example.code
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and isinstance(node.test, ast.Compare):
            node.msg = node.msg or node.test.left  # so that a failure shows the value
    printed = defaultdict(list)

    def record(*values):
        printed[inspect.currentframe().f_back.f_lineno].append(" ".join(map(str, values)))

    exec(compile(tree, ROOT / example.page, "exec"), {"__name__": "__main__", "print": record})
    for number, line in enumerate(source.splitlines(), 1):
        if stated := re.search(r"print\(.+\)  # (.+)", line):
            assert printed[number] == [stated[1]], f"{example.page}:{number}: {line.strip()}"


def test_the_record_of_a_table_row(tmp_path):
    stated = json.loads(TABLE_RECORD.code.replace(", ...}", "}"))
    (tmp_path / "berita.csv").write_text(f"id,isi\n{stated['id']},{stated['isi']}\n")
    command = Command(("coref-cnn", "resolve", "--model", "id", str(tmp_path / "berita.csv"), "--column", "isi"))
    record = json.loads(succeed(command, TABLE_RECORD).stdout)
    assert list(record.items())[: len(stated)] == list(stated.items()), str(TABLE_RECORD)


def test_the_record_with_zero_and_discontinuous_mentions():
    stated = json.loads(IRREGULAR_RECORD.code)
    document = jsonl.from_mapping(stated, ENGLISH)
    assert [len(cluster) for cluster in document.whole_clusters] == [2], str(IRREGULAR_RECORD)
    stated["irregular_mentions"][1]["empty_head"] = 0  # a zero mention is its own head
    written = json.loads(jsonl.write(document, 1))
    assert {key: written[key] for key in stated} == stated, str(IRREGULAR_RECORD)


def test_the_record_with_a_protected_span(english):
    record = json.loads(PROTECTED_RECORD.code)
    assert texts_of(english.resolve(record["text"]).clusters) == [["Mira", "her", "She"]], str(PROTECTED_RECORD)
    assert texts_of(english.resolve(record).clusters) == [["Mira", "She"]], str(PROTECTED_RECORD)


def test_each_turn_joins_its_label_and_its_i(english):
    clusters = texts_of(english.resolve(TURNS.code).clusters)
    assert clusters == [["Dr. Iyer", "I"], ["dev_arjun", "i"], ["Speaker 2", "I"]], str(TURNS)


def test_the_warning_about_another_language():
    text = "Sari menjual sepedanya kepada seorang teman. Ia tidak punya uang."
    done = succeed(Command(("coref-cnn", "resolve", "--model", "en", "--text", text)), WARNING)
    assert done.stderr == WARNING.code, str(WARNING)
    assert json.loads(done.stdout)["text"] == text
