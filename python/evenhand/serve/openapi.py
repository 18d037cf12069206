"""The OpenAPI description, made from the types that check the requests."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from evenhand.serve.routes import Route


def describe(routes: Sequence[Route]) -> dict[str, Any]:
    shapes = {shape for route in routes for shape in (route.takes, route.gives)} - {None, bytes}
    schemas, definitions = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in shapes],
        ref_template="#/components/schemas/{model}",
    )

    def content(shape: Any) -> dict[str, Any]:
        if shape is None:
            return {}
        if shape is bytes:
            return {"content": {"application/octet-stream": {}}}
        return {"content": {"application/json": {"schema": schemas[shape, "validation"]}}}

    paths = {}
    for route in routes:
        example = {
            "example": route.dialect.error(route.dialect.bad_input, "The cause and the fix.")
        }
        operation: dict[str, Any] = {
            "operationId": route.answer.__name__,
            "summary": route.answer.__doc__,
            "security": [{"key": []}] if route.needs_key else [],
            "responses": {
                "200": {"description": "Done.", **content(route.gives)},
                "default": {"description": "An error.", "content": {"application/json": example}},
            },
        }
        if route.takes:
            operation["requestBody"] = {"required": True, **content(route.takes)}
        paths[route.path] = {route.method.lower(): operation}
    key = {"type": "http", "scheme": "bearer", "description": "If the server has an API key."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Evenhand", "version": version("evenhand")},
        "servers": [{"url": "."}],  # Relative to this document, so right wherever it is mounted.
        "paths": paths,
        "components": {"schemas": definitions["$defs"], "securitySchemes": {"key": key}},
    }
