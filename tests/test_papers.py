"""What the papers' models take from the papers, and how their thresholds are chosen."""

import dataclasses
import json
import shutil

import msgspec
import numpy as np
import pytest
import torch
from helpers import DATA, ROOT, candidates, document, evaluate_sample, mentions_of
from msgspec.structs import replace
from scipy.special import expit, logit

from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import paper_settings
from coref_cnn.common.errors import CorefError
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import Decoding, TrainJob, flat_settings
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.models.checkpoint import load_model, read_manifest, save_model
from coref_cnn.nn.architecture import Blueprint
from coref_cnn.nn.layers import Dropout
from coref_cnn.nn.network import Network
from coref_cnn.nn.parts import Encoded
from coref_cnn.resolving.decoding import Scored, link_table
from coref_cnn.resolving.pipeline import score_documents
from coref_cnn.training.development import Development
from coref_cnn.training.scored_split import ScoredSplit
from coref_cnn.training.starting_point import vector_sources, warm_source
from coref_cnn.training.tuning import best_threshold
from coref_cnn.vectors.pinned import PINNED, pinned_table


@pytest.fixture(scope="module")
def proposed():
    return compose([], TrainJob).model


def linker_of(architecture):
    torch.manual_seed(0)
    return Network(Blueprint(architecture, ("link",), (), ()), pinned_table("id")).eval()


def logits_of(network):
    mentions = mentions_of([parse_marked("[Sari] membeli [buku] untuk [adiknya].", "id")], "id")
    whole, pairs = slice(0, len(mentions.words)), candidates(mentions)
    vectors = network.embed(network.encode(mentions.words, whole), mentions, whole)
    return network.link(vectors, pairs, None)[-1].logits[pairs.valid]


def test_the_pinned_table_is_the_one_that_the_tables_were_made_with():
    assert pinned_table("id").name == PINNED["id"]  # a name is a hash of the content
    with pytest.raises(CorefError, match="vectors=word2vec"):
        pinned_table("en")


@pytest.mark.parametrize(
    ("overrides", "source"),
    [
        ("data=idnews", "pinned"),
        ("experiment=cnn_paper_singletons", "pinned"),
        ("experiment=clustering_paper mentions=predicted", "pinned"),
        ("data=gum", "word2vec"),
        ("data=idnews data.unlabelled=id-wiki", "word2vec"),
        ("data=idnews vectors.dimension=50", "word2vec"),
    ],
)
def test_the_papers_models_take_nothing_from_a_shipped_model(overrides, source):
    job = compose(overrides.split(), TrainJob)
    assert (vector_sources(job), warm_source(job)) == ({source}, None)


def test_there_are_four_groups_and_dropout_lies_between_dense_layers(proposed):
    network, steps = linker_of(proposed), []
    for module in network.linker.modules():
        if isinstance(module, torch.nn.Linear | Dropout):
            module.register_forward_hook(lambda own, *_: steps.append(getattr(own, "out_features", "drop")))
    logits_of(network)
    entries, group, pair_features, final = [64, 64], ["drop", 32, "drop", 16], [32, "drop", 16], [32, "drop", 8, 1]
    assert steps == 4 * entries + 4 * group + pair_features + final


def test_an_untrained_network_expects_few_links(proposed):
    assert logits_of(linker_of(proposed)).sigmoid().max() < 0.1


def test_a_short_vector_weighs_as_much_as_a_long_one_and_training_hides_words(proposed):
    embedder, vectors = linker_of(proposed).embedder, torch.randn(1000, 8) * (0.1 + torch.rand(1000, 1))
    lengths = embedder.padded_vectors(Encoded(vectors, vectors))[1:1001].norm(dim=1)
    torch.testing.assert_close(lengths, torch.full((1000,), proposed.vector_scale * 8**0.5), rtol=1e-3, atol=0)
    hidden = ~embedder.train().padded_vectors(Encoded(vectors, vectors))[1:1001].any(dim=1)
    assert hidden.float().mean().item() == pytest.approx(proposed.word_dropout, abs=0.04)


