"""Evenhand's own routes."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import Field, with_config
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from evenhand.errors import InputError
from evenhand.models.decision import Decision
from evenhand.models.moderator import REASONS
from evenhand.serve.limits import Refusal
from evenhand.serve.routes import Dialect, Route
from evenhand.serve.service import DEFAULT, Service, judged, refusal

Chance = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int | None, Field(ge=0, description="How many reasons to give; null for all.")]


@with_config(extra="forbid")
class Post(TypedDict, total=False):
    """A text, an image, or both."""

    text: str | None
    image: Annotated[str | None, Field(description="Base64, or a data URL. Never an address.")]
    tags: dict[str, Chance] | Annotated[list[str], Field(fail_fast=True)] | None
    score: Annotated[Chance | None, Field(description="For a model that corrects another's.")]


@with_config(extra="forbid")
class OnePost(Post, total=False):
    reasons: Count


@with_config(extra="forbid")
class Batch(TypedDict):
    items: Annotated[list[str | Post], Field(fail_fast=True)]
    reasons: NotRequired[Count]


class Reason(TypedDict):
    """The score is `change` higher than it would be without this term or tag."""

    name: str
    kind: Literal["term", "tag"]
    change: float
    spans: Annotated[list[tuple[int, int]], Field(description="Start and end, in code points.")]


class Verdict(TypedDict):
    score: Chance
    flagged: bool
    reasons: list[Reason]
    model_id: str
    text: NotRequired[Annotated[str, Field(description="What was scored, if there is an image.")]]
    notes: NotRequired[list[str]]


class Failure(TypedDict):
    error: str


class Verdicts(TypedDict):
    results: list[Verdict | Failure]
    failed: int


class Health(TypedDict):
    status: Literal["ok"]
    model_id: str


async def moderate(service: Service, post: dict[str, Any]) -> Any:
    """Judge one post."""
    reasons = post.pop("reasons", REASONS)
    (result,) = await _results(service, [post], reasons)
    if isinstance(result, Refusal):
        raise result
    return result


async def image(service: Service, body: bytes) -> Any:
    """Judge the image that is the request's body."""
    return await moderate(service, {"image": body})


async def reasons(service: Service, post: dict[str, Any]) -> Any:
    """Judge one post, and give every term and tag that moves its score."""
    return await moderate(service, {"reasons": None, **post})


async def batch(service: Service, asked: dict[str, Any]) -> Any:
    """Judge many posts. One that fails has an error and no score; the rest go on."""
    posts = [{"text": item} if isinstance(item, str) else item for item in asked["items"]]
    results = await _results(service, posts, asked.get("reasons", REASONS))
    return {
        "results": [{"error": str(r)} if isinstance(r, Refusal) else r for r in results],
        "failed": sum(isinstance(result, Refusal) for result in results),
    }


async def health(service: Service, request: Request) -> Any:
    """Say that the models are loaded and this worker answers."""
    return {"status": "ok", "model_id": service.model.model_id}


async def metrics(service: Service, request: Request) -> Any:
    """Give the counts of all workers, in Prometheus's text format."""
    return Response(generate_latest(service.counters), media_type=CONTENT_TYPE_LATEST)


async def _results(service: Service, posts: Sequence[dict[str, Any]], most: int | None) -> Any:
    def work() -> list[dict[str, Any] | Refusal]:
        return [*map(_result, posts, judged(service.model, posts, most))]

    results = await service.run(work, [service.model], posts)
    for result in results:
        service.counters.decision(DEFAULT, result["flagged"] if isinstance(result, dict) else None)
    return results


def _result(post: dict[str, Any], decision: Decision) -> dict[str, Any] | Refusal:
    shown = post.get("image") is not None
    if decision.error:
        empty = not shown and post.get("text") is None and not post.get("tags")
        error = InputError("A post needs a text or an image.") if empty else decision.error
        return refusal(error, OWN.bad_input)
    try:
        return decision.to_dict() | {"text": decision.text} if shown else decision.to_dict()
    except Exception as failure:  # Reasons run the model again.
        return refusal(failure, OWN.bad_input)


OWN = Dialect(lambda status, message: {"error": message}, bad_input=422)
ROUTES = [
    Route("/v1/moderate", moderate, OWN, OnePost, Verdict),
    Route("/v1/moderate/image", image, OWN, bytes, Verdict),
    Route("/v1/moderate/batch", batch, OWN, Batch, Verdicts),
    Route("/v1/reasons", reasons, OWN, OnePost, Verdict),
    Route("/health", health, OWN, gives=Health, needs_key=False),
    Route("/metrics", metrics, OWN),
]
