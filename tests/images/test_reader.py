import json
import multiprocessing
import pickle
import stat
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from evenhand import InputError, MissingDependencyError, PluginError, Registry
from evenhand.images import ImageError, ImageReader, Reading, read_image


def shade(value):
    return Image.new("RGB", (8, 8), (value, 0, 0))


@pytest.fixture
def redness():
    """A tagger that counts its work, and fails on the shade 13."""

    class Redness:
        cache_key = "1"
        built = seen = 0

        def __init__(self, name="red"):
            self.name = name
            Redness.built += 1

        def tag(self, images):
            Redness.seen += len(images)
            values = [image.getpixel((0, 0))[0] for image in images]
            if 13 in values:
                raise KeyError("unlucky")
            return [{self.name: np.float64(value / 255)} for value in values]

    return Redness


@pytest.fixture
def reader(registry_with, redness):
    def build(factory=redness, tagger="mine", **options):
        registry = registry_with(tagger=factory)
        return ImageReader(ocr=None, tagger=tagger, registry=registry, **options)

    return build


def test_auto_says_when_there_is_no_tagger(caption):
    reading = read_image(caption(), registry=Registry(installed=False))
    assert (reading.text, reading.tags) == ("HELLO WORLD", {})
    assert (reading.ocr, reading.tagger) == ("tesseract", "none")
    assert "No object tagger is installed" in reading.notes[0]
    assert read_image(caption(), ocr=reading.ocr, tagger=reading.tagger).notes == ()


def test_auto_takes_an_installed_tagger_but_no_unmeasured_ocr(registry_with, redness):
    chosen = ImageReader(registry=registry_with(ocr=object, tagger=redness))
    assert (chosen.ocr, chosen.tagger, redness.built) == ("tesseract", "mine", 0)


def test_auto_names_a_broken_package():
    registry = Registry(installed=False)
    registry.broken["evenhand-rapidocr"] = "ImportError: no"
    assert "evenhand-rapidocr failed to load" in ImageReader(registry=registry).notes[-1]


def test_an_image_is_checked_even_with_both_steps_off():
    with pytest.raises(ImageError):
        read_image(b"junk", ocr=None, tagger="none")


def test_an_animation_has_the_highest_probability_of_its_frames(reader, encoded):
    gif = encoded(shade(0), "GIF", save_all=True, append_images=[shade(255), shade(51)])
    reading = reader().read(gif)
    assert [frame.tags["red"] for frame in reading.frames] == [0, 1, 0.2]
    assert reading.tags == {"red": 1}
    assert json.loads(json.dumps(reading.to_dict()))["frames"][1]["index"] == 1


def test_a_failure_is_one_items_error_and_the_rest_keep_their_order(reader, tmp_path):
    sources = [shade(value) for value in range(60)]
    sources[2], sources[30] = b"junk", tmp_path / "absent.png"
    steps = []
    results = reader().read_many(sources, progress=lambda *step: steps.append(step))
    failed = {n: type(result) for n, result in enumerate(results) if type(result) is not Reading}
    assert failed == {2: ImageError, 13: PluginError, 30: ImageError}
    assert "tagger 'mine' failed: KeyError" in str(results[13])
    assert all(results[n].tags == {"red": n / 255} for n in range(60) if n not in failed)
    assert (steps[0][1:], steps[-1][1:]) == ((0, 60), (60, 60))


def test_what_would_fail_every_image_raises(reader):
    class Absent:
        def tag(self, images):
            raise MissingDependencyError("install it")

    with pytest.raises(MissingDependencyError):
        reader(Absent).read_many([shade(0)] * 9)
    with pytest.raises(InputError, match="Bad options"):
        reader(tagger="mine:size=2").read_many([shade(0)])
    with pytest.raises(PluginError, match=r"'mine' has no tag\(images\)"):
        reader(lambda: object()).read_many([shade(0)])
    with pytest.raises(InputError, match="no tagger 'other'"):
        reader(tagger="other")
    with pytest.raises(InputError, match="list of images"):
        reader().read_many("meme.png")


@pytest.mark.parametrize(
    ("kind", "result", "cause"),
    [
        ("tagger", [{"cat": float("nan")}], "nan for 'cat'"),
        ("tagger", [{"cat": 3.2}], "Logits"),
        ("tagger", [{"cat": -0.1}], "Logits"),
        ("tagger", [{"cat": "0.5"}], "not a probability"),
        ("tagger", [{7: 0.5}], "a tag is a name"),
        ("tagger", [], "0 results for 1 images"),
        ("tagger", [["cat"]], "not a Mapping"),
        ("tagger", {"cat": 0.5}, "must return a list"),
        ("ocr", "a", "must return a list"),
        ("ocr", None, "must return a list"),
        ("ocr", [None], "not a str"),
        ("ocr", ["a", "b"], "2 results for 1 images"),
    ],
)
def test_a_broken_contract_names_the_plugin(registry_with, kind, result, cause):
    class Wrong:
        read = tag = staticmethod(lambda images: result)

    steps = {"ocr": None, "tagger": None, kind: "mine"}
    with pytest.raises(PluginError, match=f"'mine' returned.*{cause}"):
        read_image(shade(0), **steps, registry=registry_with(**{kind: Wrong}))