def test_a_separate_detectors_doubt_can_be_left_out_of_the_links(proposed, indonesian):
    text = parse_marked("Sari Dewi membeli buku di Jakarta. Ia membacanya bersama Budi.", "id")
    model = dataclasses.replace(indonesian.model, linker=linker_of(proposed), singletons=None)
    model.linker.linker.final[-1].bias.data.zero_()
    counted = next(score_documents(model, [text], given_mentions=False))
    model.candidates = replace(model.candidates, detector_doubt=False)
    alone = next(score_documents(model, [text], given_mentions=False)).links
    links, confidence = counted.links, counted.confidence
    own = alone.probability[alone.keys.searchsorted(links.keys)]
    assert len(links) and (links.probability < own).all()
    assert expit(logit(own) + np.log(confidence[links.anaphor] * confidence[links.antecedent])) == pytest.approx(
        links.probability, abs=1e-4
    )
    assert dataclasses.replace(indonesian.model, candidates=model.candidates).counts_doubt


@pytest.mark.parametrize("family", json.loads((DATA / "format-1/expected.json").read_text())["models"])
def test_a_format_2_folder_without_the_later_settings_keeps_the_old_values(tmp_path, family):
    old = shutil.copytree(DATA / "format-1" / family, tmp_path / "old")
    save_model(load_model(old), tmp_path / "new")
    manifest = json.loads((tmp_path / "new/model.json").read_text())
    assert manifest["candidates"].pop("detector_doubt")
    for blueprint in (network["blueprint"] for network in manifest["networks"]):
        if (architecture := blueprint["architecture"])["kind"] == "window":
            later = [architecture.pop(name) for name in ("separate_contexts", "equal_lengths", "vector_scale")]
            assert later == [False, False, 0.25]
    (tmp_path / "new/model.json").write_text(json.dumps(manifest))
    new, first = read_manifest(tmp_path / "new"), read_manifest(old)
    assert (new.networks, new.candidates) == (first.networks, first.candidates)


def development(right, wrong):
    """Ten chains of two mentions, and ten pairs of singletons, with these probabilities on their links."""
    spans = np.stack([np.arange(40), np.arange(1, 41)], axis=1)
    pairs = [[(start, start + 1), (start + 1, start + 2)] for start in range(0, 40, 2)]
    key = document(pairs[:10] + [[span] for pair in pairs[10:] for span in pair], size=40)
    links = Links(40, np.arange(1, 40, 2), np.arange(0, 40, 2), [*right, *wrong])
    scored = Scored(key, "en", True, spans, np.zeros(40, dtype=bool), np.ones(40), None, None, links, {})
    return Development([ScoredSplit([key], [scored])])


UNTUNED = Decoding(clustering=paper_settings("best_first", None), singletons="off", singleton_threshold=0, sieve=())


@pytest.mark.parametrize(("lowest", "highest"), [(0.02, 0.22), (0.3, 0.5), (0.72, 0.92)])
def test_the_link_threshold_follows_the_classifiers_own_scale(lowest, highest):
    """One link is at stake, which is worth less than a pull towards a fixed threshold."""
    dev = development([highest] + [0.999] * 9, [lowest] + [0.002] * 9)
    assert lowest <= best_threshold(dev, UNTUNED)[1].clustering.threshold < highest


def test_links_are_counted_against_the_keys():
    dev = development([0.9] * 10, [0.3] * 10)
    assert dev.link_ratios(UNTUNED, [0.1, 0.5, 0.95]).tolist() == [21 / 11, 1, 1 / 11]
    assert dev.link_ratios(replace(UNTUNED, singletons="gold"), [0.1]).tolist() == [1]


def test_the_classifier_can_be_applied_at_its_own_threshold(sample_run, tmp_path):
    metrics = evaluate_sample(sample_run[0], tmp_path, "singleton_threshold=own")
    classifier = metrics["test"]["singleton_classifier"]
    assert metrics["decoding"]["singleton_threshold"] == classifier["threshold"] > 0
    assert 0 < classifier["share_called_singleton"] < 100


