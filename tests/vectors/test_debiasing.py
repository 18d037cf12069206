import itertools
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

import evenhand as eh
from evenhand.plugins.subspaces import Subspace, orthonormal
from evenhand.vectors import (
    FittedSubspace,
    SubspaceRemover,
    Vectors,
    fit_debiasing,
    fit_subspace,
    read_word_lists,
)
from evenhand.vectors.directions import josec_direction

METHODS = eh.Registry(installed=False).names("subspace")
SEEDS = st.integers(0, 2**32)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def registry_with(build):
    class Builder:
        pass

    class Plugin:
        @eh.hookimpl
        def register_subspace_builders(self, register):
            register("mine", Builder)

    Builder.build = staticmethod(build)
    return eh.Registry([Plugin()], installed=False)


@given(SEEDS)
def test_josec_ignores_signs_and_order(seed):
    rng = np.random.default_rng(seed)
    bases = [orthonormal(rng.standard_normal((2, 9))) for _ in range(3)]
    changed = [bases[at] * rng.choice([-1, 1], (2, 1)) for at in rng.permutation(3)]
    np.testing.assert_allclose(josec_direction(changed), josec_direction(bases), atol=1e-9)


def test_josec_ignores_the_order_of_the_categories(toy):
    first, *others = (
        fit_subspace(toy, "josec", categories=order).basis
        for order in itertools.permutations(["gender", "race", "religion"])
    )
    np.testing.assert_allclose(others, [first] * 5, atol=1e-9)


@given(SEEDS, st.integers(1, 14), st.integers(2, 70))
def test_neutralised_rows_are_unit_and_orthogonal_to_the_subspace(seed, k, spare):
    rng = np.random.default_rng(seed)
    basis = orthonormal(rng.standard_normal((k, k + spare)))
    rows = rng.standard_normal((5, k + spare)) * 10.0 ** rng.integers(-30, 30, (5, 1))
    result = FittedSubspace("test", (Subspace(basis),)).apply(rows)
    np.testing.assert_allclose(result @ basis.T, 0, atol=2e-5)
    np.testing.assert_allclose(result, unit(rows - rows @ basis.T @ basis), atol=2e-5)


@settings(max_examples=300)
@given(
    arrays(
        np.float32, (12, 6), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)
    ),
    st.sampled_from(METHODS),
    st.sampled_from(["auto", "always"]),
)
def test_no_input_gives_nan(matrix, method, equalize):
    lists = {
        "categories": {
            "one": {"defining_sets": [["a", "b"]]},
            "two": {"defining_sets": [["c", "d"]]},
        },
        "intersections": {"categories": ["one", "two"], "names": {"x": ["e"], "y": ["f"]}},
    }
    try:
        result = eh.debias(Vectors("abcdefghijkl", matrix), method, lists=lists, equalize=equalize)
    except (eh.InputError, eh.PluginError):
        return
    lengths = np.linalg.norm(result.matrix, axis=1)
    assert (np.isclose(lengths, 1, atol=1e-5) | (lengths == 0)).all()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_in_place_by_rows_and_on_one_thread(toy, method, monkeypatch):
    original = toy.matrix.copy()
    result = eh.debias(toy, method)
    assert np.array_equal(toy.matrix, original)
    assert np.array_equal(fit_debiasing(toy, method).rows(range(len(toy))), result.matrix)
    monkeypatch.setenv("EVENHAND_THREADS", "1")
    assert eh.debias(toy, method, in_place=True).matrix is toy.matrix
    assert np.array_equal(toy.matrix, result.matrix)


def test_a_large_matrix_gives_one_result_at_any_thread_count(monkeypatch):
    rows = np.random.default_rng(0).standard_normal((70_000, 50), np.float32)
    subspace = FittedSubspace("test", (Subspace(orthonormal(rows[:3])),))
    results = []
    for threads in "135":
        monkeypatch.setenv("EVENHAND_THREADS", threads)
        results.append((subspace.apply(rows).tobytes(), eh.metrics.mac(rows, [rows[::-1]])))
    assert results[0] == results[1] == results[2]
    rows[69_000, 7] = np.inf
    with pytest.raises(eh.InputError, match="row 69001 holds NaN"):
        subspace.apply(rows)


def test_blas_gets_its_threads_back_after_overlapping_calls(toy):
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(lambda method: eh.debias(toy, method), METHODS * 3))
        assert threadpool_info() == before


def test_kept_equalised_and_neutral_words(toy):
    result = eh.debias(toy, "union", categories=["gender"])
    np.testing.assert_allclose(result["king"], unit(toy["king"]), atol=1e-6)
    assert result["nurse"] @ result["he"] == pytest.approx(
        result["nurse"] @ result["she"], abs=1e-6
    )
    assert result["he"] @ result["she"] < 0.9
    never = eh.debias(toy, "union", categories=["gender"], equalize="never")
    np.testing.assert_allclose(never["he"], unit(toy["he"]), atol=1e-6)


def test_equalising_merges_no_words_unless_asked(gnews):
    paper, default = (eh.debias(gnews, "josec", equalize=rule) for rule in ("always", "auto"))
    assert paper["church"] @ paper["synagogue"] > 0.99999
    assert default["church"] @ default["synagogue"] < 0.9
    assert ["synagogue", "church", "mosque"] in default.neutralized_sets
    assert paper.neutralized_sets == []


def test_zero_rows_and_repeated_words_are_kept(toy):
    extra = np.vstack([np.zeros(toy.dims), toy["he"][::-1]])
    result = eh.debias(Vectors([*toy.words, "void", "he"], np.vstack([toy.matrix, extra])))
    assert result.words[-2:] == ["void", "he"]
    assert not result["void"].any()
    assert np.linalg.norm(result.matrix[-1]) == pytest.approx(1)


