import json

OPTIONS = ("--ocr", "tesseract", "--tagger", "none")


def test_one_line_for_each_image(cli, caption, tmp_path):
    caption().save(tmp_path / "a.png")
    assert cli("image", tmp_path / "a.png", *OPTIONS).json == {
        "image": str(tmp_path / "a.png"),
        "text": "HELLO WORLD",
        "tags": {},
        "ocr": "tesseract",
        "tagger": "none",
        "notes": [],
    }


def test_an_unreadable_image_has_no_text_and_stops_nothing(cli, caption, tmp_path):
    caption().save(tmp_path / "a.png")
    run = cli("image", tmp_path / "\x1b[2J.png", tmp_path / "a.png", *OPTIONS)
    failed, read = map(json.loads, run.out.splitlines())
    assert (run.code, set(failed), read["text"]) == (4, {"image", "error"}, "HELLO WORLD")
    assert "1 of 2" in run.err
    assert "\x1b" not in run.out + run.err


def test_an_unknown_engine_is_bad_input(cli):
    run = cli("image", "a.png", "--ocr", "psychic")
    assert (run.code, run.out) == (2, "")
    assert "'tesseract'" in run.err


def test_nothing_is_kept_unless_asked(cli, caption, tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_IMAGE_CACHE", str(tmp_path / "cache"))
    caption().save(tmp_path / "a.png")
    plain = cli("image", tmp_path / "a.png", *OPTIONS).json
    assert not (tmp_path / "cache").exists()
    assert cli("image", tmp_path / "a.png", "--cache", *OPTIONS).json == plain
    assert len(list((tmp_path / "cache").rglob("*.json"))) == 1
