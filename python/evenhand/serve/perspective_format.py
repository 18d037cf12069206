"""Perspective's `comments:analyze`, after its reference and its discovery document."""

import itertools
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from pydantic.alias_generators import to_camel
from starlette.requests import Request
from typing_extensions import TypedDict

from evenhand.errors import InputError, listing
from evenhand.models.moderator import Moderator
from evenhand.serve.limits import Refusal, within
from evenhand.serve.routes import Dialect, Route
from evenhand.serve.service import Service
from evenhand.unicode import valid_text

ANALYZE = "v1alpha1/comments:analyze"
DISCOVERY = "$discovery/rest"

# Google's JSON takes each field in camelCase or in snake_case, and clients use both.
_either_case = with_config(ConfigDict(alias_generator=to_camel, populate_by_name=True))
_SENTENCE_END = re.compile(r"(?:[.!?…][\"'”’)]?\s|[。！？\n])\s*")
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    408: "DEADLINE_EXCEEDED",
    500: "INTERNAL",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
}


class Comment(TypedDict):
    text: str
    type: NotRequired[Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"] | None]


@_either_case
class AttributeParameters(TypedDict, total=False):
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None
    score_threshold: Annotated[float, Field(allow_inf_nan=False)] | None


@_either_case
class AnalyzeCommentRequest(TypedDict):
    """Other fields, such as `context` and `doNotStore`, are ignored. Nothing is ever stored."""

    comment: Comment
    requested_attributes: Annotated[dict[str, AttributeParameters | None], Field(min_length=1)]
    span_annotations: NotRequired[bool | None]
    drop_unsupported_attributes: NotRequired[bool | None]
    languages: NotRequired[Annotated[list[str], Field(fail_fast=True)] | None]
    client_token: NotRequired[str | None]


class Score(TypedDict):
    value: float
    type: Literal["PROBABILITY"]


class SpanScore(TypedDict):
    """`begin` and `end` count UTF-16 code units."""

    begin: int
    end: int
    score: Score


class AttributeScores(TypedDict, total=False):
    summaryScore: Score
    spanScores: list[SpanScore]


class AnalyzeCommentResponse(TypedDict):
    attributeScores: dict[str, AttributeScores]
    languages: list[str]
    clientToken: NotRequired[str]


def check_attributes(names: Iterable[str]) -> None:
    if odd := [name for name in names if not re.fullmatch(r"[A-Z][A-Z0-9_]*", name)]:
        raise InputError(f"Write an attribute in capitals, like TOXICITY, not {listing(odd)}.")


async def analyze(service: Service, asked: dict[str, Any]) -> Any:
    """Score a comment in Perspective's format."""
    requested, text = asked["requested_attributes"], valid_text(asked["comment"]["text"])
    covered = {name: model for name, model in service.attributes.items() if name in requested}
    if len(covered) < (1 if asked.get("drop_unsupported_attributes") else len(requested)):
        raise Refusal(
            400,
            f"No model covers {listing(name for name in requested if name not in covered)}. "
            f"Covered here: {listing(service.attributes)}. The server's --attribute adds one.",
        )
    models = list(dict.fromkeys(covered.values()))

    def work() -> tuple[list[str], dict[Moderator, list[float]]]:
        parts = _sentences(text, service.limits.batch) if asked.get("span_annotations") else [text]
        texts = [text, *parts] if parts[1:] else [text]
        return parts, {model: model.score(texts).tolist() for model in models}

    parts, scores = await service.run(work, models, [{"text": text}])
    edges = [0, *itertools.accumulate(len(part.encode("utf-16-le")) // 2 for part in parts)]
    found = {}
    for name, model in covered.items():
        service.counters.decision(name, scores[model][0] >= model.threshold)
        least = (requested[name] or {}).get("score_threshold") or 0
        if some := _attribute(scores[model], edges, least):
            found[name] = some
    token = asked.get("client_token")
    return {
        "attributeScores": found,
        "languages": [*map(valid_text, asked.get("languages") or ())],
        **({} if token is None else {"clientToken": valid_text(token)}),
    }


async def discovery(service: Service, request: Request) -> Any:
    """Describe the route to Google's client libraries, which start from this document."""
    method = {
        "id": "commentanalyzer.comments.analyze",
        "path": ANALYZE,
        "httpMethod": "POST",
        "request": {"$ref": "AnalyzeCommentRequest"},
        "response": {"$ref": "AnalyzeCommentResponse"},
    }
    root = request.url.replace(path=request.url.path.removesuffix(DISCOVERY), query="")
    names = ("AnalyzeCommentRequest", "AnalyzeCommentResponse")
    return {
        "kind": "discovery#restDescription",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "rootUrl": str(root),
        "baseUrl": str(root),
        "servicePath": "",
        "parameters": {"key": {"type": "string", "location": "query"}},
        "schemas": {name: {"id": name, "type": "object"} for name in names},
        "resources": {"comments": {"methods": {"analyze": method}}},
    }


def _sentences(text: str, most: int) -> list[str]:
    """Pieces that add up to the text."""
    ends = [match.end() for match in itertools.islice(_SENTENCE_END.finditer(text), most + 1)]
    edges = sorted({0, *ends, len(text)})
    within(len(edges) - 1, most, "sentences with spanAnnotations")
    return [text[start:end] for start, end in itertools.pairwise(edges)] or [text]


def _attribute(scores: list[float], edges: list[int], least: float) -> dict[str, Any]:
    """`scores` has the whole text's, and then each span's if there are several."""
    spans = [
        {"begin": begin, "end": end, "score": _score(value)}
        for (begin, end), value in zip(itertools.pairwise(edges), scores[1:] or scores, strict=True)
        if value >= least
    ]
    summary = {"summaryScore": _score(scores[0])} if scores[0] >= least else {}
    return {**summary, **({"spanScores": spans} if spans else {})}


def _score(value: float) -> Score:
    return {"value": value, "type": "PROBABILITY"}


def _error(status: int, message: str) -> Any:
    name = _STATUSES.get(status, "INVALID_ARGUMENT")
    return {"error": {"code": status, "message": message, "status": name}}


_GOOGLE = Dialect(_error, 400, key_in_query=True)
ROUTES = [
    Route(f"/{ANALYZE}", analyze, _GOOGLE, AnalyzeCommentRequest, AnalyzeCommentResponse),
    Route(f"/{DISCOVERY}", discovery, _GOOGLE, needs_key=False),
]
