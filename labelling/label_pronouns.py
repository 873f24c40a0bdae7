#!/usr/bin/env python3
"""Label only the pronouns of passages whose other mentions a model has found. GUIDELINES-en.md has the notation.

label_pronouns.py show TEXTS.jsonl                       the texts, with chains lettered and pronouns numbered
label_pronouns.py check TEXTS.jsonl ANSWERS.txt [OUT]    mistakes in the answers; OUT gets the labels, without the text
"""

import json
import re
import sys
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from label import Span, pronouns

LETTERS = [first + second for first in ["", *ascii_uppercase] for second in ascii_uppercase]
ITEM = re.compile(r"<[^>]+>|[^\s<]+")

Record = dict[str, Any]


def own_pronouns(record: Record) -> list[Span]:
    """Without the capitals of "the US" and "World War I"."""
    text = record["text"]
    return [
        (start, end)
        for start, end in pronouns(text, "en")
        if text[start:end] not in ("US", "IT") and not text.endswith("War I", 0, end)
    ]


def show(number: int, record: Record) -> str:
    marks = [(end, 0, 0, f"#{index}") for index, (_, end) in enumerate(own_pronouns(record), 1)]
    for letter, chain in zip(LETTERS, record["chains"], strict=False):
        marks += [mark for start, end in chain for mark in [(start, 2, -end, "["), (end, 1, -start, f"]{letter}")]]
    text = record["text"]
    for place, *_, mark in sorted(marks, reverse=True):
        text = text[:place] + mark + text[place:]
    return f"## {number}\n" + re.sub(r"\n+", "\n", text)


def find(phrase: str, text: str, before: int) -> Span:
    """Its last place before that offset, or else its first."""
    pattern = ".+?".join(map(re.escape, re.sub(r"#\d+|\[|\][A-Z]*", "", phrase).split(" ~ ")))
    found = [match.span(1) for match in re.finditer(rf"(?<!\w)(?=({pattern})(?!\w))", text)]
    if not found:
        raise ValueError(f"<{phrase}> is not in the text")
    return max((span for span in found if span[0] < before), default=found[0])


def read_answer(answer: str, record: Record) -> list[list[Span]]:
    numbered = {str(number): span for number, span in enumerate(own_pronouns(record), 1)}
    lettered = {letter: [(a, b) for a, b in chain] for letter, chain in zip(LETTERS, record["chains"], strict=False)}
    owner = {span: letter for letter, chain in lettered.items() for span in chain}
    quoted: dict[Span, str] = {}
    for group in answer.split("|"):
        items = ITEM.findall(group)
        first = min((numbered[item][0] for item in items if item in numbered), default=len(record["text"]))
        for item in items:
            if item.startswith("<"):
                quoted[find(item[1:-1], record["text"], first)] = group
            elif item in lettered:
                owner |= dict.fromkeys(lettered.pop(item), group)
            elif item in numbered:
                owner[numbered.pop(item)] = item if "-" in items else group
            elif item != "-":
                raise ValueError(f"{item} is unknown, or is used twice")
    if numbered:
        raise ValueError(f"not decided: {' '.join(numbered)}")
    chains: dict[str, list[Span]] = {}
    for span, name in sorted((owner | quoted).items()):
        chains.setdefault(name, []).append(span)
    return [chain for chain in chains.values() if len(chain) > 1]


def main(verb: str, texts: str, answers: str = "", out: str = "") -> int:
    records = [json.loads(line) for line in Path(texts).read_text("utf-8").splitlines()]
    if verb == "show":
        print("\n".join(show(number, record) for number, record in enumerate(records, 1)))
        return 0
    given = dict(re.findall(r"(?m)^(\d+):(.*)$", Path(answers).read_text("utf-8-sig")))
    labels, mistakes = [], 0
    for number, record in enumerate(records, 1):
        try:
            if (answer := given.get(str(number), "").strip()) != "skip":
                place = {name: record[name] for name in ("source", "key", "span")}
                labels.append(place | {"split": "train", "clusters": read_answer(answer, record)})
        except ValueError as error:
            mistakes += 1
            print(f"{number}: {error}")
    if out and not mistakes:
        Path(out).write_text("".join(json.dumps(label, separators=(",", ":")) + "\n" for label in labels))
    print(f"{len(labels)} passages, {mistakes} mistakes")
    return int(mistakes > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
