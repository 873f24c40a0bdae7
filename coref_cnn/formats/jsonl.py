"""JSON Lines, in the dialects of e2e-coref (`sentences`) and fastcoref (`tokens` or `text`), and those translated."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from coref_cnn.common.document import Document, Irregular, Source, Span
from coref_cnn.common.errors import CorefError, input_error
from coref_cnn.common.files import read_text, without_gz
from coref_cnn.formats import jsonl_irregular
from coref_cnn.formats.chains import with_character_clusters, with_probe
from coref_cnn.formats.jsonl_dialects import translate
from coref_cnn.languages import Language
from coref_cnn.languages.alignment import covering_tokens
from coref_cnn.languages.characters import unspaced
from coref_cnn.languages.sentences import find_sentence_ends
from coref_cnn.languages.tokenizer import tokenize


class _Record(msgspec.Struct):
    doc_key: str | int | None = None
    sentences: list[list[str]] | None = None
    tokens: list[str] | None = None
    text: str | None = None
    clusters: list[list[Span]] | None = None
    mentions: list[Span] | None = None  # those in no cluster are singletons
    speakers: list[Any] | None = None
    protect: list[Span] | None = None
    tags: list[Any] | None = None
    entity_types: list[tuple[int, int, list[str]]] = []
    heads: list[tuple[int, int, int]] = []
    probe: tuple[int, int, str] | None = None
    mention_source: str | None = None
    predicted_clusters: list[list[Span]] | None = None  # then `clusters` are the key's
    governors: list[int] | None = None
    irregular_mentions: list[jsonl_irregular.MentionRecord] = []
    empty_nodes: list[jsonl_irregular.NodeRecord] = []


KEYS = frozenset(_Record.__struct_fields__)
_DECODER = msgspec.json.Decoder(dict)


def read(path: Path, language: Language) -> Iterator[Document]:
    for index, (number, line) in enumerate(numbered_lines(path), 1):
        yield read_line(line, language, path, number, index)


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    return [
        (number, line.lstrip("\ufeff")) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()
    ]


def read_line(line: str, language: Language, path: Path, number: int, index: int) -> Document:
    """`number` is the line's, and `index` the record's, which names it if it has no `doc_key`."""
    with errors_at(path, number):
        return from_mapping(_DECODER.decode(line), language, f"{without_gz(path).stem}-{index}")


@contextmanager
def errors_at(path: Path, number: int) -> Iterator[None]:
    """Name the file and line in any error about a record."""
    try:
        yield
    except (CorefError, msgspec.ValidationError) as error:
        raise input_error(path, number, str(error)) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise input_error(path, number, f"expected one JSON object on each line: {error}") from None


def from_mapping(record: dict[str, Any], language: Language, default_key: str = "document") -> Document:
    try:
        record = translate(record)
        if record.get("sentences") is None and record.get("tokens") is None:  # beside raw text, tags are the user's own
            record = record | {"tags": None}
        return _from_record(msgspec.convert(record, _Record), language, default_key)
    except msgspec.ValidationError as error:
        raise CorefError(str(error)) from None


def _from_record(record: _Record, language: Language, default_key: str) -> Document:
    key = default_key if record.doc_key is None else str(record.doc_key)
    if record.sentences is not None:
        document = Document.from_sentences(key, record.sentences)
    elif record.tokens is not None:
        ends = find_sentence_ends([token or " " for token in record.tokens], language)
        document = Document(key, tuple(record.tokens), ends, source=Source("jsonl-tokens", (), ()))
    elif record.text is not None:
        document = tokenize(record.text, language, key)
    else:
        raise CorefError("a document needs 'sentences', 'tokens' or 'text'")
    if "" in document.tokens:
        raise CorefError(f"token {document.tokens.index('')} is empty")
    text = document.text
    if text is not None and record.speakers:
        raise CorefError("'speakers' needs 'sentences' or 'tokens' to refer to")
    document = replace(
        document,
        speakers=_per_token(record.speakers, "speakers", document) or document.speakers,
        tags=None if text is not None else _per_token(record.tags, "tags", document),
        governors=None if text is not None else _governors(record.governors, document),
        mention_source=record.mention_source,
        named=record.doc_key is not None,
        protected=_protected(record.protect, document) if record.protect else (),
    )
    if record.predicted_clusters is not None:
        return _with_prediction(document, record)
    if record.clusters is None and record.mentions is None:
        return document
    return _annotated(document, record)


def _protected(spans: list[Span], document: Document) -> tuple[Span, ...]:
    """As characters. They are written as mentions are: characters of raw text, or else inclusive token spans."""
    text, offsets = document.layout()
    last, unit = (len(offsets) - 1, "tokens") if document.text is None else (len(text), "characters")
    if outside := [span for span in spans if not 0 <= span[0] <= span[1] <= last]:
        raise CorefError(f"'protect': the span {list(outside[0])} is reversed or outside the document's {unit}")
    if document.text is None:
        return tuple((int(offsets[start, 0]), int(offsets[end, 1])) for start, end in spans)
    return tuple((start, end) for start, end in spans if start < end)


def _with_prediction(document: Document, record: _Record) -> Document:
    """e2e-coref adds `predicted_clusters` to its input, whose `clusters` are gold, or an empty placeholder."""
    gold = record.clusters or []
    if document.text is not None:  # the tokens must fit both sides' spans
        document = _annotated(document, _Record(clusters=gold + (record.predicted_clusters or [])))
    key = _annotated(document, _Record(clusters=gold)).clusters if gold else None
    predicted = _annotated(replace(document, dropped={}), _Record(clusters=record.predicted_clusters))
    return replace(predicted, key_clusters=key)


def _annotated(document: Document, record: _Record) -> Document:
    text = document.text

    def half_open(start: int, end: int) -> Span:
        size, unit = (len(document.tokens), "tokens") if text is None else (len(text), "characters")
        stop = end + (text is None)
        if not 0 <= start < stop <= size:
            raise CorefError(f"the span [{start}, {end}] is reversed, empty or outside the document's {size} {unit}")
        if text is not None and not unspaced(text[start:stop]):
            raise CorefError(f"the span [{start}, {end}] holds only white space")
        return start, stop

    clusters = [[half_open(*span) for span in cluster] for cluster in record.clusters or ()]
    known = {span for cluster in clusters for span in cluster}
    singletons = {half_open(*span) for span in record.mentions or ()} - known
    known |= singletons
    nodes = jsonl_irregular.read_nodes(record.empty_nodes, document) if record.empty_nodes else {}
    whole = jsonl_irregular.add_mentions(clusters, record.irregular_mentions, list(nodes), half_open)
    whole += [[span] for span in sorted(singletons)]
    types = {span: tuple(kinds) for *edges, kinds in record.entity_types if (span := half_open(*edges)) in known}
    if record.probe:
        if text is None or record.probe[:2] not in known:
            raise CorefError("'probe' must be a mention of a record with 'text'")
        return with_probe(document, clusters, record.probe[:2], record.probe[2])
    if text is not None:
        return with_character_clusters(document, whole, types)
    if outside := [head for head in record.heads if not head[0] <= head[2] <= head[1]]:
        raise CorefError(f"the head in {list(outside[0])} lies outside its span")
    heads = {half_open(start, end): head for start, end, head in record.heads}
    return replace(document, entity_types=types, heads=heads, empty_nodes=nodes).with_clusters(whole)


def _governors(values: list[int] | None, document: Document) -> tuple[int, ...] | None:
    if not values:
        return None
    if len(values) != len(document.tokens):
        raise CorefError(f"{len(values)} dependency heads for {len(document.tokens)} tokens")
    for start, end in document.sentence_spans:
        if outside := [head for head in values[start:end] if head != -1 and not start <= head < end]:
            raise CorefError(f"the dependency head {outside[0]} lies outside its sentence")
    return tuple(values)


def _per_token(values: list[Any] | None, name: str, document: Document) -> tuple[str, ...] | None:
    """Values come one for each token (flat, or nested like the sentences) or one for each sentence."""
    if not values:
        return None
    flat = [item for value in values for item in (value if isinstance(value, list) else [value])]
    if len(flat) != len(document.tokens):
        if len(flat) != len(document.sentence_ends) or document.source or isinstance(values[0], list):
            raise CorefError(f"{len(flat)} {name} for {len(document.tokens)} tokens")
        flat = [
            value for value, (start, end) in zip(flat, document.sentence_spans, strict=True) for _ in range(start, end)
        ]
    column = tuple("" if value in (None, "-", "_") else str(value) for value in flat)
    return column if any(column) else None


def to_record(document: Document) -> dict[str, Any]:
    """Raw text is written with character spans, and given tokens with inclusive token spans."""
    record: dict[str, Any] = {"doc_key": document.key}
    flat = document.source is not None and document.source.format == "jsonl-tokens"
    if document.text is not None:
        record["text"] = document.text
    else:
        name = "tokens" if flat else "sentences"
        for key, column in ((name, document.tokens), ("speakers", document.speakers), ("tags", document.tags)):
            if column is not None:
                record[key] = list(column) if flat else [list(column[a:b]) for a, b in document.sentence_spans]
    if document.clusters is not None:
        clusters, mentions = document.clusters, document.mentions
        if document.irregular_clusters:
            whole = sorted(document.irregular_clusters, key=lambda own: all(isinstance(m, Irregular) for m in own))
            plain = (tuple(span for span in cluster if not isinstance(span, Irregular)) for cluster in whole)
            clusters = tuple(filter(None, plain))
            mentions = [span for cluster in clusters for span in cluster]
            record |= jsonl_irregular.to_fields(document, whole, partial(written_spans, document))
        written = dict(zip(mentions, written_spans(document, mentions), strict=True))
        record["clusters"] = [list(map(written.__getitem__, cluster)) for cluster in clusters]
        if document.key_clusters is not None:
            record["predicted_clusters"] = record["clusters"]
            record["clusters"] = [written_spans(document, cluster) for cluster in document.key_clusters]
        if document.entity_types and (
            types := [[*written[span], list(kinds)] for span in mentions if (kinds := document.entity_types.get(span))]
        ):
            record["entity_types"] = types
        if document.probe:
            record["probe"] = [*written[document.probe.pronoun], document.probe.kind]
        if document.heads or document.governors:
            record["heads"] = [
                [*written[span], head] for span in mentions if (head := document.head_of(span)) is not None
            ]
    if document.protected and document.text is not None:
        record["protect"] = list(map(list, document.protected))
    elif document.protected:
        record["protect"] = written_spans(document, covering_tokens(document.layout()[1], document.protected))
    if document.mention_source:
        record["mention_source"] = document.mention_source
    return record


def written_spans(document: Document, spans: Sequence[Sequence[int]]) -> list[list[int]]:
    if document.offsets is None:
        return [[start, end - 1] for start, end in spans]
    offset = document.offsets.item
    return [[offset(start, 0), offset(end - 1, 1)] for start, end in spans]


def read_spans(document: Document, written: Sequence[Span], field: str) -> list[Span]:
    """The tokens of spans that `written_spans` gave."""
    if document.offsets is None:
        spans = [(start, end + 1) for start, end in written]
    else:
        spans = covering_tokens(document.offsets, written)
    if not all(0 <= start < end <= len(document.tokens) for start, end in spans):
        raise CorefError(f"a span in {field!r} lies outside the document")
    return spans


def to_line(record: dict[str, Any]) -> str:
    return on_one_line(json.dumps(record, ensure_ascii=False, check_circular=False)) + "\n"


def on_one_line(line: str) -> str:
    """Unicode's own line separators are escaped, for readers that split on them."""
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def write(document: Document, number: int) -> str:
    return to_line(to_record(document))
