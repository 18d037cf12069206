"""An audit in parts, on disk or on a cluster gives the figures of an audit in one piece."""

import os
import signal
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster
from PIL import Image

import evenhand as eh
from evenhand.data import blocks, shelf, textfiles, texts

POSTS = "examples/posts.csv"


def by_length(posts):
    return [len(post) % 10 / 10 for post in posts]


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [rounded(inner) for inner in value]
    return round(value, 8) if isinstance(value, float) else value


def figures(report):
    result = rounded(report.to_dict())
    result["elements"].sort(key=lambda element: element["name"])
    return result | {"model": None}


@pytest.fixture
def small_parts(monkeypatch):
    def shrink():
        monkeypatch.setattr(textfiles, "BLOCK_BYTES", 20_000)
        monkeypatch.setattr(texts, "PART_BYTES", 9_000)
        monkeypatch.setattr(shelf, "IN_MEMORY_BYTES", 15_000)
        monkeypatch.setattr(blocks, "_SLAB_CELLS", 2_000)

    return shrink


@pytest.mark.parametrize("options", [{}, {"model": by_length}, {"lemmatize": "en"}])
def test_parts_on_disk_give_the_same_figures(small_parts, options):
    def audited():
        data = eh.read_dataset(POSTS, scores="score", cluster="score", where="label=0")
        data.labels[::3] = 1
        return figures(eh.audit(data, n_boot=50, **options))

    whole = audited()
    small_parts()
    assert len(list(eh.read_dataset(POSTS).parts())) > 10
    assert audited() == whole


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_command_gives_the_same_report_on_a_cluster(cli, client, small_parts):
    small_parts()
    command = "audit", POSTS, "--scores", "score", "--json", "-"
    assert cli(*command, "--scheduler", client.scheduler.address).json == cli(*command).json


def test_a_killed_worker_changes_nothing(client, small_parts, tmp_path):
    small_parts()
    home = os.getpid()

    def model(posts):
        if os.getpid() != home:
            (tmp_path / f"{os.getpid()}-{time.monotonic_ns()}").touch()
            if len(list(tmp_path.iterdir())) > 5 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return [len(post) % 10 / 10 for post in posts]

    data = eh.read_dataset(POSTS)
    assert eh.audit(data, model, client=client).to_dict() == eh.audit(data, model).to_dict()
    assert (tmp_path / "killed").exists()


def test_a_failure_on_a_worker_names_the_model(client):
    with pytest.raises(eh.PluginError, match="The model <lambda> returned NaN"):
        eh.audit(eh.read_dataset(POSTS), lambda posts: [np.nan] * len(posts), client=client)


def test_images_are_read_on_the_workers(client, tmp_path):
    class Where:
        def read(self, images):
            return [f"{image.width} {os.getpid()}" for image in images]

    class Plugin:
        @eh.hookimpl
        def register_ocr_engines(self, register):
            register("where", Where)

    for width in range(10, 50):
        Image.new("RGB", (width, 10)).save(tmp_path / f"{width}.png")
    (tmp_path / "t.csv").write_text("image\n" + "".join(f"{w}.png\n" for w in range(9, 50)))
    options = {"ocr": "where", "tagger": None, "cache": False, "registry": eh.Registry([Plugin()])}
    data = eh.read_dataset(tmp_path / "t.csv", client=client, **options)
    widths, readers = zip(*map(str.split, data.texts), strict=True)
    assert list(map(int, widths)) == list(range(10, 50))
    assert str(os.getpid()) not in readers
    assert [row for row, _ in data.failures] == [1]
