"""`evenhand audit`: exit codes, messages and files."""

import pytest

POSTS = "examples/posts.csv"
GOOD = "id,text,label,s\n1,a,1,0.9\n2,b,0,0.1\n"


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        ("", "", "has no rows"),
        ("text,label\n", "", "has no rows"),
        ("a,b\nx,1\n", "", "Its columns: 'a', 'b'. Name one with --text"),
        (GOOD, "--text body", "no column 'body'"),
        ("text,verdict\nx,1\ny,0\n", "", "Name one with --label"),
        ("text,label\nx,hate\ny,fine\n", "", "'hate', 'fine'. Say which"),
        ("text,label\nx,hate\ny,fine\n", "--positive hat", "No row has the label 'hat'"),
        ("text,label\nx,1\ny,1\n", "", "No row is negative"),
        ("text,label,label\nx,1,0\n", "", "2 columns named"),
        ("text,label\nx,1\nsecret, words,0\n", "", "row 2 below the header: 3 cells"),
        ('text,label\n"a, b",1\n"secret,0\nz,1\n', "", "line 3: a cell opens a quote"),
        (b"text,label\nx,1\nsecret\xe9,0\n", "", "line 3: not UTF-8"),
        (GOOD + "3,c,1,high\n", "--scores s", "Row 3: the scores must be numbers"),
        (GOOD + "3,c,1,7\n", "--scores s", "Row 3: the score is not from 0 to 1"),
        (GOOD, "--scores s --threshold 50", "so must --threshold"),
        (GOOD, "--where label=3", "The column holds: '1', '0'"),
        (GOOD, "--join other.csv", "go together"),
        (GOOD, "--join other.csv --id id", "no matching id"),
        (GOOD + "2,c,1,0\n", "--join other.csv --id id", "rows 2 and 3 have the same id"),
        (GOOD, "--fail-if overall.fdep>1", "no metric 'overall.fdep'"),
        (GOOD, "--model nowhere.at_all:f", "Cannot import"),
        (GOOD, "--lexicon absent.txt", "no file absent.txt"),
        (GOOD, "--encoding klingon", "unknown encoding"),
        (GOOD, "--json t.csv", "it is an input"),
        (GOOD, "--json absent/r.json", "does not exist"),
    ],
)
def test_bad_input_gives_the_cause_and_no_output(cli, tmp_path, monkeypatch, content, flags, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    (tmp_path / "other.csv").write_text("id,more\n1,0\n9,1\n")
    (tmp_path / "r.html").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = cli("audit", "t.csv", "--html", "r.html", *flags.split())
    assert (run.code, run.out) == (2, "")
    assert words in run.err
    assert "secret" not in run.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("overall.fped>0.5", 3),
        ("overall.fped > 5", 0),
        ("groups.bpsn_auc<0.9", 3),
        ("groups.bpsn_auc<0.5", 0),
        ("elements.data_score>0.1", 3),
        ("overall.flip_rate>1", 3),
        ("baseline.change.auc<-1", 3),
    ],
)
def test_a_rule_trips_when_it_holds_or_is_null(cli, tmp_path, rule, code):
    run = cli("audit", POSTS, "--scores", "score", "--fail-if", rule, "--json", tmp_path / "r.json")
    assert (run.code, "Tripped" in run.err) == (code, bool(code))
    assert (tmp_path / "r.json").exists()


def test_the_json_has_its_documented_keys(cli):
    report = cli("audit", POSTS, "--scores", "score", "--json", "-").json
    assert (report["schema_version"], report["rows"]) == (1, 3_000)
    assert {"auc", "fpr", "fnr", "fped", "fned", "fped_interval"} <= report["overall"].keys()
    assert {"name", "n", "fpr", "fnr", "subgroup_auc", "bpsn_auc", "bnsp_auc"} <= {
        *report["groups"][0]
    }
    assert {"name", "kind", "rows", "data_score", "model_score"} <= report["elements"][0].keys()


def test_example_rows_can_be_turned_off(cli, tmp_path):
    for flag, quoted in (("--examples", True), ("--no-examples", False)):
        run = cli(
            "audit", POSTS, "--scores", "score", flag, "--html", tmp_path / "r.html", "--json", "-"
        )
        assert ("For the record" in run.out) == quoted
        assert ("For the record" in (tmp_path / "r.html").read_text()) == quoted
