"""What a report on word vectors concludes, in plain words."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from evenhand.errors import listing
from evenhand.report.document import Finding

Record = dict[str, Any]

SIGNIFICANT = 0.05
FAR_APART = 60
"""Degrees. Past this, under a quarter of any direction of one subspace lies in the other."""


def label(method: str) -> str:
    """A method's name for a table."""
    order = method.removeprefix("sequential:order=")
    return method if order == method else f"sequential: {order.replace(',', ', ')}"


def findings(result: Record) -> Iterator[Finding]:
    original, *others = result["methods"]
    methods = [method for method in others if not method["control"]]
    # A method is judged by the category in which it leaves the most.
    best = min(methods, key=lambda method: max(_probes(method).values(), default=1), default=None)
    if best is not None:
        names = {re.sub("^sequential:.*", "sequential", method["name"]) for method in methods}
        yield from _probe(original, best, among=len(names))
    yield from _associations(best or original, original)
    for method in methods:
        if pairs := method["merged_words"]:
            merged = listing(map(" = ".join, pairs), most=8)
            yield Finding(
                f"{label(method['name'])} gives different words one vector.", merged, "bad"
            )
    if methods:
        yield from _mac(original, others)
    if len(methods) != 1 or methods[0]["name"] == "josec":
        yield from _subspaces(result["geometry"]["angles"])
    for skip in result["skipped"]:
        yield Finding(f"{label(skip['name'])} was skipped.", skip["reason"])


def _probes(method: Record) -> dict[str, float]:
    return {name: p["value"] for name, p in method["probe"].items() if p["value"] is not None}


def _probe(original: Record, method: Record, *, among: int) -> Iterator[Finding]:
    before, after = _probes(original), _probes(method)
    if not after:
        return
    fell = [name for name in after if method["probe"][name]["interval"][1] < before[name] - 0.02]
    name = label(method["name"])
    subject = f"Of {among} methods, {name} does best on the probe. It" if among > 1 else name
    subject = "The change from the baseline" if name == "audited" else subject
    claim = f"makes {', '.join(fell)} harder to detect" if fell else "hides nothing from the probe"
    figures = ", ".join(f"{name} {before[name]:.2f} → {after[name]:.2f}" for name in after)
    yield Finding(
        f"{subject} {claim}.",
        f"Probe accuracy, where 0.5 is chance: {figures}.",
        "good" if len(fell) == len(after) else "neutral" if fell else "bad",
    )


def _associations(method: Record, original: Record) -> Iterator[Finding]:
    tests = {name: test for name, test in method["weat"].items() if test["value"] is not None}
    found = {name: test for name, test in tests.items() if test["p_two_sided"] < SIGNIFICANT}
    if not tests:
        return
    after = (
        ""
        if method is original or method["name"] == "audited"
        else f" after {label(method['name'])}"
    )
    evidence = "; ".join(
        f"{name.replace('_', ' ')} {test['value']:+.2f} (p = {test['p_two_sided']:.2g})"
        for name, test in found.items()
    )
    yield Finding(
        f"{len(found)} of {len(tests)} association tests find bias{after}.",
        f"Effect sizes: {evidence}." if found else "A test on so few words can miss a weak one.",
        "bad" if found else "neutral",
    )


def _mac(original: Record, others: Sequence[Record]) -> Iterator[Finding]:
    if (before := original["total_mac"]["value"]) is None:
        return
    top = max(others, key=lambda method: method["total_mac"]["value"])
    if top["control"] and top["total_mac"]["value"] > before:
        yield Finding(
            "A control has the highest MAC, so do not judge by MAC alone.",
            f"{top['name']} uses no bias subspace, and takes the total from {before:.3f} to "
            f"{top['total_mac']['value']:.3f}.",
        )


def _subspaces(angles: Sequence[Record]) -> Iterator[Finding]:
    smallest = [pair["degrees"][0] for pair in angles]
    if smallest and min(smallest) > FAR_APART:
        yield Finding(
            "The categories' subspaces barely meet, though JoSEC assumes that they do.",
            f"The closest two are {min(smallest):.0f}° apart, so no one direction stands for all.",
        )
