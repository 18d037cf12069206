"""From a request's bytes to checked values."""

import base64
import json
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from evenhand.errors import InputError, listing
from evenhand.serve.limits import MOST_TAGS, Limits, Refusal, within

_VALUES_PER_POST = MOST_TAGS + 50


def parsed(body: bytes, shape: TypeAdapter[Any], limits: Limits, status: int) -> Any:
    """The JSON in `body`. `status` is the answer when it is JSON of another shape."""
    most = _VALUES_PER_POST * limits.batch
    if len(body) > most:
        # Millions of tiny values would take seconds to parse, and twenty times their size.
        within((body.count(b'"') - body.count(b'\\"')) // 2, most, "strings")
        marks = sum(map(body.count, (b",", b"[", b"{")))
        within(marks, most + limits.characters, "commas and brackets")
    try:
        # Pydantic's own parser refuses a lone surrogate, which a text cut in JavaScript can hold.
        value = json.loads(body, object_hook=_bounded)
    except (ValueError, RecursionError) as error:
        place = f" (character {error.pos:,})" if isinstance(error, json.JSONDecodeError) else ""
        raise Refusal(400, f"The body is not JSON in UTF-8, or nests too deep{place}.") from None
    try:
        return shape.validate_python(value, strict=True)
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)[:20]
        # Of a union's alternatives, the one that got furthest is the one that was meant.
        fault = max(faults, key=lambda f: (len(_path(value, f)), not f["type"].endswith("_type")))
        path = ".".join(_path(value, fault))
        raise Refusal(status, f"{listing([path]) if path else 'Body'}: {fault['msg']}.") from None


def _bounded(fields: dict[str, Any]) -> dict[str, Any]:
    """Pydantic stops a list at its first fault, but reports on every field of an object."""
    within(len(fields), MOST_TAGS, "fields in an object")
    return fields


def _path(value: Any, fault: ErrorDetails) -> list[str]:
    """The fault's place in the JSON, without the names of the union alternatives on the way."""
    steps = []
    for step in fault["loc"]:
        with suppress(LookupError, TypeError):
            value = value[step]
            steps.append(str(step))
    return [*steps, str(fault["loc"][-1])] if fault["type"] == "missing" else steps


def image_bytes(encoded: str) -> bytes:
    """An image given as base64 or a data URL. It is never taken for a path or an address."""
    head, comma, content = encoded.partition(",")
    if comma and head[:5].lower() == "data:" and head[-7:].lower() == ";base64":
        encoded = content
    try:
        return base64.b64decode(encoded.replace("\n", "").replace("\r", ""), validate=True)
    except ValueError:
        raise InputError(
            "An image must be base64, or a data URL with base64. URLs are never fetched."
        ) from None
