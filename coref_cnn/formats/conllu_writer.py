"""Writing CorefUD's CoNLL-U."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from urllib.parse import quote

from coref_cnn.document import Document, Source, Span
from coref_cnn.errors import CorefError
from coref_cnn.formats.brackets import write_brackets
from coref_cnn.formats.conllu import COMMENT, DEFAULT_FIELDS

_COREFERENCE_FIELDS = ("Entity=", "Bridge=", "SplitAnte=", "Split=")  # the last three name the old entity ids


def write(document: Document, number: int) -> str:
    """`number` is the document's place in the file, which keeps its entity and sentence ids unique there."""
    source = document.source
    if source is None or source.format != "conllu":
        source = _plain_lines(_without_crossed_breaks(document), number)
    return _with_entities(document, source, number)


def _without_crossed_breaks(document: Document) -> Document:
    """CorefUD allows no mention across sentences, so the sentences that one spans are written as one."""
    ends = document.sentence_ends
    crossed = {end for a, b in document.mentions for end in ends[bisect_right(ends, a) : bisect_left(ends, b)]}
    return replace(document, sentence_ends=tuple(end for end in ends if end not in crossed))


def _plain_lines(document: Document, number: int) -> Source:
    lines: list[str] = []
    token_lines = []
    for sentence, (start, end) in enumerate(document.sentence_spans, 1):
        lines.append(f"# sent_id = d{number}.s{sentence}")
        if document.speakers and document.speakers[start]:
            lines.append(f"# speaker = {' '.join(document.speakers[start].split())}")
        lines.append(f"# text = {' '.join(document.tokens[start:end])}")
        for index in range(start, end):
            token = document.tokens[index]
            if any(character in token for character in "\t\r\n"):
                raise CorefError(f"document {document.key!r}: CoNLL-U cannot hold the token {token!r}")
            tag = "_".join(document.tags[index].split()) if document.tags else ""
            head = "_" if document.governors is None else str(max(document.governors[index] - start + 1, 0))
            token_lines.append(len(lines))
            lines.append("\t".join([str(index - start + 1), token, "_", tag or "_", "_", "_", head, "_", "_", "_"]))
        lines.append("")
    return Source("conllu", lines, token_lines)


def _with_entities(document: Document, source: Source, number: int) -> str:
    def fields(span: Span) -> str:
        kinds = "+".join(quote(kind, safe="").replace("-", "%2D") for kind in document.entity_types.get(span, ()))
        if (head := document.head_of(span)) is None:
            return f"-{kinds}" if kinds else ""
        nodes = source.lines[source.token_lines[span[0]] : source.token_lines[head] + 1]  # empty nodes count too
        position = sum(line[:1].isdigit() and "-" not in line.partition("\t")[0] for line in nodes)
        return f"-{kinds}-{position}"

    brackets = write_brackets(document, lambda index: f"d{number}.e{index + 1}", fields)
    by_line = {source.token_lines[token]: "".join(parts) for token, parts in brackets.items()}
    lines = [f"# newdoc id = {' '.join(document.key.split())}"]
    if document.clusters is not None:
        lines.append(f"# global.Entity = {DEFAULT_FIELDS}")
    if document.mention_source:
        lines.append(f"# mentions = {document.mention_source}")
    for index, line in enumerate(source.lines):
        if not line.strip():
            if lines[-1][:1].isdigit():
                lines.append("")
        elif line[0] == "#":
            if not (comment := COMMENT.match(line)) or comment[1] in ("speaker", "text"):
                lines.append(line)
        else:
            columns, _, misc = line.rstrip().rpartition("\t")
            items = [item for item in misc.split("|") if item != "_" and not item.startswith(_COREFERENCE_FIELDS)]
            if index in by_line:
                items.insert(0, f"Entity={by_line[index]}")
            lines.append(f"{columns}\t{'|'.join(items) or '_'}")
    return "\n".join(lines).rstrip("\n") + "\n\n"
