"""The README, the pages under docs/ and the model cards, as the tests of their examples read them."""

from functools import cache
from typing import NamedTuple

from helpers import ROOT
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

PAGES = ["README.md", *sorted(file.relative_to(ROOT).as_posix() for file in (ROOT / "docs").rglob("*.md"))]


class Block(NamedTuple):
    page: str
    line: int  # of the opening fence
    language: str
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"


class Row(NamedTuple):
    page: str
    line: int
    cells: list[str]  # as a reader sees them
    code: list[list[str]]  # the code spans of each cell

    def __str__(self):
        return f"{self.page}:{self.line}"


@cache
def _nodes(page):
    tokens = MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text("utf-8"))
    return list(SyntaxTreeNode(tokens).walk())


def _shown(node):
    parts = (part for part in node.walk() if part.type in ("text", "code_inline", "softbreak"))
    return "".join(part.content if part.type != "softbreak" else " " for part in parts)


def _code(node):
    return [part.content for part in node.walk() if part.type == "code_inline"]


def blocks(*pages):
    """Fenced and indented ones; by default, those of the README and docs/."""
    return [
        Block(page, node.map[0] + 1, node.info.strip(), node.content)
        for page in pages or PAGES
        for node in _nodes(page)
        if node.type in ("fence", "code_block")
    ]


def block(page, start):
    found = [one for one in blocks(page) if one.code.startswith(start)]
    assert len(found) == 1, f"{page} has {len(found)} blocks that start with {start!r}"
    return found[0]


def table(page, *header):
    """The rows below this header."""
    for node in _nodes(page):
        rows = [row for row in node.walk() if row.type == "tr"] if node.type == "table" else []
        if rows and tuple(map(_shown, rows[0].children)) == header:
            return [
                Row(page, row.map[0] + 1, list(map(_shown, row.children)), list(map(_code, row.children)))
                for row in rows[1:]
            ]
    raise AssertionError(f"{page} has no table with the header {header}")


def code_spans(page):
    return [span for node in _nodes(page) if node.type == "inline" for span in _code(node)]


def prose(page):
    """Without markup, on one line."""
    return " ".join(_shown(node) for node in _nodes(page) if node.type == "inline")


def stated(page, words):
    """An example in running text, which a test has to repeat."""
    assert words in prose(page), f"{page} no longer says {words!r}"
    return words
