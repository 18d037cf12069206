"""Evenhand's own routes, mounting, and the worked example."""

import base64
import runpy
from pathlib import Path

import jsonschema
import pytest
from openapi_spec_validator import validate
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

import evenhand as eh
from evenhand.serve import create_app

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_text_gets_the_librarys_decision(client, model, texts):
    for text, flagged in [(texts.bad, True), (texts.good, False)]:
        answer = client.post("/v1/moderate", json={"text": text}).json()
        assert answer == model.moderate(text).to_dict()
        assert answer["flagged"] is flagged


def test_a_long_text_is_not_cut(client, model, texts):
    text = f"{texts.good} " * 1_000 + texts.bad
    assert client.post("/v1/moderate", json={"text": text}).json() == model.moderate(text).to_dict()


def test_reasons_gives_all_unless_told(client, model, texts):
    def reasons(path, **more):
        return client.post(path, json={"text": texts.bad, **more}).json()["reasons"]

    every = reasons("/v1/reasons")
    assert len(every) > 5
    assert every == model.moderate(texts.bad, reasons=None).to_dict()["reasons"]
    assert reasons("/v1/reasons", reasons=2) == every[:2]
    assert reasons("/v1/moderate", reasons=0) == []


def test_an_image_is_read_in_each_form(client, meme):
    answer = client.post("/v1/moderate/image", content=meme.bytes).json()
    assert answer["flagged"]
    assert "thrown out" in answer["text"]
    for image in (meme.url, base64.encodebytes(meme.bytes).decode()):
        assert client.post("/v1/moderate", json={"image": image}).json() == answer


def test_a_failed_item_has_no_score_and_the_rest_go_on(client, model, texts):
    items = [texts.bad, {"image": "no base64"}, {"image": "AAAA"}, {}, {"text": texts.good}]
    answer = client.post("/v1/moderate/batch", json={"items": items}).json()
    first, *failed, last = answer["results"]
    assert [first, last] == [model.moderate(text).to_dict() for text in (texts.bad, texts.good)]
    assert [list(result) for result in failed] == [["error"]] * 3
    assert answer["failed"] == 3


def test_a_lone_surrogate_is_replaced(client, model):
    answer = client.post("/v1/moderate", content=rb'{"text": "thrown \ud83d out"}')
    assert answer.json() == model.moderate("thrown \ufffd out").to_dict()


def test_a_correction_takes_the_other_classifiers_score(client_of, texts):
    correction = eh.mitigate(None, eh.read_dataset(EXAMPLES / "posts.csv", scores="score"))
    client = client_of(correction, categories=(), attributes=())
    answer = client.post("/v1/moderate", json={"text": texts.bad, "score": 0.8})
    assert answer.json() == correction.moderate(texts.bad, score=0.8).to_dict()
    assert client.post("/v1/moderate", json={"text": texts.bad}).status_code == 422
    with pytest.raises(eh.InputError, match="for hate cannot score a text"):
        create_app(correction, categories=["hate"])


def test_the_openapi_description_is_valid_and_true(client, texts):
    description = client.get("/openapi.json").json()
    validate(description)
    comment = {"comment": {"text": texts.bad}, "requestedAttributes": {"TOXICITY": {}}}
    for path, body in {
        "/v1/moderate": {"text": texts.bad},
        "/v1/reasons": {"text": texts.bad, "tags": ["tie"]},
        "/v1/moderate/batch": {"items": [texts.bad, {}]},
        "/v1/moderations": {"input": [{"type": "text", "text": texts.bad}]},
        "/v1alpha1/comments:analyze": comment,
    }.items():
        operation = description["paths"][path]["post"]
        answer = client.post(path, json=body).json()
        for value, part in (
            (body, operation["requestBody"]),
            (answer, operation["responses"]["200"]),
        ):
            schema = part["content"]["application/json"]["schema"]
            jsonschema.validate(value, {**schema, "components": description["components"]})


def test_it_mounts_in_starlette(files, model, texts):
    client = TestClient(Starlette(routes=[Mount("/under", create_app(files.model))]))
    assert client.get("/under/health").json() == {"status": "ok", "model_id": model.model_id}
    assert client.post("/under/v1/moderate", json={"text": texts.bad}).json()["flagged"]
    assert client.get("/under/$discovery/rest").json()["rootUrl"] == "http://testserver/under/"
    assert "POST /v1/moderate" in client.get("/under/nothing").json()["error"]
    assert client.get("/under/v1/moderate").status_code == 405


def test_the_example_backend(files, key, texts, meme, monkeypatch):
    monkeypatch.setenv("FORUM_MODEL", str(files.model))
    monkeypatch.setenv("FORUM_KEY", key)
    forum = TestClient(runpy.run_path(EXAMPLES / "backend.py")["from_environment"]())
    for post, status in [
        ({"text": texts.good}, "published"),
        ({"text": texts.bad}, "held"),
        ({"text": "", "image": meme.base64}, "held"),
        ({"text": texts.good, "image": "AAAA"}, "held"),
    ]:
        assert forum.post("/posts", json=post).json() == {"status": status}
    assert [post["text"] for post in forum.get("/posts").json()] == [texts.good]

    staff = {"authorization": f"Bearer {key}"}
    held = forum.get("/review", headers=staff).json()
    assert [bool(post.get("reasons")) for post in held] == [True, True, False]
    assert forum.get("/review", headers={"authorization": "Bearer no"}).status_code == 401
    path, asked = "/moderation/v1/moderations", {"input": texts.bad}
    assert forum.post(path, json=asked).status_code == 401
    assert forum.post(path, json=asked, headers=staff).json()["results"][0]["flagged"]
