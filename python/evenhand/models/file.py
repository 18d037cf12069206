"""The model file: safetensors arrays, and a JSON header that says what each is for."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from evenhand.errors import EvenhandError, InputError
from evenhand.plugins.mitigations import State

FORMAT_VERSION = 1

_KEY, _ARRAY = "evenhand.model", "$array"
Arrays = dict[str, NDArray[Any]]


def split(state: Any) -> tuple[str, Arrays]:
    """The state as JSON, and the arrays that the JSON refers to."""
    arrays: Arrays = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            raise TypeError(f"a state holds JSON values and numeric arrays, not {type(value)}")
        arrays[name := str(len(arrays))] = np.asarray(value, order="C")
        return {_ARRAY: name}

    return json.dumps(state, default=plain, allow_nan=False), arrays


def joined(text: str, arrays: Arrays) -> Any:
    """The inverse of `split`."""
    return json.loads(text, object_hook=lambda v: arrays[v[_ARRAY]] if _ARRAY in v else v)


def digest(text: str, arrays: Arrays) -> str:
    total = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        total.update(f"{name} {array.dtype} {array.shape}".encode())
        total.update(array.tobytes())
    return total.hexdigest()


def pack(state: State) -> bytes:
    text, arrays = split(state)
    header = {"format_version": FORMAT_VERSION, "sha256": digest(text, arrays), "state": text}
    return save(arrays, {_KEY: json.dumps(header)})


def check_start(start: bytes, name: str) -> None:
    """Refuse another kind of file from its first bytes, however large it is."""
    if _KEY.encode() not in start[:64]:
        raise InputError(f"{name} is not an Evenhand model. Make one with evenhand train.")


def unpack(content: bytes, name: str) -> State:
    check_start(content, name)
    with damage_of(name):
        size = int.from_bytes(content[:8], "little")
        header = json.loads(json.loads(content[8 : 8 + size])["__metadata__"][_KEY])
        if (version := header["format_version"]) != FORMAT_VERSION:
            raise InputError(
                f"{name} has format {str(version)[:20]}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade Evenhand."
            )
        arrays = load(content)
        if digest(header["state"], arrays) != header["sha256"]:
            raise ValueError("its checksum does not match")
        return dict(joined(header["state"], arrays))


@contextmanager
def damage_of(name: str) -> Iterator[None]:
    """Turn whatever a malformed state sets off into one clear error."""
    faults = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
    try:
        yield
    except EvenhandError:
        raise
    except (SafetensorError, *faults) as error:
        raise InputError(
            f"{name} is damaged or cut short ({type(error).__name__}: {str(error)[:120]}). "
            "Copy it again, or train it again."
        ) from None


def array(state: Mapping[str, Any], name: str, *shape: int | None) -> NDArray[np.float64]:
    """One of a state's arrays, checked. `None` in the shape stands for any length."""
    values = np.asarray(state[name], np.float64)
    fits = values.ndim == len(shape) and all(
        want in (None, have) for want, have in zip(shape, values.shape, strict=True)
    )
    if not fits or not (np.abs(values) < 1e30).all():
        raise ValueError(f"{name} has the wrong shape, or holds NaN or a huge number")
    return values
