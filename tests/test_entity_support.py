"""supp_entity: what it guarantees, what it refuses, and how it is fitted and chosen."""

import json
import shutil

import numpy as np
import pytest
from helpers import evaluate_sample
from hypothesis import given
from hypothesis import strategies as st

from coref_cnn.cli import app
from coref_cnn.clustering import Links, best_first, supp_entity
from coref_cnn.clustering.entity_signs import DEFAULT_WEIGHTS
from coref_cnn.clustering.entity_support import GROWN_AT, SURE, best_fitting, grow
from coref_cnn.clustering.links import highest
from coref_cnn.clustering.traits import Traits
from coref_cnn.common.errors import CorefError
from coref_cnn.features.forms import Kind
from coref_cnn.models.folder import find_model
from coref_cnn.resolving.resolver import Resolver
from coref_cnn.training.entity_fit import examples_of, fit_weights

SIZE = 9
PAIRS = [(anaphor, antecedent) for anaphor in range(SIZE) for antecedent in range(anaphor)]
thresholds = st.sampled_from([0, 0.05, 0.3, 0.5, 0.9, 0.99, 1])


def table(rows, kinds, convention=""):
    """Mentions of one word each, all different."""
    places = np.arange(len(kinds))
    words = dict.fromkeys(["text", "head", "first", "last"], places + 1)
    traits = Traits.of(len(kinds), convention, kind=np.array(kinds), start=places, end=places + 1, **words)
    return Links(len(kinds), [a for a, _ in rows], [b for _, b in rows], list(rows.values()), traits=traits)


tables = st.builds(
    table,
    st.dictionaries(st.sampled_from(PAIRS), st.sampled_from([0, 1e-300, 0.03, 0.2, 0.5, 0.7, 0.9, 0.97, 1])),
    st.lists(st.sampled_from(Kind), min_size=SIZE, max_size=SIZE),
)


@given(tables, thresholds)
def test_each_anaphor_gets_at_most_one_row_of_the_table_and_keeps_a_sure_one(links, threshold):
    chosen = best_fitting(links, threshold, None)
    assert len(set(chosen.anaphor.tolist())) == len(chosen)
    assert links.select(np.isin(links.keys, chosen.keys)).probability.tolist() == chosen.probability.tolist()
    sure = links.above(max(SURE, threshold))
    assert np.isin(highest(sure, sure.probability).keys, chosen.keys).all()
    assert threshold < 1 or not len(chosen)


@given(tables, st.floats(0, 1) | st.just(GROWN_AT), st.floats(0, 1) | st.just(GROWN_AT))
def test_a_higher_threshold_only_removes_links(links, one, other):
    low, high = (best_fitting(links, threshold, None).keys for threshold in sorted((one, other)))
    assert np.isin(high, low).all()


@given(tables)
def test_if_every_link_fits_it_is_best_first(links):
    assert grow(links, lambda _: True).chains() == best_first(links, 0.1)


@given(tables)
def test_a_proposal_shows_both_entities_as_the_links_so_far_make_them(links):
    kinds = links.traits.records["kind"]

    def accept(proposal):
        assert min(proposal.earlier.members) < min(proposal.later.members)
        assert not set(proposal.earlier.members) & set(proposal.later.members)
        assert np.isfinite(proposal.signs).all()
        for entity in (proposal.earlier, proposal.later):
            assert entity.front == sorted(entity.members)[:6]
            counts = np.bincount(kinds[entity.members], minlength=len(Kind))
            assert entity.kinds[Kind.FIRST :] == counts[Kind.FIRST :].tolist()
        return proposal.signs.link > 0

    grow(links, accept)


@given(tables, tables, thresholds)
def test_documents_are_clustered_alike_together_and_apart(first, second, threshold):
    later = [[SIZE + mention for mention in chain] for chain in supp_entity(second, threshold)]
    both = Links.concatenate([first, second])
    assert supp_entity(both, threshold) == supp_entity(first, threshold) + later
    assert supp_entity(both.between(SIZE, 2 * SIZE), threshold) == supp_entity(second, threshold)


@given(tables, st.lists(st.booleans(), min_size=SIZE, max_size=SIZE))
def test_excluded_singletons_join_no_chain(links, excluded):
    assert not any(excluded[mention] for chain in supp_entity(links.without(excluded), 0.05) for mention in chain)


