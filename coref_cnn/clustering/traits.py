"""What a clusterer may know about the mentions themselves, beside their links."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coref_cnn.common.arrays import Array


class Trait(NamedTuple):
    """Of one mention. Positions and keys are comparable within a document. Zero is "unknown" throughout."""

    kind: int  # a `Kind`
    is_person: bool
    start: int
    end: int
    sentence: int
    speaker: int
    quotation: int
    text: int  # keys of all its words, its head, and the first and last word of its core
    head: int
    first: int
    last: int
    unreal: float  # the probability that it is no mention
    lone: float  # and that it is a singleton


_RECORD = np.dtype({"names": Trait._fields, "formats": "i1 ? i4 i4 i4 i4 i4 u8 u8 u8 u8 f4 f4".split()})


@dataclass(frozen=True)
class Traits:
    records: Array  # one `Trait` for each mention
    convention: str = ""  # the way of annotating that the links follow

    @classmethod
    def of(cls, n_mentions: int, convention: str = "", **columns: Array | float) -> "Traits":
        records = np.zeros(n_mentions, _RECORD)
        for name, column in columns.items():
            records[name] = column
        return cls(records, convention)

    def between(self, first: int, stop: int) -> "Traits":
        return Traits(self.records[first:stop], self.convention)

    @staticmethod
    def concatenate(parts: Sequence["Traits"]) -> "Traits":
        """Of documents under one convention."""
        return Traits(np.concatenate([part.records for part in parts]), parts[0].convention)
