"""OpenAI's moderation route, after the types in its Python client."""

import secrets
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from evenhand.errors import InputError, listing
from evenhand.models.moderator import Moderator
from evenhand.serve.limits import Refusal
from evenhand.serve.routes import Dialect, Route
from evenhand.serve.service import Post, Service, judged

CATEGORIES = (
    "harassment",
    "harassment/threatening",
    "hate",
    "hate/threatening",
    "illicit",
    "illicit/violent",
    "self-harm",
    "self-harm/instructions",
    "self-harm/intent",
    "sexual",
    "sexual/minors",
    "violence",
    "violence/graphic",
)


class TextPart(TypedDict):
    type: Literal["text"]
    text: str


class ImageUrl(TypedDict):
    url: Annotated[str, Field(description="A data URL with base64. No address is fetched.")]


class ImagePart(TypedDict):
    type: Literal["image_url"]
    image_url: ImageUrl


Part = Annotated[TextPart | ImagePart, Field(discriminator="type")]
_SOME = Field(min_length=1, fail_fast=True)


class ModerationRequest(TypedDict):
    """Each string is one post. A list of parts is one post together. `model` is ignored."""

    input: str | Annotated[list[str], _SOME] | Annotated[list[Part], _SOME]
    model: NotRequired[str | None]


class Moderation(TypedDict):
    """A category that no model covers is left out."""

    flagged: bool
    categories: dict[str, bool]
    category_scores: dict[str, float]
    category_applied_input_types: dict[str, list[Literal["text", "image"]]]


class ModerationResponse(TypedDict):
    id: str
    model: str
    results: list[Moderation]


def check_categories(names: Iterable[str]) -> None:
    if unknown := [name for name in names if name not in CATEGORIES]:
        raise InputError(f"OpenAI has no category {listing(unknown)}; use {listing(CATEGORIES)}.")


async def moderations(service: Service, asked: dict[str, Any]) -> Any:
    """Judge posts in OpenAI's format."""
    if not (covered := service.categories):
        raise Refusal(400, "No model covers a category. Start the server with --category NAME.")
    given: list[Any] = [asked["input"]] if isinstance(asked["input"], str) else asked["input"]
    in_parts = isinstance(given[0], dict)
    posts, kinds = _together(given) if in_parts else ([{"text": text} for text in given], ["text"])
    models = list(dict.fromkeys(covered.values()))

    def work() -> dict[Moderator, list[float]]:
        # A failed decision raises here: the format has no way to fail one post alone.
        return {model: [d.score for d in judged(model, posts, 0)] for model in models}

    scores = await service.run(work, models, posts)
    if in_parts:
        scores = {model: [max(some)] for model, some in scores.items()}
    results = []
    for at in range(len(scores[models[0]])):
        values = {name: scores[model][at] for name, model in covered.items()}
        flags = {name: values[name] >= model.threshold for name, model in covered.items()}
        for name, flagged in flags.items():
            service.counters.decision(name, flagged)
        results.append(
            {
                "flagged": any(flags.values()),
                "categories": flags,
                "category_scores": values,
                "category_applied_input_types": dict.fromkeys(covered, kinds),
            }
        )
    ids = "+".join(model.model_id for model in models)
    return {"id": f"modr-{secrets.token_hex(16)}", "model": f"evenhand-{ids}", "results": results}


def _together(parts: list[dict[str, Any]]) -> tuple[list[Post], list[str]]:
    """The texts with each image in turn, and the kinds of input among them."""
    texts = [part["text"] for part in parts if part["type"] == "text"]
    images = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    text = "\n".join(texts)
    kinds = [kind for kind, some in (("text", texts), ("image", images)) if some]
    return [{"text": text, "image": image} for image in images or [None]], kinds


def _error(status: int, message: str) -> Any:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = "invalid_api_key" if status == 401 else None
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


ROUTES = [
    Route(
        "/v1/moderations", moderations, Dialect(_error, 400), ModerationRequest, ModerationResponse
    )
]