def test_a_word_is_sought_as_written_and_then_in_other_cases():
    vectors = Vectors(["bill", "Bill", "ANN", "Eve", "zero"], [[1], [1], [1], [1], [0]])
    found = vectors.find(["Bill", "BILL", "Ann", "eve", "zero", "absent"])
    assert found == {"Bill": 1, "BILL": 0, "Ann": 2, "eve": 3}


def test_missing_words_are_named_and_too_many_are_an_error(toy):
    def without(*words):
        rows = [at for at, word in enumerate(toy) if word not in words]
        return Vectors([toy.words[at] for at in rows], toy.matrix[rows])

    assert eh.debias(without("mosque", "nurse")).missing == ["mosque", "nurse"]
    sets = read_word_lists().categories["religion"].defining_sets
    few = without(*(words[0] for words in sets[1:]))
    with pytest.raises(eh.InputError, match=r"1 of the 5 .*'religion'.*'synagogue'.*--category"):
        eh.debias(few)
    assert len(eh.debias(few, categories=["gender"])) == len(few)


def test_gensim_vectors(toy):
    want = eh.debias(toy).matrix
    keyed = toy.to_gensim()
    keyed.fill_norms()
    assert np.array_equal(eh.debias(keyed).matrix, want)
    eh.debias(keyed, in_place=True)
    assert keyed.most_similar(keyed["nurse"], topn=1) == [("nurse", pytest.approx(1))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "hard"}, "no subspace 'hard'.*'josec'"),
        ({"k": 0}, "k must be"),
        ({"equalize": True}, "equalize must be"),
        ({"categories": ["age"]}, "no category 'age'"),
        ({"method": "sequential:order=race"}, "must name each"),
        ({"method": "ridge:penalty=-1"}, "0 or more"),
    ],
)
def test_bad_options(toy, options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.debias(toy, **options)


def test_leace_gives_every_group_the_same_mean(toy):
    (step,) = fit_subspace(toy, "leace").steps
    for category in read_word_lists().categories.values():
        sets = unit(np.array([[toy[word] for word in words] for words in category.defining_sets]))
        means = (sets - (sets - step.centre) @ step.readout.T @ step.basis).mean(axis=0)
        np.testing.assert_allclose(means - means[0], 0, atol=1e-6)


def test_ridge_with_no_penalty_is_the_residual_of_a_regression(toy):
    (step,) = fit_subspace(toy, "ridge:penalty=0").steps
    rows = unit(toy.matrix.astype(float))
    rows -= rows.mean(axis=0)
    slopes = np.linalg.lstsq(rows @ step.readout.T, rows)[0]
    np.testing.assert_allclose(step.basis, slopes, atol=1e-4)


def test_a_plugin_builder(toy):
    registry = registry_with(lambda evidence: 3 * np.eye(evidence.dims)[0])
    assert eh.debias(toy, "mine", registry=registry)["nurse"][0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda e: None, "returned None"),
        (lambda e: np.ones(e.dims + 1), "shape"),
        (lambda e: np.full(e.dims, np.nan), "NaN"),
        (lambda e: np.zeros(e.dims), "no direction"),
        (lambda e: np.eye(e.dims), "remove all"),
        (lambda e: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_builder_is_named(toy, build, message):
    with pytest.raises(eh.PluginError, match=f"'mine'.*{message}"):
        eh.debias(toy, "mine", registry=registry_with(build))


@pytest.mark.parametrize("method", ["ridge", "sequential", "leace"])
def test_a_subspace_is_saved_and_loaded(toy, tmp_path, method):
    subspace, file = fit_subspace(toy, method), tmp_path / "subspace"
    subspace.save(file)
    assert np.array_equal(FittedSubspace.load(file).apply(toy.matrix), subspace.apply(toy.matrix))
    file.write_bytes(file.read_bytes()[:-8])
    with pytest.raises(eh.InputError, match="damaged"):
        FittedSubspace.load(file)


def test_version_1_of_the_stored_state():
    state = {"format_version": 1, "method": "josec", "spares": ["defining_sets"]}
    loaded = FittedSubspace.from_state(state, {"0.basis": [[1, 0, 0]]})
    np.testing.assert_allclose(loaded.apply([[9, 3, 4]]), [[0, 0.6, 0.8]], atol=1e-6)
    for changed, parts, message in [
        (state | {"format_version": 2}, {}, "format 2"),
        (state, {}, "incomplete"),
        (state, {"0.basis": [[np.nan, 0]]}, "NaN"),
        (state, {"0.basis": [[1, 0]], "0.readout": [[1]]}, "readout"),
    ]:
        with pytest.raises(eh.InputError, match=message):
            FittedSubspace.from_state(changed, parts)


def test_a_subspace_is_a_scikit_learn_transformer(toy):
    subspace = fit_subspace(toy, "union", categories=["gender"])
    along = toy.matrix @ subspace.basis[0]
    labels = along > np.median(along)
    assert LogisticRegression().fit(toy.matrix, labels).score(toy.matrix, labels) > 0.95
    pipeline = clone(make_pipeline(SubspaceRemover(subspace), LogisticRegression()))
    pipeline = pickle.loads(pickle.dumps(pipeline.fit(toy.matrix, labels)))
    assert pipeline.score(toy.matrix, labels) < 0.7


def test_debiasing_imports_neither_scikit_learn_nor_scipy(toy_file):
    code = (
        "import sys, evenhand as eh; eh.debias(eh.read_vectors(sys.argv[1]));"
        "assert not {'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, toy_file], check=True)
