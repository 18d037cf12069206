"""`evenhand serve` as a process on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

import evenhand as eh
from evenhand.serve import create_app


def counts(client):
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def begun(server, key, length):
    """A connection on which a request's head has been sent."""
    connection = socket.create_connection(server.address, 120)
    connection.sendall(
        f"POST /v1/moderate HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        f"Expect: 100-continue\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return connection


def refuses(server):
    with socket.socket() as probe:
        return probe.connect_ex(server.address) != 0


def test_counts_add_up_over_workers_and_outlive_them(start, model, texts):
    server = start("--workers", "2")

    def post(text):
        return server.http.post("/v1/moderate", json={"text": text}).status_code

    def workers():
        children = psutil.Process(server.process.pid).children()
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

    until(lambda: len(workers()) == 2)
    # With the other one paused, each worker is sure to take its share.
    for paused in workers():
        paused.suspend()
        try:
            with ThreadPoolExecutor(4) as pool:
                statuses = [*pool.map(post, [texts.bad] * 10 + [texts.good] * 5 + [7])]
        finally:
            paused.resume()
        assert statuses == [200] * 15 + [422]
    expected = {
        ("evenhand_requests_total", "/v1/moderate", "200"): 30,
        ("evenhand_requests_total", "/v1/moderate", "422"): 2,
        ("evenhand_request_seconds_count", "/v1/moderate"): 32,
        ("evenhand_request_seconds_bucket", "+Inf", "/v1/moderate"): 32,
        ("evenhand_decisions_total", "default", "flagged"): 20,
        ("evenhand_decisions_total", "default", "passed"): 10,
        ("evenhand_model_info", "default", model.model_id): 1,
    }
    assert counts(server.http).items() >= expected.items()
    for worker in workers():
        worker.kill()
    assert counts(server.http).items() >= expected.items()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_app_made_before_a_fork_counts_in_both(model, tmp_path):
    client = TestClient(create_app(model, metrics_folder=tmp_path))

    def post():
        return client.post("/v1/moderate", json={"text": "a " * 10_000}).is_success

    assert post()
    if not (child := os.fork()):
        try:
            post()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert counts(client)["evenhand_requests_total", "/v1/moderate", "200"] == 2


@pytest.mark.parametrize("workers", ["1", "2"])
def test_sigterm_finishes_requests_in_flight_and_nothing_is_logged(start, key, meme, workers):
    server = start("--workers", workers, "--attribute", "TOXICITY")
    asked = {"comment": {"text": "private"}, "requestedAttributes": {"TOXICITY": {}}}
    assert server.http.post(
        "/v1alpha1/comments:analyze", json=asked, params={"key": key}
    ).is_success
    assert server.http.post("/v1/moderate", content='{"private').status_code == 400
    bodies = [json.dumps(post).encode() for post in ({"text": "private"}, {"image": meme.base64})]
    connections = [begun(server, key, len(body)) for body in bodies]
    for connection in connections:
        assert connection.recv(100).startswith(b"HTTP/1.1 100")

    server.process.terminate()
    until(lambda: refuses(server))
    for connection, body in zip(connections, bodies, strict=True):
        with connection, connection.makefile("rb") as stream:
            connection.sendall(body)
            head, _, answer = stream.read().partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200")
        assert "score" in json.loads(answer)
    assert server.process.communicate(timeout=120) == ("", None)
    assert server.process.returncode == 0
    assert not list(server.folder.glob("evenhand-metrics-*"))


def test_an_oversized_body_is_refused_before_it_is_sent(server, key):
    with begun(server, key, 10**12) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert server.http.post("/v1/moderate", content=bytes(33 * 2**20)).status_code == 413


def test_what_is_not_http_gets_a_400(server):
    with socket.create_connection(server.address, 120) as connection:
        connection.sendall(b"\0not http\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "0.0.0.0"], "needs an API key"),
        (["--host", "::"], "needs an API key"),
        (["--host", ""], "needs an API key"),
        (["--host", "forum.example"], "needs an API key"),
        (["--workers", "0"], "1 or more workers"),
        (["--category", "hateful"], "no category 'hateful'"),
        (["--category", "hate", "--category", "hate=other"], "twice"),
        (["--category", "hate="], "nothing after"),
        (["--attribute", "TOXICITY=absent.evenhand"], "absent.evenhand"),
        (["--limit", "size=1"], "'body'"),
        (["--limit", "batch=0"], "above 0"),
        (["--api-key-file", os.devnull], "16 or more"),
    ],
)
def test_a_bad_option_stops_it_before_it_listens(cli, files, monkeypatch, options, message):
    monkeypatch.delenv("EVENHAND_API_KEY", raising=False)
    monkeypatch.setattr("evenhand.serve.server._listener", mock.Mock(side_effect=AssertionError))
    run = cli("serve", files.model, *options)
    assert run.code == 2
    assert message in run.err


def test_a_key_file_and_limits_reach_the_app(start, key, tmp_path):
    (tmp_path / "key").write_bytes(f"\ufeff{key}-2\r\n".encode())
    server = start("--api-key-file", tmp_path / "key", "--limit", "characters=3")
    assert server.http.post("/v1/moderate", json={"text": "four"}).status_code == 401
    server.http.headers["authorization"] += "-2"
    assert server.http.post("/v1/moderate", json={"text": "four"}).status_code == 413


def test_a_port_in_use_is_named(cli, files):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", files.model, "--port", taken.getsockname()[1])
    assert run.code == 2
    assert "Change --host or --port" in run.err


def test_without_the_extra_the_error_gives_the_install_command():
    script = "import sys; sys.modules['starlette'] = None; import evenhand.cli as c; c.main()"
    done = subprocess.run([sys.executable, "-c", script, "serve", "m"], capture_output=True)
    assert done.returncode == 2
    assert b'pip install ".[serve]"' in done.stderr


def test_workers_run_the_classifier_that_a_correction_needs(start, texts, tmp_path):
    data = eh.read_dataset(Path(__file__).parents[2] / "examples" / "posts.csv", scores="score")
    (correction := eh.mitigate(None, data)).save(file := tmp_path / "correction.evenhand")
    (tmp_path / "theirs.py").write_text("def scores(texts): return [0.8] * len(texts)")
    server = start("--model", "theirs:scores", "--category", "hate", "--workers", "2", model=file)
    (result,) = server.http.post("/v1/moderations", json={"input": texts.bad}).json()["results"]
    assert result["category_scores"] == {"hate": correction.moderate(texts.bad, score=0.8).score}
