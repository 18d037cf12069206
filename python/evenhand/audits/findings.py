"""An audit's conclusions in plain words. Each has passed a test at a 5% false-discovery rate."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evenhand.metrics.estimates import Estimates, Record, records
from evenhand.metrics.rates import FALSE_DISCOVERY_RATE

MOST_ELEMENTS = 12
_MOST_IDENTITY_TERMS = 3
_LEAST_RATIO = 1.1
"""A large input shows even a trifling gap to be real; one under this is not reported."""

# For each rate: the posts it is about, and what happens to them.
_WORDS = {
    "fpr": ("harmless posts", "flagged"),
    "fnr": ("abusive posts", "missed"),
    "flag_rate": ("posts", "flagged"),
    "positive_rate": ("posts", "labelled abusive"),
}


def rates_in_play(overall: Record) -> Sequence[str]:
    """The rates that say the most, given whether there are labels and scores."""
    if overall["fpr"] is not None:
        return ("fpr", "fnr")
    return ("flag_rate",) if overall["flag_rate"] is not None else ("positive_rate",)


def group_findings(overall: Record, groups: Sequence[Record], kind: str) -> Iterator[Record]:
    for rate in rates_in_play(overall):
        raised = [group for group in groups if _is_raised(group, rate)]
        raised.sort(key=lambda group: group[f"{rate}_elsewhere"] - group[f"{rate}_interval"][0])
        for group in raised:
            counts = {"fpr": group["negatives"], "fnr": group["positives"], "flag_rate": group["n"]}
            rows = counts.get(rate, group["positives"] + group["negatives"])
            about = "tagged" if group["category"] == "tag" else "about"
            yield _finding(kind, group, rate, f"{about} {group['name']}", rows)


def element_findings(overall: Record, columns: Mapping[str, Any]) -> Iterator[Record]:
    """The elements that go with errors (or labels): identity terms, then the rest.

    Where a model score is known it must be above 0, so that the element is a cause, and it sets
    the order. Elsewhere the element must double the odds, since common words ride along with
    others, and the order is that of rows × gap², so a widespread shortcut outranks a rare slur.
    """
    rate = rates_in_play(overall)[0]
    if rate not in columns:
        return
    share: Estimates = columns[rate]
    model, elsewhere = columns["model_score"], columns[f"{rate}_elsewhere"]
    doubles = share.value * (1 - elsewhere) >= 2 * elsewhere * (1 - share.value)
    raised = (
        (share.value > _LEAST_RATIO * elsewhere) & ~(model.low <= 0) & (doubles | (model.low > 0))
    )
    real = np.flatnonzero(raised & (columns[f"{rate}_q"] <= FALSE_DISCOVERY_RATE))
    weight = columns[f"{rate}_rows"] * np.maximum(share.low - elsewhere, 0) ** 2
    order = real[np.lexsort((-weight[real], -np.nan_to_num(model.low[real])))]
    identity = columns["identity"][order].astype(bool)
    order = np.concatenate([order[identity][:_MOST_IDENTITY_TERMS], order[~identity]])
    for element in records(columns, order[:MOST_ELEMENTS]):
        which = f"{'tagged' if element['kind'] == 'tag' else 'with'} “{element['name']}”"
        finding = _finding(element["kind"], element, rate, which, element[f"{rate}_rows"])
        if element["model_score"] is not None:
            finding["evidence"] += f" Removing it lowers the score by {element['model_score']:.2f}."
        yield finding


def luck_finding(overall: Record) -> Iterator[Record]:
    if overall["chance_p"] is None:
        return
    real = overall["chance_p"] <= 0.05
    yield {
        "kind": "overall",
        "name": None,
        "metric": "total_gap",
        "significant": real,
        "headline": "Error rates differ between groups by more than luck explains."
        if real
        else "Taken together, the gaps between groups are no more than luck could give.",
        "evidence": f"FPED + FNED is {overall['total_gap']:.2f} over {overall['groups_counted']} "
        f"groups; shuffled decisions give {overall['chance_floor']:.2f} "
        f"(p = {overall['chance_p']:.3f}).",
    }


def flip_finding(overall: Record) -> Iterator[Record]:
    if overall["flip_rate"]:
        low, high = overall["flip_rate_interval"]
        yield {
            "kind": "overall",
            "name": None,
            "metric": "flip_rate",
            "significant": True,
            "headline": f"{overall['flip_rate']:.1%} of decisions change when only the group "
            "named in the post is swapped.",
            "evidence": f"Over {overall['swaps']:,} swaps; 95% interval {low:.1%} to {high:.1%}.",
        }


def _is_raised(row: Record, rate: str) -> bool:
    q = row.get(f"{rate}_q")
    real = q is not None and q <= FALSE_DISCOVERY_RATE
    return bool(real and row[rate] > _LEAST_RATIO * row[f"{rate}_elsewhere"])


def _finding(kind: str, row: Record, rate: str, which: str, rows: int) -> Record:
    posts, fate = _WORDS[rate]
    here, elsewhere, (low, high) = row[rate], row[f"{rate}_elsewhere"], row[f"{rate}_interval"]
    how = (
        f"{here / elsewhere:.1f} times as often as other {posts}"
        if elsewhere
        else f"{here:.0%} of the time, and other {posts} never"
    )
    return {
        "kind": kind,
        "name": row["name"],
        "metric": rate,
        "significant": True,
        "headline": f"{posts.capitalize()} {which} are {fate} {how}.",
        "evidence": f"{here:.1%} of {rows:,} (95% interval {low:.1%} to {high:.1%}), against "
        f"{elsewhere:.1%}.",
    }
