"""A shard: some texts in one file, with what a teacher says of their mentions and tokens."""

import random
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from coref_cnn.common.arrays import Array, running_total
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.training.examples import STATE_SCALE, Example, Labels

VERSION = 1  # of the layout below; it is part of each file's name
_COLUMNS = [field.name for field in fields(Labels)]


class Lesson(NamedTuple):
    """What a teacher says of one text. In `labels`, `is_anaphor` is the share of `target` and `rival` together."""

    document: Document
    labels: Labels
    rival: Array  # for each mention, the entity that comes second as its target
    rival_share: Array  # of `is_anaphor`


class _Text(msgspec.Struct, array_like=True):
    text: str
    tokens: tuple[str, ...]
    sentence_ends: tuple[int, ...]
    speakers: tuple[str, ...] | None


def pack(lessons: Sequence[Lesson], states: Array, convention: str = "") -> bytes:
    """`states` is [tokens, channels], for all the texts."""
    documents = [lesson.document for lesson in lessons]
    texts = [_Text(one.layout()[0], one.tokens, one.sentence_ends, one.speakers) for one in documents]
    return save(
        {name: np.concatenate([getattr(lesson.labels, name) for lesson in lessons]) for name in _COLUMNS}
        | {
            "rival": np.concatenate([lesson.rival for lesson in lessons]),
            "rival_share": np.concatenate([lesson.rival_share for lesson in lessons]),
            "mentions": np.array([len(lesson.rival) for lesson in lessons]),
            "texts": np.frombuffer(msgspec.msgpack.encode(texts), np.uint8),
            "offsets": np.concatenate([one.layout()[1] for one in documents]).astype(np.int32),
            "states": (states * STATE_SCALE).round().clip(-127, 127).astype(np.int8),
        },
        {"convention": convention} if convention else None,
    )


class Shard:
    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            with safe_open(file, "np") as arrays:
                self.tokens, self.channels = arrays.get_slice("states").get_shape()
                self.convention = (arrays.metadata() or {}).get("convention", "")  # none is the student's default
        except SafetensorError:
            raise CorefError(f"{file} is damaged; delete it to have its texts labelled again") from None

    def _read(self, *names: str) -> list[Array]:
        with safe_open(self.file, "np") as arrays:
            return [arrays.get_tensor(name) for name in names]

    def states(self) -> Array:  # int8 [tokens, channels]
        return self._read("states")[0]

    def lessons(self) -> list[Lesson]:
        packed, offsets, mentions, *columns = self._read(
            "texts", "offsets", "mentions", "rival", "rival_share", *_COLUMNS
        )
        texts = msgspec.msgpack.decode(packed.tobytes(), type=list[_Text])
        places = np.split(offsets.astype(np.int64), np.cumsum([len(text.tokens) for text in texts])[:-1])
        parts = (np.split(column, mentions.cumsum()[:-1]) for column in columns)
        return [
            Lesson(Document("", offsets=place, **msgspec.structs.asdict(text)), Labels(*labels), rival, share)
            for text, place, rival, share, *labels in zip(texts, places, *parts, strict=True)
        ]

    def examples(self, rng: random.Random) -> list[Example]:
        """Where the teacher wavers between two entities, each is the target as often as it says."""
        lessons, states, chance = self.lessons(), self.states(), np.random.default_rng(rng.getrandbits(32))
        edges = running_total(np.array([len(lesson.document.tokens) for lesson in lessons]))
        return [
            Example(document, replace(labels, target=target), states[start:stop], convention=self.convention)
            for (document, labels, rival, share), start, stop in zip(lessons, edges, edges[1:], strict=False)
            for target in [np.where(chance.random(len(share)) < share, rival, labels.target)]
        ]
