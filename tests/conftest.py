import os
from functools import cache
from pathlib import Path

import pytest
import torch
from helpers import train_sample
from hypothesis import HealthCheck, settings

import coref_cnn
from coref_cnn.corpora import IN_EACH_LANGUAGE, NAMED

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("COREF_CNN_DATA")
    if not folder or not Path(folder, "idnews").exists():
        pytest.skip("COREF_CNN_DATA does not name a folder of corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def corpus(corpora):
    """The path of a file or folder in the corpus cache; the test skips without it."""

    def find(name):
        if not (corpora / name).exists():
            pytest.skip(f"{name} is not in COREF_CNN_DATA")
        return corpora / name

    return find


@pytest.fixture(scope="module")
def corpora_read_once():
    """For a module that plans or runs many jobs, each of which would read its corpora anew."""

    def remembered(read):
        read = cache(read)
        return lambda *language: dict(read(*language))

    with pytest.MonkeyPatch.context() as patch:
        for readers in (NAMED, IN_EACH_LANGUAGE):
            for name, read in readers.items():
                patch.setitem(readers, name, remembered(read))
        yield


@pytest.fixture(scope="session")
def indonesian():
    return coref_cnn.load("id", "cpu")


@pytest.fixture(scope="session")
def english():
    return coref_cnn.load("en", "cpu")


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory):
    """The folder and metrics of the default run."""
    folder = tmp_path_factory.mktemp("sample") / "run"
    return folder, train_sample(folder)
