"""What the cells of each kind of column mean."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evenhand as eh


@pytest.mark.parametrize(
    ("cells", "positive", "expected"),
    [
        (["Toxic", "toxic ", "TOXIC", "nontoxic"], "toxic", [1, 1, 1, 0]),
        (["sexist", "not sexist"], "sexist", [1, 0]),
        (["Yes", "no", "TRUE", "false", "1.0", "0"], None, [1, 0, 1, 0, 1, 0]),
        ([True, False, None], None, [1, 0, -1]),
        ([0, 1, 2], [0, 1], [1, 1, 0]),
        ([0, 1], 0, [1, 0]),
        ([0.49, 0.5, np.nan], None, [0, 1, -1]),
        (["hate", "none", "", "NA"], "hate", [1, 0, -1, -1]),
        (pd.Categorical(["b", "a", None], ["a", "b", "c"]), "a", [0, 1, -1]),
        (pd.array([1, None, 0], "Int64"), None, [1, -1, 0]),
    ],
)
def test_labels(cells, positive, expected):
    assert eh.Dataset([""] * len(cells), cells, positive=positive).labels.tolist() == expected


def members(data):
    rows = data.groups.holders()
    return {name: held.tolist() for name, held in zip(data.groups.names, rows, strict=True)}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["women", "Women ", "women", None], {"women": [0, 1, 2]}),
        (["café", "cafe\u0301", "ｃａｆé", "café.", "café"], {"café": [0, 1, 2, 3, 4]}),
        ([["a", "b"], [], ["b"], None], {"a": [0], "b": [0, 2]}),
        (['["a", "b"]', "['b']", "['a' 'b']"], {"a": [0, 2], "b": [0, 1, 2]}),
        (["a;b", "a"], {"a": [0, 1], "b": [0]}),
        (["White, not Hispanic", "None"], {"White, not Hispanic": [0], "None": [1]}),
    ],
)
def test_groups(cells, expected):
    assert members(eh.Dataset([""] * len(cells), groups=cells)) == expected


def test_no_group_values_name_no_group():
    data = eh.Dataset(
        ["", "", ""], groups=["No_race", "Asian", "None"], no_group=["no_race", "None"]
    )
    assert members(data) == {"Asian": [1]}


def test_jigsaw_layout_is_cut_at_a_half_and_says_so(tmp_path):
    (tmp_path / "t.csv").write_text(
        "id,target,comment_text,male,muslim\n1,0.5,a,0.5,\n2,0.49,b,0.2,1.0\n3,0.0,c,,0.0\n"
    )
    data = eh.read_dataset(tmp_path / "t.csv", group=["male", "muslim"])
    assert (data.labels.tolist(), members(data)) == ([1, 0, 0], {"male": [0], "muslim": [1]})
    assert sum("cut at 0.5" in note for note in eh.audit(data).to_dict()["notes"]) == 2


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('{"Tie": 0.9, "cat": 0.2}', {"tie": 0.9, "cat": 0.2}),
        ({"tie": 0.9}, {"tie": 0.9}),
        (["tie", "cat"], {"tie": 1, "cat": 1}),
        ("tie; cat", {"tie": 1, "cat": 1}),
        (None, {}),
    ],
)
def test_tags(cell, expected):
    assert eh.Dataset([""], tags=[cell]).tags == [expected]


def test_gaps_have_one_outcome_from_a_file_a_list_and_a_frame(tmp_path):
    columns = {
        "text": ["a", None, "c", "d", "e"],
        "label": [1, 0, None, 1, 0],
        "g": ["x", "x", "y", None, "y"],
        "score": [0.9, 0.2, 0.4, 0.6, None],
    }
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv")
    (tmp_path / "t.json").write_text(json.dumps(columns))
    sets = [eh.read_dataset(tmp_path / f, group="g", scores="score") for f in ("t.csv", "t.json")]
    for table in (columns, pd.DataFrame(columns), pl.DataFrame(columns)):
        groups = {"g": table["g"]}
        sets.append(eh.Dataset(table["text"], table["label"], groups=groups, scores=table["score"]))
    first, *others = (eh.audit(data).to_dict() | {"data": ""} for data in sets)
    assert all(other == first for other in others)
    counted = [
        first["row_counts"][k] for k in ("missing_label", "missing_score", "empty_text", "no_group")
    ]
    assert counted == [1, 1, 1, 1]


def test_a_join_matches_ids_in_any_order_and_where_reads_either_file(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,label,part\n1,a,1,x\n2,b,0,x\n3,c,1,y\n4,d,0,x\n")
    (tmp_path / "b.csv").write_text("id;text;s;run\n4.0;D;,4;2\n3;C;0,3;1\n2;B;20%;1\n1;A;0,1;1\n")
    data = eh.read_dataset(
        tmp_path / "a.csv", join=tmp_path / "b.csv", id="id", scores="s", where=["part=X", "run=1"]
    )
    assert (list(data.texts), data.scores.tolist()) == (["a", "b"], [0.1, 0.2])
    assert data.notes == ["2 rows of the file do not meet --where and are left out."]