@pytest.mark.parametrize(
    ("spare", "kept"),
    [
        ("spare_names=false", []),
        ("spare_names=true", [(2, 0)]),
        ("spare_antecedents=true", [(4, 1)]),
        ("spare_names=true spare_antecedents=true", [(2, 0), (4, 1)]),
    ],
)
def test_exclusion_can_spare_a_repeated_name_and_an_antecedent(sample_run, tmp_path, spare, kept):
    evaluate_sample(sample_run[0], tmp_path, "singleton_threshold=0.5", *spare.split(), "sieve=off")
    decoding = msgspec.convert(json.loads((tmp_path / "metrics.json").read_text())["decoding"], Decoding)
    text = parse_marked("[Sari] membeli [buku]. [Sari] membaca [buku] dan menjual [itu].", "id")
    scored = next(score_documents(load_model(sample_run[0]), [text], True, decoding.rules))
    links = Links(5, [2, 3, 4], [0, 1, 1], [0.9, 0.9, 0.9])
    table = link_table(dataclasses.replace(scored, links=links, coreferent=np.array([0, 0, 0, 0, 1])), decoding)
    assert list(zip(table.anaphor, table.antecedent, strict=True)) == kept


def test_the_exclusion_experiment_changes_only_the_decoding():
    plain, applied = (
        flat_settings(compose([f"experiment=idnews_{name}"], TrainJob)) for name in ("proposed", "exclusion")
    )
    assert {name: value for name, value in applied.items() if value != plain[name]} == {
        "sieve": "off",
        "singleton_threshold": "own",
        "spare_names": True,
        "spare_antecedents": True,
    }


def test_the_clustering_table_sums_each_documents_counts_over_the_seeds(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import clustering_paper as script

    options = script.Namespace(corpora=["idnews"], classifiers=["svm", "mlp"], seeds=2, output=tmp_path, overrides=[])
    rows, stages = script.plan(options)
    finished = set()
    for stage in stages:
        for run in stage:
            detectors = [item.partition("=")[2] for item in run.overrides if item.startswith("detector_from=")]
            assert {*detectors, *map(str, filter(None, run.measure.args))} <= finished
        finished |= {str(run.folder) for run in stage}
    runs = rows["idnews", "predicted", "svm"]
    for number, run in enumerate(runs):
        vars(run)["results"] = {"supp_bf": {"test": {metric: [[number] * 4] for metric in script.CONLL_METRICS}}}
    assert script.counts(runs, "supp_bf")["muc"][:, 0].tolist() == [5, 7, 9, 11, 13]


def test_the_cnn_trains_no_members_and_its_row_has_no_gain_for_supp_bf_2(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import clustering_paper as script

    options = script.Namespace(corpora=["coin"], classifiers=script.CLASSIFIERS, seeds=1, output=tmp_path, overrides=[])
    rows = script.plan(options)[0]
    clusterers = {
        model: compose(rows["coin", "gold", model][0].overrides, TrainJob, shared=True).clustering.name
        for model in ("svm", "proposed")
    }
    assert clusterers == {"svm": "supp_bf_2", "proposed": "best_first"}
    runs = rows["coin", "gold", "proposed"]
    for fold, run in enumerate(runs):
        vars(run)["results"] = {"supp_bf": {"dev": 50 + fold}}
    assert [script.mean_on_dev(runs, name) for name in ("supp_bf", "supp_bf_2")] == ["52.00", ""]
    assert script.gain(runs, "supp_bf_2") == ""


def test_the_error_table_sums_the_first_seeds_folds_on_predicted_mentions(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import clustering_paper as script

    options = script.Namespace(corpora=["coin"], classifiers=["mlp", "svm"], seeds=2, output=tmp_path, overrides=[])
    rows = script.plan_errors(script.plan(options)[0])
    assert list(rows) == [("coin", "mlp"), ("coin", "svm")]
    runs = rows["coin", "svm"]
    folders = [tmp_path / "coin-predicted-svm" / f"seed-1-fold-{fold}" for fold in range(5)]
    assert [run.measure.args[0].folder for run in runs] == folders
    for fold, run in enumerate(runs):
        vars(run)["results"] = {
            "best_first": {"recall": {"name": 1, "nominal": 4, "pronoun": fold}},
            "supp_bf": {"recall": {"name": 1, "nominal": 3, "pronoun": 3}},
        }
    assert script.error_cells(runs, "recall") == ["5 (+0)", "20 (-5)", "10 (+5)"]
