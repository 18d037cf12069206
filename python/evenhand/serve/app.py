"""The ASGI app."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from starlette import routing
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from evenhand.files import StrPath
from evenhand.serve import native, openai_format, perspective_format
from evenhand.serve.access import Access
from evenhand.serve.limits import Limits
from evenhand.serve.openapi import describe
from evenhand.serve.routes import Endpoint, Route, json_response
from evenhand.serve.service import Model, Service

Coverage: TypeAlias = Mapping[str, Model] | Iterable[str]

ROUTES = [*native.ROUTES, *openai_format.ROUTES, *perspective_format.ROUTES]


def create_app(
    model: Model,
    *,
    categories: Coverage = (),
    attributes: Coverage = (),
    api_key: str | None = None,
    open_access: bool = False,
    limits: Limits | None = None,
    metrics_folder: StrPath | None = None,
) -> Starlette:
    """An app that judges posts with `model`, a `Moderator` or the path of one.

    `categories` (OpenAI's) and `attributes` (Perspective's) list the names that `model` answers
    for, or map each name to its own model. With no `api_key`, only requests to localhost are
    answered; `open_access` lifts that, for a host that checks its callers itself. Workers that
    share a `metrics_folder` report their counts together.
    """
    access = Access(api_key, open_access)
    categories, attributes = covering(model, categories), covering(model, attributes)
    openai_format.check_categories(categories)
    perspective_format.check_attributes(attributes)
    counted = [route.path for route in ROUTES if route.takes]
    service = Service(model, categories, attributes, limits or Limits(), counted, metrics_folder)
    return Starlette(
        routes=[
            routing.Route(
                route.path,
                Endpoint(route, service, access),
                methods=[route.method],
                name=route.answer.__name__,
            )
            for route in [*ROUTES, Route("/openapi.json", _openapi, native.OWN, needs_key=False)]
        ],
        exception_handlers={404: _no_route, 405: _no_route},
    )


def covering(model: Model, names: Coverage) -> Mapping[str, Model]:
    if isinstance(names, Mapping):
        return names
    return dict.fromkeys([names] if isinstance(names, str) else names, model)


_description = functools.cache(lambda: describe(ROUTES))


async def _openapi(service: Service, request: Request) -> Any:
    return _description()


async def _no_route(request: Request, error: Any) -> Response:
    known = ", ".join(f"{route.method} {route.path}" for route in ROUTES)
    response = json_response({"error": f"{error.detail}. The routes: {known}."}, error.status_code)
    response.headers.update(error.headers or {})
    return response
