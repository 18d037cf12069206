"""Subspace builders: they look at the words that define each group, and name what to remove."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.errors import PluginError, listing
from evenhand.plugins.registry import blamed_on

Floats = NDArray[np.float64]
Spared = Literal["defining_sets", "name_sets", "nothing"]


class Vocabulary(Protocol):
    """All the rows that are being debiased, at unit length. Nothing is computed until asked for."""

    def sample(self, most: int) -> NDArray[np.float32]:
        """Up to `most` evenly spaced rows."""

    def mean(self) -> Floats: ...

    def covariance(self) -> Floats: ...


@dataclass(frozen=True)
class Evidence:
    """What a builder works from. Every vector has unit length."""

    defining_sets: Mapping[str, Floats]
    """For each category, an array of sets × groups × dimensions: `[0, 1]` might be "she"."""
    name_sets: Floats
    """Given names, one from each intersectional group to a set. There may be no sets."""
    vocabulary: Vocabulary
    k: int
    """How many directions the user wants for each category. A builder may ignore it."""
    seed: int

    @property
    def dims(self) -> int:
        return int(self.name_sets.shape[2])


@dataclass(frozen=True)
class Subspace:
    """Removing it turns a unit row x into `x − ((x − centre) @ readout.T) @ basis`.

    A builder returns one for anything but an orthogonal projection. It is used as it is.
    """

    basis: Floats
    """Directions × dimensions."""
    readout: Floats | None = None
    """The directions that give a row's coordinates, if they are not those of `basis`."""
    centre: Floats | None = None
    spares: Spared = "defining_sets"
    """The sets that are equalised, not neutralised. Keep lists go with "defining_sets" alone."""


class SubspaceBuilder(Protocol):
    """A builder may also have `stages(categories)`, which returns lists of category names. Each
    list then gets a whole debiasing of its own, on the result of the one before."""

    def build(self, evidence: Evidence) -> ArrayLike | Subspace:
        """One or more directions to project out. They need not be orthogonal or of unit length."""


def orthonormal(directions: ArrayLike) -> Floats:
    """An orthonormal basis of the rows' span, strongest direction first, each flipped so that its
    largest coordinate is positive."""
    _, sizes, basis = np.linalg.svd(np.atleast_2d(np.asarray(directions, float)), False)
    basis = basis[sizes > 1e-5 * sizes.max(initial=0)]
    signs = np.sign(basis[np.arange(len(basis)), np.abs(basis).argmax(axis=1)])
    return np.asarray(basis * signs[:, None])


def checked_stages(
    builder: SubspaceBuilder, name: str, categories: Sequence[str]
) -> list[list[str]]:
    """The builder's stages, or one stage with every category."""
    if not hasattr(builder, "stages"):
        return [list(categories)]
    with blamed_on(who := f"The subspace builder {name!r}"):
        stages = [list(stage) for stage in builder.stages(list(categories))]
        valid = stages and all(stage and set(stage) <= set(categories) for stage in stages)
    if not valid:
        raise PluginError(f"{who} must give stages that are lists of {listing(categories)}.")
    return stages


def checked_build(builder: SubspaceBuilder, name: str, evidence: Evidence) -> Subspace:
    """The builder's subspace, or an error that names the builder and what it got wrong."""
    with blamed_on(who := f"The subspace builder {name!r}"):
        built = builder.build(evidence)
        given = built if isinstance(built, Subspace) else Subspace(np.asarray(built, float))
        subspace = Subspace(
            np.array(given.basis, float, ndmin=2),
            None if given.readout is None else np.array(given.readout, float, ndmin=2),
            None if given.centre is None else np.array(given.centre, float),
            given.spares,
        )
    if fault := subspace_fault(subspace, evidence.dims):
        raise PluginError(f"{who} returned {'None' if built is None else fault}.")
    if not isinstance(built, Subspace):
        subspace = Subspace(orthonormal(subspace.basis))
    if len(subspace.basis) >= evidence.dims:
        raise PluginError(f"{who} would remove all {evidence.dims} dimensions of the vectors.")
    return subspace


def subspace_fault(subspace: Subspace, dims: int) -> str | None:
    """What keeps a subspace from being removed from vectors of this size, if anything."""
    basis, readout, centre = subspace.basis, subspace.readout, subspace.centre
    if basis.ndim != 2 or basis.shape[1] != dims:
        return f"an array of shape {basis.shape}, not one of directions × {dims}"
    if readout is not None and readout.shape != basis.shape:
        return f"a readout of shape {readout.shape} for a basis of shape {basis.shape}"
    if centre is not None and centre.shape != (dims,):
        return f"a centre of shape {centre.shape}, not ({dims},)"
    if not all(part is None or (abs(part) < 1e12).all() for part in (basis, readout, centre)):
        return "NaN, an infinity or a huge number"
    if not basis.any():
        return "no direction"
    if subspace.spares not in get_args(Spared):
        return f"spares={subspace.spares!r}, not one of {listing(get_args(Spared))}"
    return None
