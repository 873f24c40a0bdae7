"""Tables that never change, so that the papers' experiments can be repeated whatever models are shipped."""

from functools import cache
from pathlib import Path

from coref_cnn.common.errors import CorefError
from coref_cnn.vectors.table import VectorTable

PINNED = {"id": "vectors-ac429ee9"}


@cache
def pinned_table(language: str) -> VectorTable:
    if language not in PINNED:
        raise CorefError(f"no vectors are pinned for the language {language!r}; use vectors=word2vec")
    return VectorTable.load(Path(__file__).parent, PINNED[language])
