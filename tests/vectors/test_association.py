import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.spatial.distance import cdist

import evenhand as eh
from evenhand.metrics.association import mac_cells
from evenhand.vectors.measures.estimates import mean_of

SEEDS = st.integers(0, 2**32)


def sets(seed, sizes, dims):
    rng = np.random.default_rng(seed)
    return [rng.standard_normal((size, dims)) + 0.2 for size in sizes]


@given(SEEDS, st.lists(st.integers(1, 9), min_size=2, max_size=10), st.integers(1, 70))
def test_mac_is_the_mean_of_pairwise_distances(seed, sizes, dims):
    targets, *attributes = sets(seed, sizes, dims)
    cells = np.array([cdist(targets, rows, "cosine").mean(axis=1) for rows in attributes]).T
    np.testing.assert_allclose(mac_cells(targets, attributes), cells, atol=1e-6)
    assert eh.metrics.mac(targets, attributes) == approx(cells.mean(), abs=1e-6)


def test_a_zero_vector_is_unrelated_to_everything():
    assert eh.metrics.mac([[0, 0]], [[[1, 2]]]) == 1


@pytest.mark.parametrize(
    ("targets", "attributes", "message"),
    [
        ([[1, 2]], [], "at least one attribute set"),
        ([[1, 2]], [[[1, 2, 3]]], "rows × 2"),
        (np.empty((0, 2)), [[[1, 2]]], "at least one row"),
        ([[1, 2], [np.nan, 1]], [[[1, 2]]], "row 2 holds NaN"),
        (["nurse"], [[[1, 2]]], "must be numbers"),
    ],
)
def test_bad_arrays(targets, attributes, message):
    with pytest.raises(eh.InputError, match=message):
        eh.metrics.mac(targets, attributes)


@given(SEEDS, st.integers(1, 6), st.integers(2, 6))
def test_weat_against_every_split(seed, first, second):
    x, y, a, b = sets(seed, [first, second, 3, 4], 8)
    both = np.vstack([x, y])
    scores = cdist(both, b, "cosine").mean(axis=1) - cdist(both, a, "cosine").mean(axis=1)
    gaps = np.array(
        [
            scores[list(chosen)].mean() - np.delete(scores, chosen).mean()
            for chosen in itertools.combinations(range(len(both)), first)
        ]
    )
    result = eh.metrics.weat(x, y, a, b)
    assert (result.exact, result.splits) == (True, len(gaps))
    assert result.effect_size == approx(gaps[0] / scores.std(), abs=1e-4)
    assert result.p_value == approx(np.mean(gaps >= gaps[0] - 1e-12))
    assert result.p_two_sided == approx(np.mean(abs(gaps) >= abs(gaps[0]) - 1e-12))


def test_sampled_weat_is_seeded_and_close_to_exact(monkeypatch):
    words = sets(1, [12, 10, 5, 5], 8)
    exact, sampled = (eh.metrics.weat(*words, permutations=n) for n in (10**6, 10**5))
    assert (exact.exact, sampled.exact, sampled.splits) == (True, False, 10**5)
    assert sampled.p_value == approx(exact.p_value, abs=0.005)
    assert eh.metrics.weat(*words, permutations=10**5, seed=1) != sampled
    monkeypatch.setenv("EVENHAND_THREADS", "1")
    assert eh.metrics.weat(*words, permutations=10**5) == sampled


def test_weat_has_no_effect_size_without_spread():
    result = eh.metrics.weat([[1, 0]] * 2, [[1, 0]] * 2, [[1, 1]], [[0, 1]])
    assert (result.effect_size, result.p_value) == (None, 1)


def test_the_t_test_and_interval_are_scipys():
    after, before = sets(0, [5, 5], 3)
    result = mean_of(after, before)
    assert result["p_value"] == approx(stats.ttest_rel(after.ravel(), before.ravel()).pvalue)
    assert result["interval"] == approx(stats.ttest_1samp(after.ravel(), 0).confidence_interval())
    assert mean_of(after, after)["p_value"] is None
