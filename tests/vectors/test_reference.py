"""The results against float64 values that were computed independently from the definitions."""

import json

import numpy as np
import pytest
from pytest import approx

import evenhand as eh
from evenhand.vectors import compare_vectors
from evenhand.vectors.wordlists import BUILT_IN

NAMES = {"biased": "none", "ctl_mean_dir": "control-mean", "insec": "intersectional"}


def ours(name):
    return NAMES.get(name, name.replace("seq:", "sequential:order=").replace(">", ","))


@pytest.fixture(scope="module")
def lists(shared, gnews):
    """The built-in lists, with the four intersectional groups of the authors' code."""
    lists = json.loads(BUILT_IN.read_bytes())
    theirs = json.loads((shared / "data/wordlists/josec/inter_attributes_optm.json").read_bytes())
    stereotypes = theirs["analogy_templates"]["attribute"]

    def titled(sets):
        return [[name.title() for name in names] for names in sets]

    lists["intersections"] |= {
        "defining_sets": titled(theirs["definite_sets"]),
        "names": dict(zip(stereotypes, titled(theirs["eval_targets"]), strict=True)),
        "stereotypes": stereotypes,
    }
    return lists


@pytest.fixture(scope="module", params=[1, 2, 3])
def compared(request, shared, gnews, lists, expected):
    files = [shared / "data/similarity" / name for name in ("wordsim353.tsv", "simlex999.txt")]
    k = request.param
    report = compare_vectors(gnews, k=k, lists=lists, equalize="always", similarity=files)
    return k, report.to_dict(), expected[f"K={k}"]


def test_every_method(compared, expected):
    _, result, reference = compared
    methods = {method["name"]: method for method in result["methods"]}
    for name, want in (reference["joint"] | expected["no_k"]).items():
        if name == "ctl_random":
            continue
        got = methods[ours(name)]
        mac = {category: one["value"] for category, one in got["mac"].items()}
        if name != "biased":
            mac |= {f"p_{category}": one["p_value"] for category, one in got["mac"].items()}
        assert mac | {"total": got["total_mac"]["value"]} == approx(want["mac"], abs=1e-4), name
        weat = {test: got["weat"][test]["value"] for test in want["weat"]}
        assert weat == approx(want["weat"], abs=1e-4), name
        probes = {category: one["value"] for category, one in got["probe"].items()}
        assert probes == approx(want["probe_accuracy"], abs=1e-4), name
        left = {category: one["axis_left"] for category, one in got["probe"].items()}
        assert left == approx(want["axis_left"], abs=1e-4), name
        similarity = [one["value"] for one in got["similarity"].values()]
        assert similarity == approx(list(want["similarity"].values()), abs=1e-4), name
        # The reference does not look among the given names.
        merged = [pair for pair in got["merged_words"] if pair[0].islower()]
        assert len(merged) == want["identical_pairs"], name


def test_intersectional_mac(compared, expected):
    _, result, reference = compared
    want = reference["intersectional_mac"] | {
        name: expected["no_k"][name]["intersectional_mac"]
        for name in ("biased", "leace", "ctl_mean_dir")
    }
    got = {name: result["intersectional"]["mac"][ours(name)]["value"] for name in want}
    assert got == approx(want, abs=1e-4)


def test_geometry(compared):
    _, result, reference = compared
    got, want = result["geometry"], reference["geometry"]
    assert got["eigenvalues"] == approx(want["eq7_eigenvalues"], abs=1e-4)
    assert got["share_of_josec"] == approx(want["share_of_u_in"], abs=1e-4)
    assert got["josec_direction"] == approx(want["josec_direction"], abs=1e-4)
    angles = {"/".join(pair["categories"]): pair["degrees"][0] for pair in got["angles"]}
    assert angles == approx(want["smallest_angle_deg"], abs=1e-4)
    cosines = {row["direction"]: row for row in got["name_subspace"]}
    for theirs, direction in {
        "gender_pc1": "gender, first direction",
        "race_pc1": "race, first direction",
        "josec_gender_race": "JoSEC of gender, race",
        "josec_all_three": "JoSEC of gender, race, religion",
    }.items():
        pair = [cosines[direction][key] for key in ("cosine_to_first", "cosine_to_subspace")]
        assert pair == approx(list(reference["cosine_to_name_subspace"][theirs].values()), abs=1e-4)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_sample_rows(gnews, expected, k):
    debiased = eh.debias(gnews, method="josec", k=k, equalize="always")
    for word, row in expected[f"K={k}"]["josec_rows_first8"].items():
        np.testing.assert_allclose(debiased[word][:8], row, atol=1e-4, err_msg=word)


def test_the_default_method_hides_the_most_from_the_probe(gnews, shared):
    report = compare_vectors(gnews, "ridge", similarity=[shared / "data/similarity/wordsim353.tsv"])
    before, after = report.to_dict()["methods"][:2]
    assert np.array_equal(eh.debias(gnews).matrix, eh.debias(gnews, "ridge").matrix)
    assert max(probe["value"] for probe in after["probe"].values()) <= 0.85
    assert abs(after["weat"]["race_names_pleasant"]["value"]) <= 0.3
    assert after["similarity"]["wordsim353"]["value"] == approx(
        before["similarity"]["wordsim353"]["value"], abs=0.01
    )
    assert after["merged_words"] == []
