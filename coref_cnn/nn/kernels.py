"""The fast models' large products, in the forms that a CPU resolves fastest with. The weights stay as they are."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.nn.int8 import LIMIT, Int8Weights, as_bytes

_LEAST_WORK = 2**23  # multiplications; a smaller product does not repay compiling a kernel for its shape
_SPREADS = 6  # standard deviations that a normalised channel can reach before it is clipped


@cache
def _is_wide_amd() -> bool:
    """Whether it is an AMD processor with AVX-512: no other has SSE4a."""
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_f") and capabilities.get("sse4a")) and torch.backends.mkldnn.is_available()


def _is_plain(inputs: Tensor) -> bool:
    in_float32 = inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return in_float32 and inputs.is_cpu and not torch.is_grad_enabled()


class WideLinear(nn.Linear):
    """Still in float32, but by oneDNN: torch's default, MKL, uses half the vector width of an AMD processor."""

    def forward(self, inputs: Tensor) -> Tensor:  # [..., inputs] -> [..., outputs]
        if inputs.numel() * self.out_features < _LEAST_WORK or not _is_plain(inputs):
            return F.linear(inputs, self.weight, self.bias)
        rows, parts = inputs.flatten(0, -2), []
        while len(rows) * self.weight.numel() >= _LEAST_WORK:
            size = 1 << (len(rows).bit_length() - 1)  # few shapes, and so few kernels
            parts.append(torch.ops.mkldnn._linear_pointwise(rows[:size], self.weight, self.bias, "none", [], ""))
            rows = rows[size:]
        return torch.cat([*parts, F.linear(rows, self.weight, self.bias)]).view(*inputs.shape[:-1], -1)


def widen(network: nn.Module) -> None:
    """Make its plain linear layers wide, where the processor gains from it."""
    for module in network.modules():
        if type(module) is nn.Linear and _is_wide_amd():
            module.__class__ = WideLinear


class Int8Convolution:
    """Layer norm, a dilated convolution of width 3 and GELU, with the products in 8-bit integers.

    The norm bounds each channel, so one fixed scale serves every token.
    """

    @torch.no_grad()
    def __init__(self, norm: nn.LayerNorm, convolution: nn.Conv2d) -> None:
        step = (norm.weight.abs() * _SPREADS + norm.bias.abs()).clamp(min=1e-8) / LIMIT  # [channels]
        self.gain, self.shift, self.epsilon = norm.weight / step, norm.bias / step, norm.eps
        self.reach = convolution.dilation[1]
        taps = convolution.weight[:, :, 0].transpose(1, 2) * step  # [outputs, 3, channels]
        self.weights = Int8Weights(taps.flatten(1), convolution.bias)

    def __call__(self, states: Tensor, is_token: Tensor) -> Tensor:  # [slots, channels]
        (slots, channels), reach = states.shape, self.reach
        steps = torch.layer_norm(states, (channels,), self.gain, self.shift, self.epsilon)
        padded = torch.zeros(slots + 2 * reach, channels, dtype=torch.int8)
        padded[reach:-reach] = steps.mul_(is_token).round_().clamp_(-LIMIT, LIMIT)
        taps = padded.as_strided((slots, 3, channels), (channels, reach * channels, 1)).contiguous()
        return self.weights.times(as_bytes(taps.view(slots, -1)), torch.float32, gelu=True)
