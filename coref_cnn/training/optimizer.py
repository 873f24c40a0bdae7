"""AdamW, and optionally Muon for the hidden matrices."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from coref_cnn.config.settings import Training
from coref_cnn.nn.parts import ParameterGroup
from coref_cnn.nn.precision import has_bfloat16

_LEAST_SIDE = 32  # a narrower layer reads features or gives logits


def hidden_matrices(modules: nn.Module, among: Sequence[Tensor]) -> list[Tensor]:
    layers = (layer.weight for layer in modules.modules() if isinstance(layer, nn.Linear | nn.Conv2d))
    allowed = set(among)
    return [weights for weights in layers if weights in allowed and min(weights.shape[:2]) >= _LEAST_SIDE]


def _flat(weights: Tensor) -> Tensor:
    """A row for each output. The convolutions are stored channels last, so this is a view of their weights."""
    return weights.movedim(1, -1).flatten(1)


class _InFloat32(TorchFunctionMode):
    """Muon always casts to bfloat16, whose products are many times slower on hardware that lacks them."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (Tensor.clone if func is Tensor.bfloat16 else func)(*args, **kwargs or {})


class Optimizer:
    """`matrices` are taken out of the first group, and keep its rate."""

    def __init__(self, groups: Sequence[ParameterGroup], matrices: Sequence[Tensor], settings: Training) -> None:
        apart, decay = set(matrices), settings.weight_decay
        self.weights = [weights for group in groups for weights in group.weights]
        listed = [{"params": [own for own in group.weights if own not in apart]} for group in groups]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(listed, betas=(0.9, 0.99), weight_decay=decay, fused=True)
        ]
        self.rates = [group.learning_rate for group in groups]
        self.views = {weights: _flat(weights.detach()) for weights in matrices}
        if matrices:
            assert all(weights.data_ptr() == view.data_ptr() for weights, view in self.views.items())
            self.parts.append(torch.optim.Muon(self.views.values(), weight_decay=decay, adjust_lr_fn="match_rms_adamw"))
            self.rates.append(self.rates[0])

    def zero_grad(self) -> None:
        for weights in self.weights:
            weights.grad = None

    def step(self, share: float) -> None:
        """At this share of each group's rate."""
        for group, rate in zip((group for part in self.parts for group in part.param_groups), self.rates, strict=True):
            group["lr"] = rate * share
        for weights, view in self.views.items():
            view.grad = None if weights.grad is None else _flat(weights.grad)
        with _InFloat32() if self.views and not has_bfloat16(self.weights[0].device.type) else nullcontext():
            for part in self.parts:
                part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: Sequence[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
