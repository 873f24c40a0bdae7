"""The fast models' large products, in the forms that a CPU resolves fastest with. The weights stay as they are."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.nn.int8 import LIMIT, Int8Weights, as_bytes, in_steps

_FEWEST_WEIGHTS = 2**12  # a smaller layer does not repay the slower call
_FEW_SLOTS = 256  # up to this, the fused kernel takes longer to set up than it saves
_SPREADS = 6  # standard deviations that a normalised channel can reach before it is clipped


class PackedLinear(nn.Linear):
    """The products are still in float32, but FBGEMM reads the weights in float16, laid out once for its kernels.

    Torch's default, MKL, lays them out anew in every call, and uses half the vector width of an AMD processor.
    """

    packed: torch.ScriptObject

    def forward(self, inputs: Tensor) -> Tensor:  # [..., inputs] -> [..., outputs]
        if inputs.dtype != torch.float32:  # under autocast
            return super().forward(inputs)
        # Searching the packed weights for overrides, as a plain call does twice, costs more than a small product.
        with torch._C.DisableTorchFunction():
            return torch.ops.quantized.linear_dynamic_fp16.op(inputs, self.packed)


def pack(layer: nn.Linear, wanted: bool) -> None:
    """Only weights that float16 holds exactly are packed, as those of a saved model are."""
    if type(layer) not in (nn.Linear, PackedLinear):
        return
    weight = layer.weight.detach()
    wanted = wanted and weight.is_cpu and torch.backends.quantized.engine in ("x86", "fbgemm")
    if wanted and weight.numel() >= _FEWEST_WEIGHTS and weight.half().float().equal(weight):
        layer.__class__ = PackedLinear
        layer.packed = torch.ops.quantized.linear_prepack_fp16(weight, layer.bias)
    else:
        layer.__class__ = nn.Linear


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
        assert convolution.bias is not None
        self.bias, self.fused = convolution.bias.detach(), Int8Weights(taps.flatten(1), convolution.bias)
        self.integers = in_steps(taps.flatten(1))[0].T.contiguous()  # [3 * channels, outputs]

    def __call__(self, states: Tensor, is_token: Tensor) -> Tensor:  # [slots, channels]
        (slots, channels), reach = states.shape, self.reach
        steps = torch.layer_norm(states, (channels,), self.gain, self.shift, self.epsilon)
        padded = torch.zeros(slots + 2 * reach, channels, dtype=torch.int8)
        padded[reach:-reach] = steps.mul_(is_token).round_().clamp_(-LIMIT, LIMIT)
        if slots <= _FEW_SLOTS:
            return F.gelu(torch.addcmul(self.bias, torch._int_mm(self._taps(padded), self.integers), self.fused.scale))
        return self.fused.times(self._taps(as_bytes(padded)), torch.float32, gelu=True)

    def _taps(self, padded: Tensor) -> Tensor:  # [slots + 2 * reach, channels] -> [slots, 3 * channels]
        (size, channels), reach = padded.shape, self.reach
        return (
            padded.as_strided((size - 2 * reach, 3, channels), (channels, reach * channels, 1)).flatten(1).contiguous()
        )
