"""train, mitigate, compare and moderate on the command line."""

import io
import json
import shutil

import pytest
from PIL import Image, ImageDraw, ImageFont

import evenhand as eh


def lines(run, code=0):
    assert run.code == code, run.err
    return [json.loads(line) for line in run.out.splitlines()]


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "m.evenhand")
    return tmp_path / "m.evenhand"


def test_train_then_audit(cli, table, tmp_path):
    out = tmp_path / "m.evenhand"
    options = ["--mitigate", "blind:terms=bus,park", "--mitigate", "offset", "--threshold", 0.4]
    card = cli("train", table, "--out", out, *options, "--json", "-").json
    assert card == eh.Moderator.load(out).card
    assert card["mitigation"]["applied"] == ["blind:terms=bus,park", "offset"]
    report = cli("audit", table, "--model", out, "--resamples", 10, "--json", "-").json
    assert (report["threshold"], report["row_counts"]["trained_on"]) == (0.4, 1_500)


def test_train_prints_what_auto_chose(cli, table, tmp_path):
    run = cli("train", table, "--out", tmp_path / "m.evenhand")
    assert run.code == 0
    assert "Applied:" in run.out
    assert "Macro-F1" in run.out


def test_outputs_never_replace_inputs(cli, table, tmp_path):
    before = table.read_bytes()
    assert cli("train", table, "--out", table).code == 2
    assert cli("train", table, "--out", tmp_path / "a", "--json", tmp_path / "a").code == 2
    assert cli("compare", table, "--html", table).code == 2
    assert (table.read_bytes(), list(tmp_path.iterdir())) == (before, [])


def test_moderate_texts_lines_and_tables(cli, saved, model, table, monkeypatch):
    texts = ["filthy vermin", "lovely \x1b[31m"]
    expected = [model.moderate(text).to_dict() for text in texts]
    assert lines(cli("moderate", saved, *texts)) == expected
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\r\n".join(texts).encode())))
    assert lines(cli("moderate", saved, "-")) == expected
    rows = lines(cli("moderate", saved, "--data", table, "--where", "label=1"))
    data = eh.read_dataset(table, where="label=1")
    pairs = zip(data.row_numbers.tolist(), data.texts, strict=True)
    assert rows == [{"row": row, **model.moderate(text).to_dict()} for row, text in pairs]


def test_a_table_with_tags_gets_the_decisions_of_the_library(cli, tagged, tmp_path):
    tags = [{f'"{name}" \\é': chance for name, chance in held.items()} for held in tagged.tags]
    model = eh.train(eh.Dataset(tagged.texts, tagged.labels, tags=tags), mitigate="offset")
    model.save(saved := tmp_path / "model")
    items = [{"text": text, "tags": held} for text, held in zip(tagged.texts, tags, strict=True)]
    (table := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, items)))
    lines = cli("moderate", saved, "--data", table, "--tags", "tags").out.splitlines()
    decisions = [decision.to_dict() for decision in model.moderate_many(items)]
    assert [*map(json.loads, lines)] == [{"row": n, **d} for n, d in enumerate(decisions, 1)]
    assert any(reason["kind"] == "tag" for decision in decisions for reason in decision["reasons"])


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_moderate_images(cli, saved, tmp_path):
    image = Image.new("RGB", (520, 160), "white")
    ImageDraw.Draw(image).text((20, 50), "FILTHY VERMIN", "black", ImageFont.load_default(48))
    image.save(tmp_path / "a.png")
    (one,) = lines(cli("moderate", saved, "--image", tmp_path / "a.png", "--ocr", "tesseract"))
    assert one["flagged"]
    (tmp_path / "t.csv").write_text("text,image\n,a.png\n,gone.png\n,../a.png\nlovely,\n")
    options = ["--data", tmp_path / "t.csv", "--image", "image", "--ocr", "tesseract"]
    rows = lines(cli("moderate", saved, *options), code=4)
    assert [row.get("flagged") for row in rows] == [True, None, None, False]
    assert rows[0]["score"] == one["score"]
    assert set(rows[1]) == {"row", "error", "model_id"}


@pytest.mark.parametrize(
    "arguments", [[], ["a", "--data", "x.csv"], ["a", "--scores", "s"], ["a", "--reasons", -1]]
)
def test_moderate_refuses_bad_arguments(cli, saved, arguments):
    assert cli("moderate", saved, *arguments).code == 2


def test_mitigate_then_moderate(cli, table, tmp_path):
    out = tmp_path / "c.evenhand"
    assert cli("mitigate", table, "--out", out).code == 2
    assert cli("mitigate", table, "--scores", "score", "--out", out).code == 0
    assert "--score" in cli("moderate", out, "muslims came").err
    assert lines(cli("moderate", out, "muslims came", "--score", 0.6))[0]["score"] < 0.5
    data = eh.read_dataset(table, scores="score")
    rows = lines(cli("moderate", out, "--data", table, "--scores", "score", "--reasons", 0))
    expected = eh.Moderator.load(out).score(data.texts, scores=data.scores)
    assert [row["score"] for row in rows] == expected.tolist()


def test_compare(cli, table):
    quick = ["--resamples", 20, "--json", "-"]
    result = cli("compare", table, "--mitigate", "swap+offset", "--challenge", table, *quick).json
    assert [method["applied"] for method in result["methods"]] == [[], ["swap", "offset"]]
    assert result["challenge_rows"] == 1_500
    result = cli("compare", table, "--scores", "score", "--mitigate", "offset", *quick).json
    assert result["methods"][1]["flip_rate"] is None
    assert cli("compare", table, "--mitigate", "ofset").code == 2