def test_threads_share_one_engine_and_take_turns(reader, redness):
    class Fragile(redness):
        def tag(self, images):
            self.images = images
            time.sleep(0.001)
            return super().tag(self.images)

    shared = reader(Fragile)
    with ThreadPoolExecutor(16) as pool:
        readings = pool.map(shared.read, map(shade, range(20, 100)))
    assert [reading.tags["red"] for reading in readings] == [n / 255 for n in range(20, 100)]
    assert redness.built == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_in_the_middle_of_a_read(reader, redness):
    entered, release = threading.Event(), threading.Event()

    class Slow(redness):
        def tag(self, images):
            if not entered.is_set():
                entered.set()
                release.wait(20)
            return super().tag(images)

    shared = reader(Slow)
    thread = threading.Thread(target=shared.read, args=[shade(0)])
    thread.start()
    entered.wait(20)
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    context.Process(target=lambda: queue.put(shared.read_many([shade(255)])), daemon=True).start()
    try:
        assert queue.get(timeout=10)[0].tags == {"red": 1}
    finally:
        release.set()
        thread.join()


def test_a_used_reader_can_be_pickled(caption):
    used = ImageReader(ocr="tesseract", tagger=None)
    assert used.read(caption()) == pickle.loads(pickle.dumps(used)).read(caption())


def test_pixels_are_let_go_as_the_batch_goes_on(reader, encoded):
    frames, alive = [], []

    class Watch:
        def tag(self, images):
            frames.extend(map(weakref.ref, images))
            alive.append(sum(frame() is not None for frame in frames))
            raise ValueError

    results = reader(Watch).read_many([encoded(shade(0))] * 400)
    assert len(results) == 400
    assert max(alive) < 200


def test_the_cache_goes_by_content_and_settings(reader, redness, encoded, tmp_path):
    cache, file = tmp_path / "cache", tmp_path / "a.png"
    sources = [file, shade(2), encoded(shade(3), "GIF", save_all=True, append_images=[shade(99)])]

    def work(**options):
        redness.seen = 0
        return reader(cache=cache, **options).read_many(sources), redness.seen

    shade(1).save(file)
    first, seen = work()
    assert seen == 4
    assert work() == (first, 0)
    sources[0] = file.rename(tmp_path / "b.png")
    assert work() == (first, 0)
    shade(200).save(sources[0])
    assert work()[1] == 1
    assert work(tagger="mine:name=crimson")[1] == 4
    redness.cache_key = "2"
    assert work()[1] == 4
    redness.cache_key = None
    assert (work()[1], work()[1]) == (4, 4)
    assert {stat.S_IMODE(path.stat().st_mode) for path in cache.rglob("*")} == {0o600, 0o700}


def test_an_interrupted_run_resumes(reader, redness, tmp_path):
    def interrupt(step, done, total):
        if done >= 20:
            raise KeyboardInterrupt

    sources = [shade(value) for value in range(20, 220)]
    others = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        reader(cache=tmp_path).read_many(sources, interrupt)
    for thread in set(threading.enumerate()) - others:
        thread.join(30)
    assert reader(cache=tmp_path).read_many(sources)[-1].tags == {"red": 219 / 255}
    assert redness.seen == 200


@pytest.mark.parametrize("junk", ["", "[[0], [", "7", '[[0], [], [{"red": 9}]]', "[[], [], []]"])
def test_a_damaged_entry_is_read_again(reader, tmp_path, junk):
    first = reader(cache=tmp_path).read(shade(51))
    (entry,) = tmp_path.rglob("*.json")
    entry.write_text(junk)
    assert reader(cache=tmp_path).read(shade(51)) == first


def test_a_cache_that_cannot_be_written_costs_no_result(reader, tmp_path):
    (tmp_path / "file").touch()
    assert reader(cache=tmp_path / "file").read(shade(255)).tags == {"red": 1}


def test_where_the_cache_is(reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable, cache, entries in [("off", True, 0), ("here", False, 0), ("here", True, 1)]:
        monkeypatch.setenv("EVENHAND_IMAGE_CACHE", variable)
        reader(cache=cache).read(shade(0))
        assert len(list(tmp_path.rglob("*.json"))) == entries
