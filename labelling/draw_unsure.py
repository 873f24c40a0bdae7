#!/usr/bin/env python3
"""Draw English passages in whose pronouns the shipped models are least sure: draw_unsure.py FOLDER FILES

Each of so many files, FOLDER/N.jsonl, is for `label_pronouns.py`. The fast model reads all the text, and the large
one chooses among its doubts. A record has the large model's chains without their pronouns.
"""

import json
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from coref_cnn.common.document import Document
from coref_cnn.corpora import NAMED
from coref_cnn.corpora.texts import TEXTS
from coref_cnn.distilling.passages import HeldOut
from coref_cnn.languages import ENGLISH
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.resolving.resolver import Resolver
from coref_cnn.resolving.result import Result

SHARES = {"en-wiki-short": 20, "en-wiki": 15, "en-novels": 12, "en-meetings": 6, "en-tales": 4, "en-news": 3}  # a file
PASSAGE_TOKENS = 190
READ_FOR_ONE = 2  # passages that the large model reads for each that is kept
LEAST_SHARE = 0.03  # a candidate with so much of a pronoun's odds is shown, even if it is in no chain
THIRD_PERSON = {word for word, kind in ENGLISH.pronouns.items() if kind.person == 3}

Record = dict[str, Any]


def passages(source: str, held_out: HeldOut) -> Iterator[Record]:
    for key, text in TEXTS[source]():
        document = tokenize(text, ENGLISH)
        offsets = document.layout()[1]
        for start, end in document.passages(PASSAGE_TOKENS):
            tokens = document.tokens[start:end]
            if sum(token.lower() in THIRD_PERSON for token in tokens) >= 3 and not held_out.overlaps(tokens):
                span = int(offsets[start, 0]), int(offsets[end - 1, 1])
                yield {"source": source, "key": key, "span": span, "text": text[slice(*span)]}


def _is_word_of(words: Any, document: Document, span: Sequence[int]) -> bool:
    return span[1] - span[0] == 1 and document.tokens[span[0]].lower() in words


def read(result: Result) -> tuple[float, list[list[list[int]]]]:
    """The doubt for each token, and the chains to show.

    A pronoun with no name or description before it shows only where the passage was cut, so it counts against it.
    """
    document, spans, links = result.document, result.details.spans.tolist(), result.details.table
    chain = {span: index for index, cluster in enumerate(document.clusters or ()) for span in cluster}
    entity = np.array([chain.get(tuple(span), -1 - row) for row, span in enumerate(spans)], dtype=np.int64)
    is_pronoun = np.array([_is_word_of(ENGLISH.pronouns, document, span) for span in spans], dtype=bool)
    third = np.flatnonzero([_is_word_of(THIRD_PERSON, document, span) for span in spans])
    share = links.odds(1e6).share
    own = np.bincount(links.anaphor, share * (entity[links.anaphor] == entity[links.antecedent]), len(spans))
    is_named = np.isin(entity[third], entity[~is_pronoun])
    doubt = np.sqrt(1 - own[third[is_named]].clip(0.5, 1)).sum() - 0.1 * (~is_named).sum()
    shown = entity >= 0
    shown[links.antecedent[np.isin(links.anaphor, third) & (share > LEAST_SHARE)]] = True
    offsets = document.layout()[1].tolist()
    chains: dict[int, list[list[int]]] = {}
    for row in np.flatnonzero(shown & ~is_pronoun):
        chains.setdefault(entity[row], []).append([offsets[spans[row][0]][0], offsets[spans[row][1] - 1][1]])
    return doubt / (len(document.tokens) + PASSAGE_TOKENS), list(chains.values())


def most_doubted(records: Sequence[Record], model: Resolver, count: int) -> list[Record]:
    readings = map(read, model.resolve_many((record["text"] for record in records), check_language=False))
    ranked = sorted(zip(readings, records, strict=True), key=lambda pair: -pair[0][0])
    return [record | {"chains": chains} for (_, chains), record in ranked[:count]]


def main(folder: str, files: str) -> None:
    labelled = (NAMED[name]() for name in ("gum", "gap", "litbank", "excerpts"))
    held_out = HeldOut(document for splits in labelled for part in splits.values() for document in part)
    fast, large, count = Resolver("en"), Resolver("en-large"), int(files)
    pools = {}
    for source, share in SHARES.items():
        pools[source] = most_doubted(list(passages(source, held_out)), fast, READ_FOR_ONE * share * count)
        random.Random(0).shuffle(pools[source])
        print(source, len(pools[source]), flush=True)
    for index in range(count):
        records = [one for name, pool in pools.items() for one in most_doubted(pool[index::count], large, SHARES[name])]
        Path(folder, f"{index}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


if __name__ == "__main__":
    main(*sys.argv[1:])
