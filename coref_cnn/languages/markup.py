"""Markdown and HTML in raw text: where its code is, and the text without its marks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from coref_cnn.common.arrays import Array, running_total
from coref_cnn.common.document import Document, Span, joined
from coref_cnn.languages.characters import LINE_BREAKS

_OTHER_BREAK = re.compile(f"[{LINE_BREAKS[1:]}]")
_SIGNS = ("`", "~~", "*", "_", "#", ">", "](", "    ", "\t")  # a text with none of these has no markup
_FENCED = re.compile(
    r"^[ \t>]*+(?:[-*+] |\d+\. )?(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+)(?P<info>.*)\n"
    r"(?P<body>(?s:.*?))(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)",
    re.MULTILINE,
)
_INDENTED = re.compile(r"(?:\A|\n ?\n|: ?\n)((?:(?: {4}|\t).*+(?:\n(?: ?\n)*+|\Z))++)")
_CODE_SIGN = re.compile(r" [+:=!-]?= |\w\((?!s\))|[{}]|\w=\S| --?[a-z]{1,20}\b|^\s*+(?:\$|>>>|import|def|return) ")
_HTML_BLOCK = re.compile(r"<(pre|script|style)\b[^<>]*+>(?s:.*?)(?:</\1>|\Z)")
# Neither ``an old quotation'' nor the apostrophe of it`s opens a code span.
_INLINE_CODE = re.compile(
    r"(?<![\w`])(`++)(?:(?!\n[ \t]*\n|(?<=[\w.,?!])''(?!\S))[\s\S]){1,1000}?(?<!`)\1(?!`)"
    r"|<(code|kbd|tt)>.{0,1000}?</\2>"
)
_EMPHASES = {  # a pattern for each mark, so that one may lie within another
    mark * size: re.compile(
        rf"([{mark}]{{{size}}})(?<![^\W_][{mark}]{{{size}}})(?<![{mark}]{{{size + 1}}})(?=[^\s{mark}])"
        rf"(?:(?!\n ?\n).){{1,500}}?(?<=[^\s{mark}])(\1)(?![{mark}])",
        re.DOTALL,
    )
    for mark, size in [("*", 1), ("*", 2), ("*", 3), ("_", 1), ("_", 2), ("~", 2)]
}
_LINK = re.compile(r"(!?\[)[^\[\]]{1,300}+(\]\([^\s()]{1,2000}+(?: \"[^\"\n]{0,300}\")?\))")
_STYLED = re.compile(r"(<(?P<name>b|i|u|a|em|strong|span|mark)(?: [^<>]{0,2000})?>).{0,500}?(</(?P=name)>)")
_LONE_MARK = re.compile(
    r"^[ \t]*+(?:>[> \t]*+|#{1,6}(?= ))|</?(?:p|div|br|li|[uo]l|h[1-6])\b[^<>]{0,2000}>", re.MULTILINE
)


class Markup(NamedTuple):
    """In characters."""

    code_blocks: Sequence[Span] = ()
    inline_code: Sequence[Span] = ()
    pairs: Sequence[tuple[Span, Span]] = ()  # the marks that open and close emphasis or a link
    marks: Sequence[Span] = ()  # those of headings, quoted replies and paragraphs

    @property
    def unread(self) -> list[Span]:
        """What is no part of the prose."""
        return [*self.code_blocks, *self.marks, *chain.from_iterable(self.pairs)]


_NO_MARKUP = Markup()


def find_markup(text: str | None) -> Markup:
    if text is None or not any(map(text.__contains__, _SIGNS)):
        return _NO_MARKUP
    text = _OTHER_BREAK.sub("\n", text.replace("\r\n", " \n")).replace("\ufeff", " ")  # each character keeps its place
    blocks = list(_code_blocks(text))
    text = _blanked(text, blocks)
    inline = [match.span() for match in _INLINE_CODE.finditer(text)] if "`" in text or "</" in text else []
    text = _blanked(text, inline)
    pairs = [(match.span(1), match.span(2)) for match in _LINK.finditer(text)] if "](" in text else []
    pairs += [(match.span(1), match.span(3)) for match in _STYLED.finditer(text)] if "</" in text else []
    text = _blanked(text, [closing for _, closing in pairs])
    emphases = [pattern for mark, pattern in _EMPHASES.items() if mark in text]
    pairs += [(match.span(1), match.span(2)) for pattern in emphases for match in pattern.finditer(text)]
    marks = [match.span() for match in _LONE_MARK.finditer(text)] if ">" in text or "# " in text else []
    return Markup(blocks, inline, pairs, marks)


def _code_blocks(text: str) -> Iterator[Span]:
    """Tildes may also part the scenes of a story, and prose may be indented, so there the lines must look like code."""
    for match in _FENCED.finditer(text) if "```" in text or "~~~" in text else ():
        if match["fence"][0] == "`" or match["info"].strip().isalnum() or _looks_like_code(match["body"]):
            yield match.span()
    if "    " in text or "\t" in text:
        yield from (match.span(1) for match in _INDENTED.finditer(text) if _looks_like_code(match[1]))
    yield from (match.span() for match in _HTML_BLOCK.finditer(text))


def _looks_like_code(block: str) -> bool:
    lines = list(filter(str.strip, block.split("\n")))
    return 3 * sum(bool(_CODE_SIGN.search(line)) for line in lines) >= len(lines) > 0


def _blanked(text: str, spans: Sequence[Span]) -> str:
    """With filler in the spans, so that nothing is found there."""
    parts, end = [], 0
    for start, stop in joined(spans):
        parts += [text[end:start], "\0" * (stop - start - 1), "\n" if text[stop - 1] == "\n" else "\0"]
        end = stop
    return "".join([*parts, text[end:]])


class Prose(NamedTuple):
    """A document without its markup and code blocks. The text and the offsets are still the original's."""

    document: Document
    kept: Array | None = None  # each token's place in the whole document; None if all are there
    pairs: Sequence[tuple[Span, Span]] = ()  # as `Markup.pairs`, in tokens of the whole document

    @classmethod
    def of(cls, document: Document) -> "Prose":
        markup, offsets = find_markup(document.text), document.offsets
        if offsets is None or not markup.unread:
            return cls(document)
        shown = np.ones(len(offsets), dtype=bool)
        for start, end in _tokens_inside(offsets, markup.unread):
            shown[start:end] = False
        kept = np.flatnonzero(shown)
        ends = np.unique(running_total(shown)[list(document.sentence_ends)])
        prose = replace(
            document,
            tokens=tuple(compress(document.tokens, shown)),
            sentence_ends=tuple(ends[ends > 0].tolist()),
            speakers=document.speakers and tuple(compress(document.speakers, shown)),
            offsets=offsets[kept],
        )
        marks = _tokens_inside(offsets, [mark for pair in markup.pairs for mark in pair])
        return cls(prose, kept, list(zip(marks[::2], marks[1::2], strict=True)))

    def in_whole(self, spans: Array) -> Array:
        """Token spans [spans, 2], moved to the whole document. One that holds a mark takes in its partner at its edge:
        `the **gateway**`, but `Ann` of `**Ann**`.
        """
        if self.kept is None:
            return spans
        opened_at = {closing[0]: (opening[0], closing[1]) for opening, closing in self.pairs if closing[0] < closing[1]}
        closed_at = {opening[1]: (opening[0], closing[1]) for opening, closing in self.pairs if opening[0] < opening[1]}
        moved = []
        for start, end in zip(self.kept[spans[:, 0]].tolist(), (self.kept[spans[:, 1] - 1] + 1).tolist(), strict=True):
            while end in opened_at and opened_at[end][0] >= start:
                end = opened_at[end][1]
            while start in closed_at and closed_at[start][1] <= end:
                start = closed_at[start][0]
            moved.append((start, end))
        return np.array(moved, dtype=np.int64).reshape(-1, 2)


def _tokens_inside(offsets: Array, spans: Sequence[Span]) -> list[Span]:
    starts, ends = np.array(spans, dtype=np.int64).reshape(-1, 2).T
    firsts, stops = offsets[:, 0].searchsorted(starts), offsets[:, 1].searchsorted(ends, "right")
    return list(zip(firsts.tolist(), stops.tolist(), strict=True))