def test_one_bad_link_does_not_merge_two_people():
    rows = {(1, 0): 0.99, (2, 1): 0.99, (3, 0): 0.7, (4, 3): 0.99, (5, 4): 0.99}
    he, she = Kind.MASCULINE, Kind.FEMININE
    two_people = table(rows, [Kind.NAME, he, he, Kind.NAME, she, she])
    assert best_first(two_people) == [[0, 1, 2, 3, 4, 5]]
    assert supp_entity(two_people) == [[0, 1, 2], [3, 4, 5]]


def test_a_weak_link_is_taken_when_the_rest_of_the_entity_backs_it():
    rows = {(1, 0): 0.99, (2, 1): 0.4, (3, 2): 0.97}
    backed = rows | {(2, 0): 0.4, (3, 0): 0.9, (3, 1): 0.9}
    assert supp_entity(Links(4, *zip(*rows, strict=True), list(rows.values()))) == [[0, 1], [2, 3]]
    assert supp_entity(Links(4, *zip(*backed, strict=True), list(backed.values()))) == [[0, 1, 2, 3]]


def test_a_mention_that_one_entity_refuses_can_join_another():
    rows = {(1, 0): 0.99, (2, 1): 0.99, (4, 2): 0.2, (4, 3): 0.19}
    links = table(rows, [Kind.NAME, Kind.MASCULINE, Kind.MASCULINE, Kind.NAME, Kind.FEMININE])
    assert supp_entity(links, GROWN_AT) == [[0, 1, 2], [3, 4]]


def test_the_fit_learns_each_convention_and_needs_no_examples():
    rows = {(anaphor, anaphor - 1): 0.5 for anaphor in range(1, 400, 2)}
    joining, parting = (table(rows, [Kind.NOMINAL] * 400, name) for name in ("joining", "parting"))
    weights = fit_weights([*examples_of(joining, np.arange(400) // 2), *examples_of(parting, np.arange(400))])
    assert [len(best_fitting(links, 0.5, weights)) for links in (joining, parting)] == [200, 0]
    assert fit_weights([]) == DEFAULT_WEIGHTS


def test_evaluation_fits_it_unless_the_threshold_is_given(sample_run, tmp_path):
    fitted, fixed = (
        evaluate_sample(sample_run[0], tmp_path / name, "clustering=supp_entity", *more)["decoding"]["clustering"]
        for name, more in (("fitted", ()), ("fixed", ("clustering.threshold=0.4",)))
    )
    assert fitted["weights"].keys() >= DEFAULT_WEIGHTS.keys() and fitted["weights"] != DEFAULT_WEIGHTS
    assert "weights" not in fixed


def test_calibrate_makes_it_a_saved_models_clusterer(tmp_path, capfd):
    folder = shutil.copytree(find_model("id"), tmp_path / "model")
    saved = (folder / "model.json").read_text()
    with pytest.raises(CorefError, match="name too"):
        app(["calibrate", str(folder), "data=sample", "clustering.threshold=0.3"], standalone_mode=False)
    assert (folder / "model.json").read_text() == saved
    app(["calibrate", str(folder), "data=sample", "clustering=supp_entity"], standalone_mode=False)
    assert "-> supp_entity at" in capfd.readouterr().out
    resolver = Resolver(folder, "cpu")
    clustering = resolver.model.decoding.clustering
    assert clustering.name == "supp_entity" and clustering.weights != DEFAULT_WEIGHTS
    assert list(resolver.model.decoding.sieve) == json.loads(saved)["decoding"]["sieve"]
    result = resolver.resolve("Sari menjual sepedanya. Sari senang.")
    assert len(result.links) == sum(len(cluster) - 1 for cluster in result.clusters) > 0


def test_a_weak_link_does_not_merge_two_named_people_for_a_pronouns_sake():
    """Once the pronoun has a name, it gains nothing from another."""
    kinds, weak = [Kind.NAME, Kind.FEMININE, Kind.NAME], {(1, 0): 0.3}
    assert best_fitting(table(weak | {(2, 1): 0.99}, kinds), 0.6, {}).chains() == [[1, 2]]
    assert best_fitting(table(weak, kinds), 0.6, {}).chains() == [[0, 1]]


def test_a_weak_link_does_not_give_a_narrator_a_name():
    assert best_fitting(table({(1, 0): 0.3}, [Kind.NAME, Kind.FIRST]), 0.6, {}).chains() == []
    assert best_fitting(table({(1, 0): 0.3}, [Kind.FIRST, Kind.FIRST]), 0.6, {}).chains() == [[0, 1]]
