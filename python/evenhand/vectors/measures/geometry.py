"""How the categories' subspaces lie to each other, to JoSEC's direction and to the names'."""

from itertools import combinations

import numpy as np

from evenhand.plugins.subspaces import Floats, orthonormal
from evenhand.vectors.directions import josec_direction, principal_directions
from evenhand.vectors.lookup import Lookup
from evenhand.vectors.measures.bias import Rows
from evenhand.vectors.measures.estimates import Record


def geometry(lookup: Lookup, rows: Rows, k: int, seed: int) -> Record:
    def subspace(sets: list[list[int]]) -> Floats:
        return principal_directions(np.array([rows(found) for found in sets], float), k)

    bases = {name: subspace(sets) for name, sets in lookup.defining_sets.items()}
    stack, josec = np.vstack(list(bases.values())), josec_direction(list(bases.values()))
    names = subspace(sets) if (sets := lookup.name_sets()) else stack[:0]
    plane = np.vstack([orthonormal(stack), np.zeros_like(josec)])[:2]
    drawn = [*bases.items(), ("JoSEC", josec[None]), ("given names", names)]
    return {
        "eigenvalues": (np.linalg.svdvals(stack) ** 2).tolist(),
        "josec_direction": josec.tolist(),
        "share_of_josec": {name: float(np.sum((b @ josec) ** 2)) for name, b in bases.items()},
        "angles": [
            {"categories": [one, other], "degrees": _angles(bases[one], bases[other])}
            for one, other in combinations(bases, 2)
        ],
        "name_subspace": _against_names(names, bases, lookup, seed) if len(names) else [],
        "plane": [
            {"subspace": name, "direction": at + 1, "x": x, "y": y}
            for name, basis in drawn
            for at, (x, y) in enumerate((basis @ plane.T).tolist())
        ],
    }


def _angles(one: Floats, other: Floats) -> list[float]:
    """The principal angles, smallest first."""
    cosines = np.linalg.svdvals(one @ other.T).clip(0, 1)
    return [float(angle) for angle in np.degrees(np.arccos(cosines))]


def _against_names(
    names: Floats, bases: dict[str, Floats], lookup: Lookup, seed: int
) -> list[Record]:
    directions = {f"{name}, first direction": basis[0] for name, basis in bases.items()}
    for categories in filter(None, (lookup.crossed_categories(), list(bases))):
        label = f"JoSEC of {', '.join(categories)}"
        directions[label] = josec_direction([bases[name] for name in categories])
    random = np.random.default_rng(seed).standard_normal(names.shape[1])
    directions["random"] = random / np.linalg.norm(random)
    return [
        {
            "direction": label,
            "cosine_to_first": float(abs(names[0] @ direction)),
            "cosine_to_subspace": float(np.linalg.norm(names @ direction)),
        }
        for label, direction in directions.items()
    ]
