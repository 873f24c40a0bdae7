"""A frozen encoder's matrix products in 8-bit integers, which some CPUs run twice as fast as in bfloat16.

A transformer has a few channels of far greater values than the rest, which would leave the others no bits. So inputs
are centred, evened out, and mixed in blocks by a Hadamard matrix; the weights undo all three. Each token then gets its
own scale, so that its result does not depend on the rest of the batch.
"""

from collections.abc import Callable
from functools import cache, reduce

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LIMIT = 126  # not 127: bfloat16 may round a value up by one
_EVENING = 0.3  # 0 leaves each channel's spread in the inputs, and 1 moves all of it into the weights
_BLOCK = 32
_ZERO = 128  # as an unsigned byte; oneDNN has no fast kernel for signed inputs
_HADAMARD = reduce(torch.kron, [torch.tensor([[1, 1], [1, -1]], dtype=torch.bfloat16)] * (_BLOCK.bit_length() - 1))


@cache
def has_int8() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_vnni") and capabilities.get("avx512_bf16"))


def _mixed(rows: Tensor) -> Tensor:
    return (rows.view(-1, _BLOCK) @ _HADAMARD.to(rows.dtype)).view(rows.shape)


def as_bytes(integers: Tensor) -> Tensor:
    """From int8, in place, to what `Int8Weights` multiplies."""
    return integers.view(torch.uint8).add_(_ZERO)


def in_steps(weight: Tensor) -> tuple[Tensor, Tensor]:
    """As int8 [outputs, inputs], and what 1 stands for in each row [outputs]."""
    scale = weight.abs().amax(dim=1).clamp(min=1e-8) / LIMIT
    return (weight / scale[:, None]).round_().to(torch.int8), scale


class Int8Weights:
    """A matrix [outputs, inputs] with a scale for each output, laid out for oneDNN."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.bias = None if bias is None else bias.detach()
        integers, self.scale = in_steps(weight)
        self.zeros = torch.zeros(len(weight), dtype=torch.int64)
        self.packed = torch.ops.onednn.qlinear_prepack(integers, None)

    def times(self, rows: Tensor, dtype: torch.dtype, gelu: bool = False) -> Tensor:  # -> [tokens, outputs]
        """The scales, the bias and GELU are applied as the products are written."""
        after, variant = ("gelu", "none") if gelu else ("none", "")
        return torch.ops.onednn.qlinear_pointwise.default(
            rows, 1.0, _ZERO, self.packed, self.scale, self.zeros, self.bias, 1.0, 0, dtype, after, [], variant
        )


class Rounding:
    """From one place's activations to integers. Queries, keys and values share it, and its last result."""

    def __init__(self, sample: Tensor) -> None:  # [tokens, channels]
        centre = sample.float().median(dim=0).values
        spread = (sample - centre).square().mean(dim=0).sqrt()
        spread = spread.clamp(min=max(float(spread.mean()), 1e-3))  # a short sample leaves some channels unused
        self.shrink = spread.pow(-_EVENING).bfloat16()
        self.shift = _mixed(-centre * self.shrink).bfloat16()
        blocks = _HADAMARD * self.shrink.view(-1, 1, _BLOCK)  # a grouped convolution takes all three steps in one pass
        self.kernel = blocks.view(-1, _BLOCK, 1, 1).to(memory_format=torch.channels_last)
        self.last: tuple[Tensor, Tensor, Tensor] | None = None

    def __call__(self, inputs: Tensor, reused: bool) -> tuple[Tensor, Tensor]:
        """Bytes [tokens, channels], and what 1 stands for in each row [tokens, 1]."""
        if (last := self.last) and last[0] is inputs:
            self.last = last if reused else None
            return last[1:]
        image = inputs.reshape(1, 1, -1, len(self.shift)).permute(0, 3, 1, 2)
        rows = F.conv2d(image, self.kernel, self.shift, groups=len(self.shift) // _BLOCK)[0, :, 0].T
        # Positive floats sort as their bits do, and the greatest integer is found ten times as fast.
        greatest = rows.abs().view(torch.int16).amax(dim=1, keepdim=True).view(torch.bfloat16)
        step = greatest.clamp_(min=1e-6).div_(LIMIT)
        integers = as_bytes(rows.div_(step).round_().to(torch.int8))
        self.last = (inputs, integers, step) if reused else None
        return integers, step


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, rounding: Rounding, reused: bool) -> None:
        """`reused` if a later layer takes the same inputs."""
        super().__init__()
        self.rounding, self.reused = rounding, reused
        weight = _mixed(layer.weight.float() / (rounding.shrink.float() * _BLOCK))
        bias = -(weight @ rounding.shift.float())
        self.bias = (bias if layer.bias is None else bias + layer.bias).bfloat16()
        self.weights = Int8Weights(weight)

    def forward(self, inputs: Tensor) -> Tensor:  # bfloat16 [..., inputs] -> [..., outputs]
        integers, step = self.rounding(inputs, self.reused)
        products = self.weights.times(integers, torch.bfloat16)
        return torch.addcmul(self.bias, products, step, out=products).view(*inputs.shape[:-1], -1)


@torch.no_grad()
def quantize(model: nn.Module, read_sample: Callable[[], object]) -> None:
    """Replace the model's linear layers. `read_sample` runs it once, which shows the range of each channel."""
    readers: dict[Tensor, list[nn.Linear]] = {}  # of each input, by its identity
    for module in model.modules():
        if isinstance(module, nn.Linear) and module.in_features % _BLOCK == 0:
            module.register_forward_pre_hook(lambda layer, inputs: readers.setdefault(inputs[0], []).append(layer))
    read_sample()
    replacements: dict[nn.Module, Int8Linear] = {}
    for sample, layers in readers.items():
        rounding = Rounding(sample.flatten(0, -2)[1:-1])  # the first and last marks are far from any word
        replacements |= {layer: Int8Linear(layer, rounding, layer is not layers[-1]) for layer in layers}
    for module in list(model.modules()):
        for name, child in module.named_children():
            if child in replacements:
                setattr(module, name, replacements[child])
