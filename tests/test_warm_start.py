"""A run that starts from the shipped weights has defaults of its own."""

import pytest
import torch

from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import load_corpus
from coref_cnn.models.checkpoint import read_manifest
from coref_cnn.nn.parts import ParameterGroup
from coref_cnn.training.optimizer import Optimizer
from coref_cnn.training.plan import plan_training

COLD = ("adamw", 20, None, None)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("", ("muon", 6, 0.5, 0)),
        ("training.epochs=20 training.optimizer=adamw", ("adamw", 20, 0.5, 0)),
        ("clustering.threshold=null", ("muon", 6, None, None)),
        ("clustering=supp_entity", ("muon", 6, None, None)),
        ("singleton_threshold=own", ("muon", 6, None, "own")),
        ("mentions=predicted", COLD),
        ("loss=cross_entropy", ("muon", 6, None, None)),
        ("warm_start=false", COLD),
        ("model.channels=32", COLD),
        ("init=id", COLD),
    ],
)
def test_the_recipe_needs_a_warm_start_and_yields_to_what_is_given(overrides, expected):
    job = plan_training(compose(["model=dilated", *overrides.split()], TrainJob)).job
    assert (job.training.optimizer, job.training.epochs, job.clustering.threshold, job.singleton_threshold) == expected


def test_the_indocoref_experiment_leaves_out_the_fifth_that_id_has_not_read(corpus):
    corpus("indocoref")
    whole = load_corpus(compose(["data=indocoref", "data.dev_fraction=0.2"], TrainJob).data, "id").splits
    used = load_corpus(compose(["experiment=indocoref_dilated"], TrainJob).data, "id").splits
    assert {document.key for document in used["train"] + used["dev"]} == {document.key for document in whole["train"]}
    assert not read_manifest("id").fingerprints.find(whole["dev"])


def test_muon_takes_the_same_step_in_float32_where_bfloat16_is_slow(monkeypatch):
    settings, gradient = compose([], TrainJob).training, torch.randn(32, 64, generator=torch.Generator().manual_seed(0))

    def step(has_bfloat16):
        monkeypatch.setattr("coref_cnn.training.optimizer.has_bfloat16", lambda _: has_bfloat16)
        matrix = torch.nn.Parameter(torch.zeros(32, 64))
        matrix.grad = gradient.clone()
        Optimizer([ParameterGroup([matrix], 1.0)], [matrix], settings).step(1.0)
        return matrix.detach()

    rough, exact = step(True), step(False)
    assert 0 < (rough - exact).norm() < 0.05 * exact.norm()
