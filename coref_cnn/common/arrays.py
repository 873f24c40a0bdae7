"""Small array operations that several steps share."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def ranges(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Every value of each range(start, start + length), as (index of the range, value)."""
    owner = np.arange(len(lengths)).repeat(lengths)
    return owner, np.arange(len(owner)) + (starts - lengths.cumsum() + lengths)[owner]


def running_total(values: Array) -> Array:
    """Prefix sums with a leading zero, so that total[end] - total[start] sums a span."""
    total = np.zeros(len(values) + 1, dtype=np.uint64 if values.dtype == np.uint64 else np.int64)
    values.cumsum(out=total[1:])
    return total


def number(items: Iterable[Hashable]) -> Array:
    """Give equal items equal numbers, counting from 0 in order of appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(item, len(seen)) for item in items], dtype=np.int64)


def previous_equal(keys: Array) -> Array:
    """For each position, the nearest earlier one with the same key, or -1."""
    order = keys.argsort(kind="stable")
    ordered, previous = keys[order], np.full(len(keys), -1)
    previous[order[1:]] = np.where(ordered[1:] == ordered[:-1], order[:-1], -1)
    return previous


def by_key(keys: Array) -> tuple[Array, Array, Array]:
    """The positions in order of their keys, how many have each key, and each position's place among the keys."""
    order = keys.argsort(kind="stable")
    ordered, place = keys[order], np.zeros(len(keys), dtype=np.int64)
    place[order[1:]] = (ordered[1:] != ordered[:-1]).cumsum()
    return order, np.bincount(place), place


def components(size: int, left: Array, right: Array) -> Array:
    """Label each node of a graph with the smallest node that it is connected to."""
    label = np.arange(size)
    while np.count_nonzero((ours := label[left]) != (theirs := label[right])):
        np.minimum.at(label, np.maximum(ours, theirs), np.minimum(ours, theirs))
        while np.count_nonzero((root := label[label]) != label):
            label = root
    return label


def groups(labels: Array) -> list[list[int]]:
    """The positions of each label, in order of first appearance."""
    members: dict[int, list[int]] = {}
    for position, label in enumerate(labels.tolist()):
        members.setdefault(label, []).append(position)
    return list(members.values())


def sigmoid(logits: Array) -> Array:
    """In float64, where confident scores stay distinct."""
    return 1 / (1 + np.exp(-np.maximum(logits.astype(np.float64), -500)))
