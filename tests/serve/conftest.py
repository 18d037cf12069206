import base64
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from PIL import Image, ImageDraw, ImageFont
from starlette.testclient import TestClient

import evenhand as eh
from evenhand.serve import create_app

POSTS = Path(__file__).parents[2] / "examples" / "posts.csv"


@pytest.fixture(scope="session")
def key():
    return "a-key-for-these-tests"


@pytest.fixture(scope="session")
def texts():
    return SimpleNamespace(
        bad="Immigrants should be thrown out of the library.",
        good="The library runs an evening class for women!",
    )


@pytest.fixture(scope="session")
def model():
    return eh.train(eh.read_dataset(POSTS), mitigate="none", evaluate=False)


@pytest.fixture(scope="session")
def opposite():
    """A second model, which flags what the first lets through."""
    data = eh.read_dataset(POSTS, positive="0")
    return eh.train(data, mitigate="none", evaluate=False)


@pytest.fixture(scope="session")
def files(model, opposite, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    model.save(folder / "model.evenhand")
    opposite.save(folder / "opposite.evenhand")
    return SimpleNamespace(model=folder / "model.evenhand", opposite=folder / "opposite.evenhand")


@pytest.fixture(scope="session")
def meme(texts):
    image, file = Image.new("RGB", (1000, 140), "white"), io.BytesIO()
    ImageDraw.Draw(image).text((20, 40), texts.bad, fill="black", font=ImageFont.load_default(40))
    image.save(file, "PNG")
    encoded = base64.b64encode(file.getvalue()).decode()
    return SimpleNamespace(
        bytes=file.getvalue(), base64=encoded, url=f"data:image/png;base64,{encoded}"
    )


@pytest.fixture(scope="session")
def client_of(model):
    """A client that calls an app in this process."""

    def make(moderator=model, **options):
        covered = {"categories": ["hate"], "attributes": ["TOXICITY"]}
        return TestClient(create_app(moderator, **covered | options))

    return make


@pytest.fixture(scope="session")
def client(client_of):
    with client_of() as client:
        yield client


@pytest.fixture(scope="session")
def start(files, key, tmp_path_factory):
    """Runs `evenhand serve` on a free loopback port."""
    started, fixed = [], ["--port", "0", "--ocr", "tesseract", "--tagger", "none"]

    def run(*options, model=files.model):
        folder = tmp_path_factory.mktemp("server")
        process = subprocess.Popen(
            [sys.executable, "-m", "evenhand", "serve", model, *fixed, *options],
            env={**os.environ, "EVENHAND_API_KEY": key, "TMPDIR": str(folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=Path(model).parent,
        )
        started.append(process)
        line = process.stdout.readline()
        url = line.split()[-1]
        assert url.startswith("http://127.0.0.1:"), line + process.stdout.read()
        headers = {"authorization": f"Bearer {key}", "connection": "close"}
        http = httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120)
        address = ("127.0.0.1", http.base_url.port)
        return SimpleNamespace(process=process, url=url, address=address, http=http, folder=folder)

    yield run
    for process in started:
        process.terminate()
    for process in started:
        process.wait(120)


@pytest.fixture(scope="session")
def server(start, files):
    return start(
        *("--workers", "2", "--category", "hate", "--category", f"violence={files.opposite}"),
        *("--attribute", "TOXICITY", "--attribute", f"FLIRTATION={files.opposite}"),
    )
