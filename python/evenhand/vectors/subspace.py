"""A fitted subspace: it applies to any array, and is stored as JSON and plain arrays."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand._core import vectors as core
from evenhand.errors import InputError
from evenhand.files import StrPath, existing_file, replacing
from evenhand.metrics.association import as_rows, faults_of
from evenhand.plugins.subspaces import Subspace, subspace_fault

FORMAT_VERSION = 1

_PARTS = ("basis", "readout", "centre")


def project(
    rows: NDArray[np.float32],
    steps: Sequence[Subspace] = (),
    out: NDArray[np.float32] | None = None,
) -> NDArray[np.float32]:
    """The rows at unit length, with each step removed in turn. `out` may be `rows` itself."""
    out = np.empty_like(rows) if out is None else out
    for step in steps or [Subspace(np.empty((0, rows.shape[1])))]:
        readout = step.basis if step.readout is None else step.readout
        offsets = np.zeros(len(readout)) if step.centre is None else readout @ step.centre
        parts = [np.ascontiguousarray(part, np.float32) for part in (step.basis, readout, offsets)]
        with faults_of("The vectors"):
            core.project(None if rows is out else rows, out, *parts)
        rows = out
    return out


@dataclass(frozen=True, eq=False)
class FittedSubspace:
    """What a method takes out of every neutral row. Most methods have one step."""

    method: str
    steps: tuple[Subspace, ...]

    @property
    def dims(self) -> int:
        return int(self.steps[0].basis.shape[1])

    @property
    def basis(self) -> NDArray[np.float64]:
        """The directions that are subtracted, of all steps."""
        return np.vstack([step.basis for step in self.steps])

    def apply(self, rows: ArrayLike, *, in_place: bool = False) -> NDArray[np.float32]:
        """Neutralise every row and bring it to unit length.

        A row that is zero, or lies wholly inside the subspace, comes out as zero.
        """
        matrix = as_rows(rows, "The vectors", self.dims)
        if in_place and not (matrix is rows and matrix.flags.writeable):
            raise InputError("To work in place, give a writable float32 array in row order.")
        return project(matrix, self.steps, matrix if in_place else None)

    def to_state(self) -> tuple[dict[str, Any], dict[str, NDArray[np.float64]]]:
        """Plain JSON values, and named arrays."""
        arrays = {
            f"{at}.{part}": np.ascontiguousarray(getattr(step, part))
            for at, step in enumerate(self.steps)
            for part in _PARTS
            if getattr(step, part) is not None
        }
        spares = [step.spares for step in self.steps]
        return {"format_version": FORMAT_VERSION, "method": self.method, "spares": spares}, arrays

    @classmethod
    def from_state(cls, state: Mapping[str, Any], arrays: Mapping[str, ArrayLike]) -> Self:
        """The inverse of `to_state`. Everything is checked."""
        try:
            if (version := state["format_version"]) != FORMAT_VERSION:
                raise InputError(f"The saved subspace has format {version!r}; upgrade Evenhand.")
            method = str(state["method"])
            found = {name: np.array(array, float) for name, array in arrays.items()}
            steps = tuple(
                Subspace(
                    found[f"{at}.basis"],
                    found.get(f"{at}.readout"),
                    found.get(f"{at}.centre"),
                    spares,
                )
                for at, spares in enumerate(state["spares"])
            )
            dims = steps[0].basis.shape[1]
        except InputError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"The saved subspace is incomplete: {error!r}.") from None
        for step in steps:
            if fault := subspace_fault(step, dims):
                raise InputError(f"The saved subspace holds {fault}.")
        return cls(method, steps)

    def save(self, path: StrPath) -> None:
        """Write one safetensors file."""
        from safetensors.numpy import save

        state, arrays = self.to_state()
        with replacing(path) as draft:
            draft.write_bytes(save(arrays, {"evenhand.subspace": json.dumps(state)}))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        from safetensors import SafetensorError, safe_open

        file = existing_file(path)
        try:
            with safe_open(file, "numpy") as saved:
                state = json.loads(saved.metadata()["evenhand.subspace"])
                arrays = {name: saved.get_tensor(name) for name in list(saved.keys())}
        except (SafetensorError, KeyError, TypeError, ValueError, RecursionError):
            raise InputError(f"{file} is not a saved subspace, or it is damaged.") from None
        return cls.from_state(state, arrays)
