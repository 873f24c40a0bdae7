"""A Hugging Face encoder as one more input to the dilated CNN."""

import json
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from coref_cnn.arrays import Array, running_total
from coref_cnn.errors import CorefError, require_extra
from coref_cnn.features.forms import LONGEST_WORD
from coref_cnn.features.words import Words
from coref_cnn.nn.layers import Dropout, low_precision, rounded_up, span_means, tensor
from coref_cnn.settings import DocumentModel

_MAX_WORD_PIECES = 8
_WINDOW = 510
_SIMILAR = 0.7  # the shortest input of a call, as a share of the longest
_OVERLAP = 48  # pieces of context on each side of a window's own


class TransformerWords(nn.Module):
    """`saved` holds the configuration and tokenizer from a model folder; without it, the weights are fetched too."""

    def __init__(self, settings: DocumentModel, saved: dict[str, Any] | None) -> None:
        super().__init__()
        require_extra("transformers", "transformer")
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        if saved is None:
            try:
                self.model = AutoModel.from_pretrained(
                    settings.transformer, use_safetensors=True, trust_remote_code=False
                )
                tokenizer = AutoTokenizer.from_pretrained(settings.transformer, trust_remote_code=False)
            except (OSError, ValueError) as error:
                raise CorefError(f"cannot load the transformer {settings.transformer!r}: {error}") from None
            config = {key: value for key, value in self.model.config.to_dict().items() if _is_plain(key)}
            marks = [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id, tokenizer.unk_token_id]
            if None in marks:
                raise CorefError(f"{settings.transformer!r} is not an encoder of the BERT or RoBERTa kind")
            saved = {"config": config, "marks": marks, "tokenizer": json.loads(tokenizer.backend_tokenizer.to_str())}
        else:
            config = AutoConfig.for_model(**{key: value for key, value in saved["config"].items() if _is_plain(key)})
            self.model = AutoModel.from_config(config, trust_remote_code=False)
        self.saved = saved
        self.model.float().pooler = None
        self.tokenizer = Tokenizer.from_str(json.dumps(saved["tokenizer"]))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "<s>" in a text is text
        self.window = min(_WINDOW, self.model.config.max_position_embeddings - 4)
        for name, parameter in self.model.named_parameters():
            layer = next((int(part) for part in name.split(".") if part.isdigit()), -1)
            parameter.requires_grad_(layer >= settings.frozen_layers)
        for module in self.model.modules():
            for name, child in module.named_children():
                if isinstance(child, nn.Dropout):  # on attention weights it would rule out the fused kernel
                    setattr(module, name, nn.Dropout(0) if hasattr(module, "query") else Dropout(child.p))
        self.project = nn.Linear(self.model.config.hidden_size, settings.channels)

    def forward(self, words: Words, stretch: slice) -> Tensor:  # [tokens, channels]
        first, separator, padding, unknown = self.saved["marks"]
        tokens = [" " + token[:LONGEST_WORD].encode(errors="replace").decode() for token in words.tokens[stretch]]
        pieces_of = {
            token: self.tokenizer.encode(token, add_special_tokens=False).ids[:_MAX_WORD_PIECES] or [unknown]
            for token in set(tokens)
        }
        pieces = np.fromiter(chain.from_iterable(map(pieces_of.__getitem__, tokens)), np.int64)
        edges = running_total(np.array([len(pieces_of[token]) for token in tokens]))
        passages = words.passage_starts[words.passage[stretch.start] : words.passage[stretch.stop - 1] + 2]
        windows = self._windows(edges[passages - stretch.start])
        inputs = [np.array([first, *pieces[read], separator]) for read, _ in windows]
        hidden = self._encode(inputs, padding)
        states = [
            hidden[index][1 + kept.start - read.start : 1 + kept.stop - read.start]
            for index, (read, kept) in enumerate(windows)
        ]
        return self.project(span_means(torch.cat(states).float(), edges[:-1], edges[1:]))

    def _encode(self, inputs: list[Array], padding: int) -> dict[int, Tensor]:
        """Inputs of similar length share a call, since each call converts all the weights to bfloat16."""
        like = self.project.weight
        waiting = sorted(range(len(inputs)), key=lambda index: -len(inputs[index]))
        hidden: dict[int, Tensor] = {}
        while waiting:
            width = min(rounded_up(len(inputs[waiting[0]])), self.window + 2)
            batch = [index for index in waiting if len(inputs[index]) >= _SIMILAR * len(inputs[waiting[0]])]
            waiting = waiting[len(batch) :]
            mask = np.arange(width) < np.array([[len(inputs[index])] for index in batch])
            ids = np.full(mask.shape, padding)
            ids[mask] = np.concatenate([inputs[index] for index in batch])
            with low_precision(like, True):
                output = self.model(input_ids=tensor(ids, like), attention_mask=tensor(mask, like))
            hidden.update(zip(batch, output.last_hidden_state, strict=True))
        return hidden

    def _windows(self, passages: Array) -> list[tuple[slice, slice]]:
        """For each window, the pieces that it reads and the ones whose states it supplies."""
        overlap = min(_OVERLAP, self.window // 4)
        windows = []
        for start, stop in zip(passages.tolist(), passages[1:].tolist(), strict=False):
            parts = 1 if stop - start <= self.window else -(-(stop - start) // (self.window - 2 * overlap))
            cuts = [start + (stop - start) * part // parts for part in range(parts + 1)]
            windows += [
                (slice(max(a - overlap, start), min(b + overlap, stop)), slice(a, b)) for a, b in pairwise(cuts)
            ]
        return windows


def _is_plain(key: str) -> bool:
    """Whether a configuration entry only describes the network, and names no path or code to load."""
    return not key.startswith("_") and key not in ("auto_map", "architectures") and "implementation" not in key
