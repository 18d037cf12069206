"""Shares of rows, within each group or element and outside it."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evenhand.data.blocks import Blocks
from evenhand.data.membership import Membership
from evenhand.metrics.estimates import Estimates, Floats, Z, ratio

FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class Rates:
    """`hits` of `rows`. With clustered rows, `effect` of them are worth one independent row."""

    hits: NDArray[np.int64]
    rows: NDArray[np.int64]
    effect: Floats

    @property
    def value(self) -> Floats:
        return ratio(self.hits, self.rows)

    def wilson(self, reason: str) -> Estimates:
        share, rows = self.value, self.rows / self.effect
        centre = (share * rows + Z**2 / 2) / (rows + Z**2)
        half = Z * np.sqrt(share * (1 - share) * rows + Z**2 / 4) / (rows + Z**2)
        low, high = np.minimum(centre - half, share), np.maximum(centre + half, share)
        return Estimates(share, low, high, reason).clipped(0, 1)


@dataclass(frozen=True)
class Contrast:
    """A rate over all the rows considered, and inside each of several sets of them."""

    overall: Rates
    inside: Rates

    @classmethod
    def of(
        cls,
        sets: Membership | Blocks,
        hit: NDArray[np.bool],
        among: NDArray[np.bool],
        clusters: NDArray[np.uint32] | None = None,
    ) -> "Contrast":
        hit = hit & among
        _, misses, hits = sets.count(among.view(np.uint8) + hit.view(np.uint8), 3)
        effects = np.ones(1 + len(hits))
        if clusters is not None:
            slabs = itertools.chain([Membership.from_mask("", "", among)], sets.slabs())
            effects = np.concatenate(
                [_design_effects(s.matrix, hit, among, clusters) for s in slabs]
            )
        overall = Rates(np.array([hit.sum()]), np.array([among.sum()]), effects[:1])
        return cls(overall, Rates(hits, hits + misses, effects[1:]))

    @property
    def outside(self) -> Rates:
        all_, inside = self.overall, self.inside
        return Rates(all_.hits - inside.hits, all_.rows - inside.rows, inside.effect)

    def p_values(self) -> Floats:
        """Whether inside and outside differ: a two-sided G-test with Yates's correction."""
        inside, outside, share = self.inside, self.outside, self.overall.value
        gap = (inside.hits - share * inside.rows) / inside.effect
        gap = np.sign(gap) * np.maximum(np.abs(gap) - 0.5, 0)
        deviance = np.zeros(len(gap))
        for side, sign in ((inside, 1), (outside, -1)):
            for chance, more in ((share, sign * gap), (1 - share, -sign * gap)):
                expected = chance * side.rows / side.effect
                seen = np.maximum(expected + more, 0)
                deviance += 2 * seen * np.log(np.where(seen > 0, ratio(seen, expected), 1))
        tested = (inside.rows > 0) & (outside.rows > 0)
        roots = np.sqrt(np.maximum(deviance, 0) / 2).tolist()
        return np.where(tested, np.fromiter(map(math.erfc, roots), float), np.nan)


def _design_effects(
    matrix: Any, hit: NDArray[np.bool], among: NDArray[np.bool], clusters: NDArray[np.uint32]
) -> Floats:
    """Each set's variance over clusters, against that of as many independent rows."""

    def by_cluster(counted: NDArray[np.bool]) -> Any:
        rows = np.flatnonzero(counted)
        shape = (int(clusters.max()) + 1, len(clusters))
        return sparse.csr_array((np.ones(len(rows)), (clusters[rows], rows)), shape=shape) @ matrix

    hits, rows = by_cluster(hit), by_cluster(among)
    total, squares = rows.sum(axis=0), (rows * rows).sum(axis=0)
    share = ratio(hits.sum(axis=0), total)
    spread = (hits * hits).sum(axis=0) - 2 * share * (hits * rows).sum(axis=0) + share**2 * squares
    effects = ratio(spread, total * share * (1 - share))
    # A rate of 0 or 1 shows no spread, so there the rows of a cluster count as one.
    return np.fmax(np.where(np.isnan(effects), ratio(squares, total), effects), 1.0)


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment, over the tests that were made."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
