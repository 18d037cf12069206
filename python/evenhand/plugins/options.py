"""A plugin's name with its options, as users type it: `blind:terms=a,b,strength=0.5`."""

import inspect
import math
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evenhand.errors import InputError, listing

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def parse_spec(spec: str) -> tuple[str, dict[str, str]]:
    """The name and the options. A value runs on over commas until the next `key=`.

    What comes before the first `key=` is kept under the key `""`, for the first parameter.
    """
    name, _, rest = spec.partition(":")
    options: dict[str, str] = {}
    key = ""
    for part in rest.split(",") if rest else ():
        head, equals, value = part.partition("=")
        if equals and head.strip().replace("-", "_").isidentifier():
            key = head.strip().replace("-", "_")
            if key in options:
                raise InputError(f"{spec[:100]!r} sets {key} twice; a list goes in one, as a,b.")
            options[key] = value
        else:
            options[key] = f"{options[key]},{part}" if key in options else part
    return name.strip(), options


def bind_options(
    name: str, factory: Callable[..., Any], typed: Mapping[str, str], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The factory's keywords: `given` as they are, `typed` converted as its annotations say."""
    signature = inspect.signature(factory)
    options = dict(given)
    for key, text in typed.items():
        key = key or next(iter(signature.parameters), "")
        parameter = signature.parameters.get(key)
        try:
            options[key] = text if parameter is None else _convert(text, _type(factory, parameter))
        except (KeyError, ValueError):
            raise InputError(f"{text!r} is not a valid {key} for {name!r}.") from None
    try:
        signature.bind(**options)
    except TypeError as error:
        raise InputError(
            f"Bad options for {name!r}: {error}. Its options: {listing(signature.parameters)}."
        ) from None
    return options


def _type(factory: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    if parameter.annotation is parameter.empty:
        return type(parameter.default)
    if isinstance(parameter.annotation, str):
        # Only this annotation is evaluated: others may name types imported for checkers alone.
        holder = types.SimpleNamespace(__annotations__={"value": parameter.annotation})
        try:
            return typing.get_type_hints(holder, vars(inspect.getmodule(factory)))["value"]
        except NameError:
            return str
    return parameter.annotation


def _convert(text: str, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return _convert(text, next(one for one in arguments if one is not types.NoneType))
    if origin in (list, tuple, Sequence):
        items = [_convert(part.strip(), (*arguments, str)[0]) for part in text.split(",")]
        return items if origin is list else tuple(items)
    if kind is bool:
        return _TRUTH[text.strip().lower()]
    if kind is float and not math.isfinite(float(text)):
        raise ValueError(text)
    return kind(text) if kind in (int, float) else text
