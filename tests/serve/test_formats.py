"""OpenAI's and Google's own clients, pointed at a server on loopback."""

import socket

import httplib2
import openai
import pytest
from googleapiclient import discovery, errors

import evenhand as eh
from evenhand.serve import create_app

ANALYZE = "/v1alpha1/comments:analyze"


@pytest.fixture(scope="module")
def moderations(server, key):
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, http_client=http) as client:
        yield client.moderations


@pytest.fixture(scope="module")
def analyze(server, key):
    google = discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=f"{server.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        cache_discovery=False,
        http=httplib2.Http(proxy_info=None),
    )
    with google:
        yield lambda **body: google.comments().analyze(body=body).execute()


def probability(value):
    return {"value": pytest.approx(value), "type": "PROBABILITY"}


def test_each_category_has_its_models_score_and_no_other_has_one(
    moderations, model, opposite, texts
):
    given = [texts.bad, texts.good]
    answer = moderations.create(model="omni-moderation-latest", input=given)
    assert answer.id.startswith("modr-")
    assert model.model_id in answer.model
    for text, result in zip(given, answer.results, strict=True):
        scores = {"hate": model.moderate(text).score, "violence": opposite.moderate(text).score}
        assert result.category_scores.to_dict() == pytest.approx(scores)
        flags = {"hate": text == texts.bad, "violence": text == texts.good}
        assert result.categories.to_dict() == flags
        assert result.flagged
        assert result.category_scores.sexual is None
    assert moderations.create(input=texts.bad).results == answer.results[:1]


def test_parts_are_one_post(moderations, meme):
    parts = [{"type": "text", "text": "ha"}, {"type": "image_url", "image_url": {"url": meme.url}}]
    (result,) = moderations.create(input=parts).results
    assert result.categories.hate
    assert result.category_applied_input_types.hate == ["text", "image"]


def test_openai_errors_reach_the_client_as_its_own(moderations):
    with pytest.raises(openai.AuthenticationError) as caught:
        moderations.create(input="a", extra_headers={"Authorization": "Bearer wrong"})
    assert caught.value.code == "invalid_api_key"
    with pytest.raises(openai.BadRequestError, match="Cannot read the image"):
        moderations.create(input=[{"type": "image_url", "image_url": {"url": "AAAA"}}])


def test_no_address_or_path_is_opened(server, moderations, meme, tmp_path):
    (path := tmp_path / "meme.png").write_bytes(meme.bytes)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/meme.png"
        for place in (url, str(path), path.as_uri()):
            with pytest.raises(openai.BadRequestError, match="never fetched"):
                moderations.create(input=[{"type": "image_url", "image_url": {"url": place}}])
            assert server.http.post("/v1/moderate", json={"image": place}).status_code == 422
            assert server.http.post("/v1/moderate/image", content=place).status_code == 422
            batch = server.http.post("/v1/moderate/batch", json={"items": [{"image": place}]})
            assert batch.json()["failed"] == 1
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_googles_client_gets_perspectives_answer(analyze, model, opposite, texts):
    def scores(moderator):
        score = probability(moderator.moderate(texts.bad).score)
        span = {"begin": 0, "end": len(texts.bad), "score": score}
        return {"summaryScore": score, "spanScores": [span]}

    assert analyze(
        comment={"text": texts.bad, "type": "PLAIN_TEXT"},
        requestedAttributes={"TOXICITY": {}, "FLIRTATION": {"scoreType": "PROBABILITY"}},
        languages=["en"],
        doNotStore=True,
        clientToken="comment-7",
    ) == {
        "attributeScores": {"TOXICITY": scores(model), "FLIRTATION": scores(opposite)},
        "languages": ["en"],
        "clientToken": "comment-7",
    }


def test_spans_are_sentences_in_utf16(analyze, model, texts):
    first, second = f"😀 {texts.good} ", texts.bad
    asked = {"comment": {"text": first + second}, "spanAnnotations": True}
    found = analyze(**asked, requestedAttributes={"TOXICITY": {}})["attributeScores"]["TOXICITY"]
    edge, (low, high) = len(first) + 1, model.score([first, second])
    assert found["spanScores"] == [
        {"begin": 0, "end": edge, "score": probability(low)},
        {"begin": edge, "end": edge + len(second), "score": probability(high)},
    ]
    assert found["summaryScore"] == probability(model.moderate(first + second).score)
    some = analyze(**asked, requestedAttributes={"TOXICITY": {"scoreThreshold": (low + high) / 2}})
    assert some["attributeScores"]["TOXICITY"]["spanScores"] == found["spanScores"][1:]


def test_a_score_under_the_threshold_is_left_out(analyze, texts):
    wanted = {"TOXICITY": {"scoreThreshold": 0.5}, "FLIRTATION": {"score_threshold": 0.5}}
    answer = analyze(comment={"text": texts.bad}, requested_attributes=wanted)
    assert list(answer["attributeScores"]) == ["TOXICITY"]


def test_an_attribute_with_no_model_gets_no_score(analyze):
    asked = {"comment": {"text": "a"}, "requestedAttributes": {"TOXICITY": {}, "THREAT": {}}}
    with pytest.raises(errors.HttpError, match="No model covers 'THREAT'") as caught:
        analyze(**asked)
    assert caught.value.status_code == 400
    answer = analyze(**asked, dropUnsupportedAttributes=True)
    assert list(answer["attributeScores"]) == ["TOXICITY"]


def test_nothing_is_covered_until_the_operator_says_so(client_of):
    client = client_of(categories=(), attributes=())
    answer = client.post("/v1/moderations", json={"input": "a"})
    assert answer.status_code == 400
    assert "--category" in answer.json()["error"]["message"]
    asked = {"comment": {"text": "a"}, "requestedAttributes": {"TOXICITY": {}}}
    assert client.post(ANALYZE, json=asked).json()["error"]["status"] == "INVALID_ARGUMENT"


@pytest.mark.parametrize("names", [{"categories": ["hateful"]}, {"attributes": ["toxicity"]}])
def test_a_name_that_no_client_would_read_is_refused(model, names):
    with pytest.raises(eh.InputError, match="hateful|toxicity"):  # noqa: RUF043
        create_app(model, **names)
