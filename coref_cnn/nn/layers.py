"""Small layers that the networks share."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn

from coref_cnn.nn.tensors import Columns, sums, take


class Dropout(nn.Module):
    """Dropout that spends one random byte on a unit. Drawing a whole number for each dominates training on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.cut = min(round(rate * 256), 255)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.cut:
            return values
        noise = torch.empty(-(-values.numel() // 8), dtype=torch.int64, device=values.device).random_(-(2**63), None)
        kept = noise.view(torch.uint8)[: values.numel()].view(values.shape) >= self.cut
        return values * kept.view(torch.uint8).to(values.dtype).mul_(256 / (256 - self.cut))


def he_linear(inputs: int, outputs: int) -> nn.Linear:
    """He initialisation, without which the signal dies in a deep tower."""
    layer = nn.Linear(inputs, outputs)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    nn.init.zeros_(layer.bias)
    return layer


def tower(sizes: Sequence[int]) -> nn.Sequential:
    """Fully connected layers with ReLU, from sizes[0] to sizes[-1]."""
    return nn.Sequential(*(part for pair in pairwise(sizes) for part in (he_linear(*pair), nn.ReLU(inplace=True))))


class Categories(nn.Module):
    """The sum of one learned vector for each feature. They lie in one table, each feature's after the last's."""

    offsets: Tensor

    def __init__(self, sizes: Mapping[str, int], dimension: int, scale: float = 0.1) -> None:
        super().__init__()
        self.names = tuple(sizes)
        self.register_buffer("offsets", first_rows(sizes), persistent=False)
        self.weight = nn.Parameter(torch.randn(sum(sizes.values()), dimension) * scale)

    def forward(self, features: Columns) -> Tensor:  # [items, features] -> [items, dimension]
        if features.names != self.names:
            raise ValueError(f"expected the features {self.names}, not {features.names}")
        if len(self.names) == 1:
            return take(self.weight, features.values.view(-1))
        rows = (features.values + self.offsets).view(-1)
        return sums(self.weight, rows, torch.arange(0, len(rows), len(self.names), device=rows.device))


def first_rows(sizes: Mapping[str, int]) -> Tensor:
    """Where each feature's rows start in a table that they share."""
    return torch.tensor([0, *accumulate(sizes.values())][:-1])
