"""The examples whose output the manual states, run against the shipped fast models."""

import re

from helpers import ROOT


def first_python_block(page):
    return re.search(r"```python\n(.+?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_readme_prints_what_its_comments_say(capsys):
    example = first_python_block("README.md")
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.+\)  # (.+)", example)


def test_the_assertions_on_entities_hold():
    example = first_python_block("docs/entities.md")
    assert "assert " in example
    exec(example, {})
