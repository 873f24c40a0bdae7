"""A small subword table cut from a transformer's input embeddings."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import regex
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tokenizers.decoders import ByteLevel
from tokenizers.models import Unigram

from coref_cnn.common.arrays import Array
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import Vectors
from coref_cnn.vectors.table import WORD_START, VectorTable, Vocabulary

_LATIN_CHARACTER = regex.compile(rf"{WORD_START}?[\p{{Latin}}\p{{P}}\p{{Sc}}\x20-\x7e]?")
_ASCII_WORD = regex.compile(rf"{WORD_START}?[A-Za-z0-9]+")
_UNKNOWN = "<unk>"


class Subwords:
    """A transformer's pieces, each with a log-probability. Those of a byte-level tokenizer get one from their rank."""

    def __init__(self, name: str | None) -> None:
        self.name = name or "FacebookAI/xlm-roberta-base"
        model = json.loads(self._fetch("tokenizer.json").read_bytes())["model"]
        if "unk_id" in model:
            self.pieces, self.unknown = [(piece, score) for piece, score in model["vocab"]], model["unk_id"]
        elif "merges" in model and _UNKNOWN in (rows := model["vocab"]):
            spelled = (ByteLevel().decode([piece]).replace(" ", WORD_START) for piece in sorted(rows, key=rows.get))
            self.pieces = [(piece, -math.log(10 * rank)) for rank, piece in enumerate(spelled, 1)]
            self.unknown = rows[_UNKNOWN]
        else:
            raise CorefError(f"{self.name}: its tokenizer is neither of XLM-R's kind nor of RoBERTa's")
        self.unigram = Unigram(self.pieces, self.unknown, False)

    def _fetch(self, file: str) -> Path:
        return Path(self.name, file) if Path(self.name).is_dir() else Path(hf_hub_download(self.name, file))

    def rows(self, word: str) -> list[int]:
        return [piece.id for piece in self.unigram.tokenize(WORD_START + word)]

    def most_useful(self, words: Mapping[str, int]) -> list[int]:
        """Single characters, the pieces that these words use, then the likeliest others."""
        used: Counter[int] = Counter()
        for word, count in words.items():
            for row in self.rows(word):
                used[row] += count
        likeliest = sorted(range(len(self.pieces)), key=lambda row: -self.pieces[row][1])
        wanted = [
            self.unknown,
            *(row for row in likeliest if _LATIN_CHARACTER.fullmatch(self.pieces[row][0])),
            *(row for row, _ in used.most_common()),
            *(row for row in likeliest if _ASCII_WORD.fullmatch(self.pieces[row][0])),
        ]
        return list(dict.fromkeys(wanted))

    def vectors(self, groups: Iterable[Sequence[int]]) -> Array:
        """The mean embedding of each group of rows."""
        with safe_open(self._fetch("model.safetensors"), "np") as weights:
            table = weights.get_tensor(
                next(key for key in list(weights.keys()) if key.endswith("word_embeddings.weight"))
            )
        return np.stack([table[list(rows)].astype(np.float32).mean(axis=0) for rows in groups])


def principal_components(vectors: Array, dimension: int) -> Array:
    vectors = vectors - vectors.mean(axis=0)
    return vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :dimension]


def cut_table(sentences: Sequence[Sequence[str]], settings: Vectors) -> VectorTable:
    source = Subwords(settings.path)
    rows = source.most_useful(Counter(word for sentence in sentences for word in sentence))[: settings.max_words]
    vocabulary = Vocabulary([source.pieces[row][0] for row in rows], [round(source.pieces[row][1], 2) for row in rows])
    vectors = source.vectors([row] for row in rows)
    return VectorTable.from_vectors(vocabulary, principal_components(vectors, settings.dimension))
