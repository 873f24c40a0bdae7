"""From arrays to a module's inputs, and the look-ups that read them."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from coref_cnn.common.arrays import Array, ranges
from coref_cnn.features.catalogue import FeatureSet, Items


def tensor(array: Array, like: Tensor | None = None) -> Tensor:
    """On the CPU, or on the device of `like`."""
    values = torch.from_numpy(np.ascontiguousarray(array))
    return values if like is None else values.to(like.device)


def moved(inputs: Any, device: torch.device) -> Any:
    """Inputs are made on the CPU. These are tensors, in any nesting of tuples, lists and dicts."""
    if device.type == "cpu":
        return inputs
    if isinstance(inputs, dict):
        return {name: moved(part, device) for name, part in inputs.items()}
    if isinstance(inputs, tuple | list):
        return getattr(inputs, "_make", type(inputs))(moved(part, device) for part in inputs)
    return inputs.to(device) if isinstance(inputs, Tensor) else inputs


class Columns(NamedTuple):
    """Named features."""

    names: tuple[str, ...]
    values: Tensor  # [..., features]

    @staticmethod
    def of(features: FeatureSet, items: Items) -> "Columns":
        return Columns(features.names, torch.from_numpy(features(items)))

    def column(self, name: str) -> Tensor:  # [...]
        return self.values[..., self.names.index(name)]


class Bags(NamedTuple):
    """Groups of a table's rows."""

    rows: Tensor  # of all the groups, end to end
    offsets: Tensor  # [groups]: where each starts in `rows`
    sizes: Tensor  # [groups, 1], at least 1

    @staticmethod
    def of(rows: Array, sizes: Array) -> "Bags":
        return Bags(
            tensor(rows), tensor(sizes.cumsum() - sizes), tensor(np.maximum(sizes[:, None], 1, dtype=np.float32))
        )

    @staticmethod
    def of_spans(start: Array, end: Array) -> "Bags":
        sizes = end - start
        return Bags.of(ranges(start, sizes)[1], sizes)

    def means(self, table: Tensor) -> Tensor:  # [rows, size] -> [groups, size]
        return sums(table, self.rows, self.offsets).div_(self.sizes)  # the kernel for means is far slower


def sums(table: Tensor, rows: Tensor, offsets: Tensor) -> Tensor:
    """Of groups of rows, as in `Bags`. A table that could have a gradient takes a slower kernel, even without one."""
    return torch.embedding_bag(table if torch.is_grad_enabled() else table.detach(), rows, offsets)[0]


def take(table: Tensor, rows: Tensor) -> Tensor:
    """table[rows], with a backward pass that is fast and repeatable."""
    if rows.ndim == 1:
        return table.index_select(0, rows)
    return table.index_select(0, rows.reshape(-1)).view(*rows.shape, *table.shape[1:])


def rounded_up(size: int, longest_step: int = 2**30) -> int:
    """One of few sizes, at most an eighth larger: the CPU kernels are compiled anew for every shape."""
    step = min(max(8, 1 << max(size.bit_length() - 4, 0)), longest_step)
    return max(-(-size // step), 1) * step


def pad_rows(rows: Tensor) -> Tensor:
    """With rows of zeros, to a size that is rounded up."""
    return F.pad(rows, (0, 0) * (rows.ndim - 1) + (0, rounded_up(len(rows)) - len(rows)))
