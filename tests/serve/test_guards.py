"""Bad requests, limits, keys, logs and queues, on apps called in this process."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

import evenhand as eh
from evenhand.serve import Limits, create_app

ANALYZE = "/v1alpha1/comments:analyze"
TOXICITY = {"requestedAttributes": {"TOXICITY": {}}}
GOOD = {
    "/v1/moderate": {"text": "a", "tags": {"tie": 1}, "reasons": 2, "image": None, "score": None},
    "/v1/reasons": {"text": "a", "tags": ["tie"]},
    "/v1/moderate/batch": {"items": ["a", {"text": "b", "tags": ["tie"]}], "reasons": 1},
    "/v1/moderations": {"input": [{"type": "text", "text": "a"}], "model": "any"},
    ANALYZE: {
        "comment": {"text": "a. b"},
        "requestedAttributes": {"TOXICITY": {"scoreThreshold": 0}},
        "spanAnnotations": True,
        "languages": ["en"],
        "clientToken": "t",
    },
}
strings = st.text() | st.sampled_from(["\ud800", "a\udfffb", "\0", "AAAA", "data:,", "text"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=4,
)


def damaged(value):
    """The value with one part replaced or added."""
    if isinstance(value, dict):
        changed = [damaged(part).map(lambda v, k=k: value | {k: v}) for k, part in value.items()]
        return st.one_of(*changed, st.builds(lambda k, v: value | {k: v}, strings, values), values)
    if isinstance(value, list):
        return damaged(value[-1]).map(lambda v: [*value, v]) | values
    return strings | values


def call(app, messages, path="/v1/moderate"):
    """The status for a request that arrives as the given ASGI messages and then stalls."""
    sent, waiting = [], list(messages)

    async def receive():
        return waiting.pop(0) if waiting else await asyncio.Future()

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": path, "headers": [], "query_string": b""}
    asyncio.run(app(scope, receive, send))
    return sent[0]["status"]


def part(size, more=True):
    return {"type": "http.request", "body": b" " * size, "more_body": more}


@pytest.mark.parametrize("path", GOOD)
@settings(max_examples=200)
@given(data=st.data())
def test_no_json_gets_a_500(client, path, data):
    answer = client.post(path, content=json.dumps(data.draw(damaged(GOOD[path]))))
    assert answer.status_code in (200, 400, 422), answer.text
    assert ("error" in answer.json()) == (answer.status_code != 200)


@pytest.mark.parametrize("path", [*GOOD, "/v1/moderate/image"])
def test_what_is_not_json_gets_a_4xx(client, path):
    for body in (b"", b"{", b"\xff\xfe\xfd", b'{"text": "\xe9"}', b"[" * 100_000, b"9" * 10_000):
        assert client.post(path, content=body).status_code in (400, 422)
    assert client.post(path, files={"image": b"a"}).status_code == 415
    assert client.post(path, content=b"a", headers={"content-encoding": "gzip"}).status_code == 415


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/v1/moderate", {}, "needs a text or an image"),
        ("/v1/moderate", {"text": 7}, "'text': Input should be a valid string"),
        ("/v1/moderate", {"text": "a", "imgae": "AAAA"}, "'imgae': Extra"),
        ("/v1/moderate/batch", {"items": ["a", {"text": 7}]}, "'items.1.text'"),
        ("/v1/moderations", {"input": []}, "'input': List should have at least 1 item"),
        ("/v1/moderations", {"input": [{"type": "text"}]}, "'input.0.text': Field required"),
        (ANALYZE, {"comment": {"text": "a"}}, "'requestedAttributes': Field required"),
        (ANALYZE, {"comment": {"text": "a", "type": "HTML"}, **TOXICITY}, "PLAIN_TEXT"),
    ],
)
def test_an_error_names_its_cause(client, path, body, message):
    answer = client.post(path, json=body)
    assert answer.status_code in (400, 422)
    assert message in answer.text


@pytest.mark.parametrize(
    ("path", "body", "most"),
    [
        ("/v1/moderate", lambda n: {"text": "a" * n}, 50),
        ("/v1/moderate", lambda n: {"tags": [f"t{i}" for i in range(n)]}, 200),
        ("/v1/moderate", lambda n: {"tags": {f"t{i}": 1 for i in range(n)}}, 200),
        ("/v1/moderate/batch", lambda n: {"items": ["a"] * n}, 3),
        ("/v1/moderate/batch", lambda n: {"items": ["a" * 25, "a" * n]}, 25),
        ("/v1/moderate/batch", lambda n: {"items": [{"image": "AAAA"}] * n}, 2),
        ("/v1/moderations", lambda n: {"input": ["a"] * n}, 3),
        (ANALYZE, lambda n: {"comment": {"text": "a" * n}, **TOXICITY}, 50),
        (ANALYZE, lambda n: {**GOOD[ANALYZE], "comment": {"text": "a. " * n}}, 3),
    ],
)
def test_each_limit_is_exact(client_of, path, body, most):
    client = client_of(limits=Limits(batch=3, characters=50, images=2))
    assert client.post(path, json=body(most)).status_code == 200
    assert client.post(path, json=body(most + 1)).status_code == 413


def test_millions_of_tiny_values_are_refused_unparsed_but_not_inside_a_text(client):
    for value in (b"[],", b'"a",'):
        answer = client.post("/v1/moderate/batch", content=b'{"items":[' + value * 2_000_000)
        assert answer.status_code == 413
    assert client.post("/v1/moderate", json={"text": '"a",' * 300_000, "reasons": 0}).is_success


def test_a_body_with_no_stated_length_is_bounded_in_size_and_time(model):
    app = create_app(model, limits=Limits(body=100, upload_seconds=0.01))
    assert call(app, [part(60), part(41)]) == 413
    assert call(app, [part(60)]) == 408
    assert call(app, [part(60), {"type": "http.disconnect"}]) == 499


def test_every_route_with_scores_or_counts_needs_the_key(client_of, key):
    client = client_of(api_key=key)
    for headers in ({}, {"authorization": "Bearer"}, {"authorization": f"Bearer {key}x"}):
        for path in [*GOOD, "/v1/moderate/image"]:
            assert client.post(path, json=GOOD.get(path), headers=headers).status_code == 401
        assert client.get("/metrics", headers=headers).status_code == 401
    for path, body in GOOD.items():
        assert client.post(path, json=body, headers={"authorization": f"bearer {key}"}).is_success
        for google in ({"params": {"key": key}}, {"headers": {"x-goog-api-key": key}}):
            assert client.post(path, json=body, **google).is_success == (path == ANALYZE)
    assert client.get("/health").is_success


@pytest.mark.parametrize("key", ["", "short", "sixteen or more with spaces", "é" * 20])
def test_a_weak_key_is_refused(model, key):
    with pytest.raises(eh.InputError, match="16 or more"):
        create_app(model, api_key=key)


@pytest.mark.parametrize(
    ("address", "headers", "status"),
    [
        ("127.0.0.1", {}, 200),
        ("127.0.0.1", {"host": "localhost:8000"}, 200),
        ("127.0.0.1", {"host": "[::1]:8000"}, 200),
        ("127.0.0.1", {"host": "forum.example"}, 403),
        ("127.0.0.1", {"x-forwarded-for": "192.0.2.9"}, 403),
        ("192.0.2.1", {"host": "localhost"}, 403),
    ],
)
def test_with_no_key_only_this_machine_is_answered(model, address, headers, status):
    # The test client opens no socket. It only tells the app that the request came to this address.
    for app, expected in (create_app(model), status), (create_app(model, open_access=True), 200):
        client = TestClient(app, base_url=f"http://{address}", headers=headers)
        assert client.post("/v1/moderate", json={"text": "a"}).status_code == expected


def test_a_failing_model_gives_no_score_and_logs_no_content(client_of, files, caplog, monkeypatch):
    def fail(*args, **options):
        raise ValueError(f"cannot score {args} {options}")

    client = client_of(broken := eh.Moderator.load(files.model))
    for method in ("moderate", "moderate_many", "score"):
        monkeypatch.setattr(broken, method, fail)
    for path, body in GOOD.items():
        answer = client.post(path, content=json.dumps(body).replace('"a', '"private'))
        assert (answer.status_code, list(answer.json())) == (500, ["error"])
    assert caplog.text.count("judged: ValueError") == len(GOOD)
    assert "private" not in caplog.text


@pytest.mark.parametrize("limits", [Limits(waiting=2), Limits(body=100_000, held=200_000)])
def test_stuck_images_hold_up_no_text_and_their_queue_is_bounded(client_of, files, texts, limits):
    slow, entered, go = eh.Moderator.load(files.model), threading.Semaphore(0), threading.Event()

    def stuck(items, **options):
        entered.release()
        assert go.wait(60)
        return [slow.moderate(texts.bad)]

    slow.moderate_many = stuck
    with client_of(slow, limits=limits) as client, ThreadPoolExecutor() as pool:

        def image():
            return client.post("/v1/moderate/image", content=bytes(100_000))

        images = [pool.submit(image) for _ in range(2)]
        try:
            assert all(entered.acquire(timeout=60) for _ in images)
            for text in (texts.good, texts.good * 1_000):
                assert client.post("/v1/moderate", json={"text": text}).is_success
            refused = image()
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
            assert not any(future.done() for future in images)
        finally:
            go.set()
        assert all(future.result().is_success for future in images)
        assert image().is_success
