"""What a model has read, and what that means for its scores."""

import logging
from collections.abc import Sequence

from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.corpora import Corpus
from coref_cnn.models.checkpoint import read_manifest
from coref_cnn.models.fingerprints import Fingerprints

logger = logging.getLogger(__name__)

_WAYS = {"learned": "trained on", "tuned": "tuned on", "taught": "read with a teacher's labels"}
_HARMLESS = {"dev": ("tuned", "taught"), "test": ("taught",)}


def reading_of(corpora: Sequence[Corpus]) -> Fingerprints:
    """What a run on these corpora reads."""
    learned, tuned = (
        [document for corpus in corpora for document in corpus.splits.get(split, ())] for split in ("train", "dev")
    )
    return Fingerprints.of(learned=learned, tuned=tuned)


def recorded_reading(model: str) -> Fingerprints:
    if not (read := read_manifest(model).fingerprints).learned:
        logger.info("%s does not record what it has read, so the test documents cannot be compared with that", model)
    return read


def exposure(read: Fingerprints, corpus: Corpus, split: str) -> str | None:
    """Why scores on this split would be too high, if they would."""
    documents = corpus.splits.get(split, [])
    for way, found in read.find(documents).items():
        if way not in _HARMLESS[split]:
            names = ", ".join(repr(document.key) for document in found[:3]) + " and others" * (len(found) > 3)
            return f"{_WAYS[way]} {len(found)} of the {len(documents)} documents of {corpus.title(split)}: {names}"
    return None


def require_unseen(read: Fingerprints, corpus: Corpus, split: str, subject: str) -> None:
    """`subject` starts the sentence: "the model was"."""
    if reason := exposure(read, corpus, split):
        raise CorefError(
            f"{subject} {reason}. Scores on them would be too high; leave them out, "
            "or pass allow_seen=true for scores that are labelled so"
        )


def seen_counts(read: Fingerprints, documents: Sequence[Document], split: str) -> dict[str, int]:
    """Development documents are there to be tuned on, so that goes without saying."""
    return {way: len(found) for way, found in read.find(documents).items() if (split, way) != ("dev", "tuned")}


def seen_label(counts: dict[str, int], documents: int) -> str:
    return "".join(f", {count} of {documents} documents {_WAYS[way]}" for way, count in counts.items())
