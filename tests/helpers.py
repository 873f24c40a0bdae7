import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from coref_cnn.common.document import Document
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import Candidates, EvaluateJob, TrainJob
from coref_cnn.features.candidates import CandidateIndex
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.words import Words
from coref_cnn.languages import get_language

DATA = Path(__file__).parent / "data"
ROOT = Path(__file__).parent.parent
QUICK_VECTORS = ("vectors.dimension=16", "vectors.epochs=1")
QUICK = ("training.epochs=2", *QUICK_VECTORS)
SMALL_DILATED = ("model=dilated", "model.channels=32", "model.mention_size=32", "model.pair_size=16")


def train_sample(folder, *overrides):
    from coref_cnn.training.run import train

    return train(compose([f"output_dir={folder}", "device=cpu", *overrides], TrainJob))


def evaluate_sample(checkpoint, folder, *overrides):
    from coref_cnn.training.rescoring import evaluate

    return evaluate(
        compose([f"checkpoint={checkpoint}", f"output_dir={folder}", "device=cpu", *overrides], EvaluateJob)
    )


def python(*arguments, stdin=None, cwd=None):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, encoding="utf-8", input=stdin, cwd=cwd
    )


def cli(*arguments, **options):
    return python("-m", "coref_cnn", *arguments, **options)


def assert_clear_error(done, *fragments):
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    for fragment in fragments:
        assert fragment in done.stderr


def skip_if_offline(message):
    """If this error says that an encoder could not be fetched. In CI, that is a failure."""
    if re.search("cannot download the encoder|couldn't connect to", message) and not os.environ.get("CI"):
        pytest.skip(message)


def document(clusters, size=12, key="d"):
    return Document(key, tuple(f"w{index}" for index in range(size)), (size,)).with_clusters(clusters)


def mentions_of(documents, language="en"):
    words = Words(documents, get_language(language))
    spans = [
        (a + at, b + at) for part, at in zip(documents, words.document_starts, strict=False) for a, b in part.mentions
    ]
    return Mentions(words, *np.array(spans).T)


def candidates(mentions, window=None, same_name=0):
    return CandidateIndex(mentions, Candidates(window=window, same_name=same_name, mention_threshold=0.5)).pairs(
        np.arange(len(mentions))
    )


def texts_of(clusters):
    return [[mention.text for mention in cluster] for cluster in clusters]


ODD_TOKENS = [
    "a",
    "Budi",
    "#",
    "#begin",
    "_",
    "-",
    "(",
    ")",
    "|",
    "(1)",
    "é",
    "😀",
    "New York",
    "\\",
    '"',
    "Entity=(e1)",
    "1.5",
    "<s>",
]


def _crosses(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


@st.composite
def documents(draw, key="doc", crossing=False):
    """Nested, adjacent and cross-sentence mentions over odd tokens."""
    sentences = draw(st.lists(st.lists(st.sampled_from(ODD_TOKENS), min_size=1, max_size=5), min_size=1, max_size=4))
    plain = Document.from_sentences(key, sentences)
    size = len(plain.tokens)
    spans = st.integers(0, size - 1).flatmap(lambda start: st.tuples(st.just(start), st.integers(start + 1, size)))
    clusters = {}
    for span in draw(st.lists(spans, max_size=10, unique=True)):
        cluster = clusters.setdefault(draw(st.integers(0, 3)), [])
        if crossing or not any(_crosses(span, other) for other in cluster):
            cluster.append(span)
    return plain.with_clusters(clusters.values())
