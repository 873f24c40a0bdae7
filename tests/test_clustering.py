import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coref_cnn import clustering
from coref_cnn.clustering import Links, best_first, supp_bf_2
from coref_cnn.clustering.choice import CHOICES, support
from coref_cnn.common.errors import CorefError

SIZE = 8
PAIRS = [(antecedent, anaphor) for anaphor in range(SIZE) for antecedent in range(anaphor)]
probabilities = st.sampled_from([0.1, 0.3, 0.5, 0.55, 0.6, 0.8, 0.85, 0.9, 0.95, 1.0])
tables = st.dictionaries(st.sampled_from(PAIRS), st.tuples(probabilities, st.sampled_from([0, 0.05, 0.25])), min_size=0)


def algorithm_1(m_ant, m_ana, all_mpairs, conf_thresh):
    """Ross and Bhattacharyya's Algorithm 1, line by line. `all_mpairs` maps the coreferent pairs to P."""
    supp = 0
    confident_mpairs = {pair for pair, p in all_mpairs.items() if p > conf_thresh}
    for m_i, m_j in all_mpairs:
        if m_j == m_ana and ((m_i, m_ant) in confident_mpairs or (m_ant, m_i) in confident_mpairs):
            supp += all_mpairs.get((m_i, m_ant)) or all_mpairs[m_ant, m_i]
    return supp


def reference(name, table, threshold):
    all_mpairs = {pair: p for pair, (p, _) in table.items() if p > threshold}

    def confidence(pair):
        p, variance = table[pair]
        weight, conf_thresh = {
            "supp_bf": (0.5, 0.9),
            "supp_bf_1": (0.5 * p, 0.8),
            "supp_bf_2": (1 / (1 + variance), 0.8),
        }.get(name, (1, 1))
        return (
            0
            if name == "closest_first"
            else round(weight * p + (1 - weight) * algorithm_1(*pair, all_mpairs, conf_thresh), 12)
        )

    chains = [{mention} for mention in range(SIZE)]
    for anaphor in range(SIZE):
        candidates = [pair for pair in all_mpairs if pair[1] == anaphor]
        if candidates and name != "aggressive_merge":
            candidates = [max(candidates, key=lambda pair: (confidence(pair), pair[0]))]
        for pair in candidates:
            joined = [chain for chain in chains if chain & set(pair)]
            chains = [chain for chain in chains if chain not in joined] + [set().union(*joined)]
    return sorted(sorted(chain) for chain in chains if len(chain) > 1)


def links_of(table):
    return Links(
        SIZE,
        [b for _, b in table],
        [a for a, _ in table],
        [p for p, _ in table.values()],
        [v for _, v in table.values()],
    )


@pytest.mark.parametrize("name", CHOICES)
@settings(max_examples=150)
@given(tables, st.sampled_from([0.2, 0.5, 0.85]))
def test_clusterers_equal_the_literal_algorithm(name, table, threshold):
    assert getattr(clustering, name)(links_of(table), threshold=threshold) == reference(name, table, threshold)


def test_the_worked_example():
    links = Links(4, [1, 3, 3, 3], [0, 0, 1, 2], [1, 0.6, 0.55, 0.8], variance=[0] * 4)
    assert support(links, 0.9).tolist() == [0, 1, 1, 0]
    assert clustering.supp_bf(links) == clustering.supp_bf_1(links) == [[0, 1, 3]]
    assert best_first(links) == supp_bf_2(links) == [[0, 1], [2, 3]]


@given(tables, st.lists(st.booleans(), min_size=SIZE, max_size=SIZE))
def test_excluded_singletons_join_no_chain_and_give_no_support(table, excluded):
    remaining = {pair: value for pair, value in table.items() if not excluded[pair[0]] and not excluded[pair[1]]}
    assert clustering.supp_bf(links_of(table).without(excluded)) == reference("supp_bf", remaining, 0.5)


def test_sure_links_replace_or_add_rows():
    links = Links(3, [1], [0], [0.2], [0.1]).with_sure_links(np.array([2, 1]), np.array([0, 0]))
    assert (links.anaphor.tolist(), links.probability.tolist(), links.variance.tolist()) == ([1, 2], [1, 1], [0, 0])


def test_supp_bf_2_says_when_the_variance_is_missing():
    with pytest.raises(CorefError, match="variance"):
        supp_bf_2(Links(2, [1], [0], [0.9]))


@pytest.mark.parametrize(
    "columns",
    [
        ([0], [1], [0.5]),
        ([5], [0], [0.5]),
        ([1], [0], [np.nan]),
        ([1, 1], [0, 0], [0.1, 0.2]),
        ([1], [0], []),
        ([1.5], [0], [1]),
    ],
)
def test_bad_tables_are_refused(columns):
    with pytest.raises(CorefError):
        Links(3, *columns)


def test_odds_are_capped_and_shared_with_no_antecedent():
    links = Links(4, [1, 2, 2], [0, 0, 1], [1, 0.5, 0.75])
    odds, total, share = links.odds(1e9)
    assert odds == pytest.approx([1e9, 1, 3]) and total == pytest.approx([1, 1e9, 5, 1])
    assert share == pytest.approx([1, 0.2, 0.6])
    assert links.odds(1e9, void=[2]).share == pytest.approx([1, 0.5, 0])
