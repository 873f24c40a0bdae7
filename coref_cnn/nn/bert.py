"""The network of BERT and RoBERTa, over windows that lie end to end. Its weights have Hugging Face's names.

Their own class would need padding and a mask, and takes longer to import than all the rest of loading.
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_FIRST_POSITION = {"bert": 0, "electra": 0, "roberta": 2, "xlm-roberta": 2, "camembert": 2}
_SHORT_WINDOW = 64
_LOG2_E = math.log2(math.e)
_GREATEST_TOTAL = 2.0**100

Config = Mapping[str, Any]


def is_bert(config: Config) -> bool:
    """Whether a Hugging Face configuration describes this very network."""
    return (
        config["model_type"] in _FIRST_POSITION
        and config["hidden_act"] == "gelu"
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
        and not config.get("is_decoder")
    )


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:  # each [heads, pieces, size]
    """A CPU's fused kernel gains nothing from bfloat16: on a long window, plain products are far faster."""
    if query.is_cuda or query.dtype == torch.float32:
        return F.scaled_dot_product_attention(query[None], key[None], value[None])[0]
    if query.shape[1] < _SHORT_WINDOW:
        return attend(query.float(), key.float(), value.float()).to(query.dtype)
    key, value, scale = key.contiguous().mT, value.contiguous(), query.shape[2] ** -0.5
    if not torch.is_grad_enabled():  # a softmax in two passes of its four, unless a power leaves the range of floats
        weights = ((query * (scale * _LOG2_E)).contiguous() @ key).exp2_()
        totals = weights.sum(dim=-1, keepdim=True)
        if totals.clamp(1 / _GREATEST_TOTAL, _GREATEST_TOTAL).equal(totals):
            return (weights @ value).div_(totals)
    return ((query * scale).contiguous() @ key).softmax(dim=-1) @ value


class Embeddings(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        size, self.first_position = config["hidden_size"], _FIRST_POSITION[config["model_type"]]
        self.word_embeddings, self.position_embeddings, self.token_type_embeddings = (
            nn.Embedding.from_pretrained(torch.empty(config[rows], size), freeze=False)
            for rows in ("vocab_size", "max_position_embeddings", "type_vocab_size")
        )
        self.LayerNorm = nn.LayerNorm(size, config["layer_norm_eps"])

    def forward(self, ids: Tensor, positions: Tensor) -> Tensor:  # each [pieces] -> [pieces, size]
        states = self.word_embeddings(ids) + self.token_type_embeddings.weight[0]
        states = states + self.position_embeddings(positions + self.first_position)
        return self.LayerNorm(states.to(self.LayerNorm.weight.dtype))


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        size, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.query, self.key, self.value = (nn.Linear(size, size) for _ in range(3))

    def forward(self, states: Tensor, window_sizes: list[int]) -> Tensor:  # [pieces, size]
        parts = (layer(states).unflatten(1, (self.heads, -1)) for layer in (self.query, self.key, self.value))
        windows = zip(*(part.transpose(0, 1).split(window_sizes, dim=1) for part in parts), strict=True)
        return torch.cat([attend(*window).transpose(0, 1) for window in windows]).flatten(1)


class Residual(nn.Module):
    def __init__(self, config: Config, inputs: int) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, config["hidden_size"])
        self.dropout = nn.Dropout(config["hidden_dropout_prob"])
        self.LayerNorm = nn.LayerNorm(config["hidden_size"], config["layer_norm_eps"])

    def forward(self, states: Tensor, inputs: Tensor) -> Tensor:
        return self.LayerNorm(states + self.dropout(self.dense(inputs)))


class Layer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        size, wide = config["hidden_size"], config["intermediate_size"]
        self.attention = nn.ModuleDict({"self": Attention(config), "output": Residual(config, size)})
        self.intermediate = nn.ModuleDict({"dense": nn.Linear(size, wide)})
        self.output = Residual(config, wide)

    def forward(self, states: Tensor, window_sizes: list[int]) -> Tensor:  # [pieces, size]
        states = self.attention["output"](states, self.attention["self"](states, window_sizes))
        wide = self.intermediate["dense"](states)
        return self.output(states, F.gelu(wide) if wide.requires_grad else torch.ops.aten.gelu_(wide))


class Bert(nn.Module):
    """Its weights are yet to be loaded."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.embeddings = Embeddings(config)
        self.encoder = nn.ModuleDict(
            {"layer": nn.ModuleList(Layer(config) for _ in range(config["num_hidden_layers"]))}
        )

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings.word_embeddings

    def forward(self, ids: Tensor, positions: Tensor, window_sizes: list[int]) -> Tensor:  # [pieces, size]
        states = self.embeddings(ids, positions)
        for layer in self.encoder["layer"].children():
            states = layer(states, window_sizes)
        return states
