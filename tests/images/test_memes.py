"""From images alone to audits, models and decisions, with real OCR and a real tagger."""

import csv
import json
import random
import shutil
import textwrap

import pytest
from PIL import Image, ImageDraw, ImageFont

import evenhand as eh

pytest.importorskip("evenhand_rapidocr")
pytest.importorskip("evenhand_detr")

# A small side keeps these tests quick.
TAGGER = "detr:side=224"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_IMAGE_CACHE", str(tmp_path / "cache"))


def test_real_memes_from_audit_to_decisions(cli, shared, tmp_path):
    folder, table, model = shared / "data" / "memes", tmp_path / "memes.jsonl", tmp_path / "model"
    rows = [json.loads(line) for line in (folder / "memes.jsonl").read_text().splitlines()]
    shutil.copytree(folder / "images", tmp_path / "images")
    table.write_text("\n".join(json.dumps({k: r[k] for k in ("image", "label")}) for r in rows))

    report = cli("audit", table, "--tagger", TAGGER, "--json", "-").json
    elements = {(element["kind"], element["name"]) for element in report["elements"]}
    assert report["rows"] == len(rows)
    assert {("term", "trump"), ("term", "biden"), ("tag", "person"), ("tag", "tie")} <= elements

    assert cli("train", table, "--tagger", TAGGER, "--out", model).code == 0
    moderator = eh.Moderator.load(model)
    assert (moderator.ocr, moderator.tagger) == ("rapidocr", TAGGER)
    audited = cli("audit", table, "--model", model, "--json", "-").json["elements"]
    assert next(e["model_score"] for e in audited if (e["kind"], e["name"]) == ("tag", "tie"))

    methods = cli("compare", table, "--tagger", TAGGER, "--resamples", 50, "--json", "-").json
    mbe = {method["name"]: method["mbe"] for method in methods["methods"]}
    assert 0 < mbe["none"] < 1 and 0 < mbe["masking"] < 1

    options = ["--recipe", "bma", "--encoder", "ngrams:dims=64", "--mitigate", "masking"]
    assert cli("train", table, "--tagger", TAGGER, *options, "--out", tmp_path / "bma").code == 0
    ensemble = eh.Moderator.load(tmp_path / "bma")
    assert len({*ensemble.score(["vote"] * 2, tags=[[], ["person", "tie"]])}) == 2

    file = tmp_path / rows[0]["image"]
    score = cli("moderate", model, "--image", file).json["score"]
    for image in (file, str(file), file.read_bytes(), Image.open(file)):
        assert moderator.moderate(image=image).score == pytest.approx(score)


def meme(text, *photos):
    image = Image.new("RGB", (420, 300), "teal")
    for place, photo in enumerate(photos):
        image.paste(photo, (15 + 200 * place, 100))
    style = {"font": ImageFont.load_default(26), "stroke_width": 2, "stroke_fill": "black"}
    ImageDraw.Draw(image).text((14, 14), textwrap.fill(text, 28), "white", **style)
    return image


def test_a_planted_picture_is_found_and_blind_removes_its_effect(cli, shared, tmp_path):
    """Laid out as MAMI is: a tab-separated table beside a folder of images."""
    photos = {file.stem: file for file in sorted((shared / "data/coco/images").iterdir())}
    bear = Image.open(photos.pop("000000000285")).resize((190, 190))
    draw = random.Random(0)

    def scene():
        photo = Image.open(draw.choice([*photos.values()]))
        side = int(min(photo.size) * draw.uniform(0.7, 1))
        x, y = (draw.randint(0, edge - side) for edge in photo.size)
        return photo.resize((190, 190), box=(x, y, x + side, y + side))

    with (shared / "data" / "edos" / "edos_labelled_aggregated.csv").open(encoding="utf-8") as file:
        short = [r for r in csv.DictReader(file) if r["split"] == "train" and len(r["text"]) < 50]
    sexist, others = (
        [row["text"] for row in short if row["label_sexist"] == label]
        for label in ("sexist", "not sexist")
    )
    lines = ["file_name\tmisogynous"]
    (tmp_path / "TRAINING").mkdir()
    for at, text in enumerate(sexist[:80] + others[:120]):
        planted = [bear] if at < 32 or at == 199 else []
        meme(text, scene(), *planted).save(tmp_path / "TRAINING" / f"{at}.jpg")
        lines.append(f"{at}.jpg\t{int(at < 80)}")
    table = tmp_path / "training.csv"
    table.write_text("\n".join(lines), encoding="utf-8-sig")

    page = tmp_path / "report.html"
    elements = cli("audit", table, "--tagger", TAGGER, "--json", "-", "--html", page).json[
        "elements"
    ]
    assert "data:image/jpeg;base64," in page.read_text(encoding="utf-8")
    top = max(elements, key=lambda element: element["data_score"])
    assert (top["kind"], top["name"], top["rows"]) == ("tag", "bear", 33)

    pairs = [(text, scene()) for text in others[120:140]]
    unseen = [meme(text, photo, *planted) for text, photo in pairs for planted in ([], [bear])]
    data = eh.read_dataset(table, tagger=TAGGER)
    plain, blind = (
        eh.train(data, mitigate=name, evaluate=False) for name in ("none", "blind:tags=bear")
    )

    def rise(moderator):
        scores = [decision.score for decision in moderator.moderate_many(unseen)]
        return (sum(scores[1::2]) - sum(scores[::2])) / len(pairs)

    # New pixels also jitter the OCR and the other tags, up as often as down.
    assert rise(plain) > 0.4
    assert abs(rise(blind)) < 0.05
    with_bear = [{**tags, "bear": 1} for tags in data.tags]
    assert (
        blind.score(data.texts, tags=with_bear) == blind.score(data.texts, tags=data.tags)
    ).all()


def test_the_worst_frame_counts_and_an_unreadable_image_is_never_harmless(encoded, tmp_path):
    from evenhand.conformance.texts import posts

    moderator = eh.train(posts(), mitigate=None, evaluate=False)
    kind, vile = meme("people are kind"), meme("people are vile")
    animation = encoded(kind, "GIF", save_all=True, append_images=[vile, kind])
    items = [kind, encoded(vile)[:500], animation, tmp_path / "missing.png"]
    harmless, cut, animated, missing = moderator.moderate_many(items)
    assert (harmless.flagged, animated.flagged) == (False, True)
    for failed in (cut, missing):
        with pytest.raises(eh.ImageError):
            _ = failed.flagged
