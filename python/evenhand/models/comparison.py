"""The result of `compare`, and its page."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from evenhand.files import StrPath
from evenhand.metrics.estimates import Record
from evenhand.report.base import Report
from evenhand.report.document import (
    Block,
    Cell,
    Document,
    Finding,
    IntervalChart,
    Number,
    Paragraph,
    Point,
    ScatterChart,
    Section,
    Table,
)
from evenhand.report.metrics import number, title

SCHEMA_VERSION = 1

_COLUMNS = (
    *("auc", "macro_f1", "recall", "fped", "fned", "chance_floor"),
    *("worst_bpsn_auc", "flip_rate", "mbe"),
)
_CHANGES = ("auc", "macro_f1", "recall", "total_gap", "worst_bpsn_auc", "flip_rate", "mbe")
_PAPER = ("auc", "challenge_auc", "auc_synt", "mbe")


class Comparison(Report):
    """`methods` has a record for each method, `none` first; `skipped` has the others."""

    def __init__(self, result: Record, inputs: Sequence[StrPath] = ()) -> None:
        self._result, self.inputs = {"schema_version": SCHEMA_VERSION, **result}, inputs
        self.methods: list[Record] = result["methods"]
        self.skipped: list[Record] = result["skipped"]

    def __getitem__(self, name: str) -> Record:
        """The record of one method."""
        return {method["name"]: method for method in self.methods}[name]

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.methods)} methods on {self._result['rows']:,} rows>"

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._result)

    def document(self) -> Document:
        result = self._result
        subtitle = (
            f"{result['recipe']}, fitted on {result['training_rows']:,} rows and measured on "
            f"{result['rows']:,} others, each method flagging as many as are abusive"
        )
        sections = [
            Section("Findings", [*self._findings()]),
            Section("Methods", [*self._methods()]),
            Section("Change from none", [*self._changes()]),
            Section("FPED and FNED by category", [*self._categories()]),
            Section("Challenge set", [*self._challenge()], terminal=result["recipe"] == "bma"),
            Section("Skipped", [*self._skips()]),
            Section("Notes", [*map(Paragraph, result["notes"])]),
        ]
        heading = f"Mitigations compared on {result['data']}"
        return Document(heading, subtitle, [section for section in sections if section.blocks])

    def _findings(self) -> Iterator[Block]:
        none, *others = self.methods
        if none["total_gap"] is None:
            yield Finding("The gaps between groups cannot be measured", none["total_gap_reason"])
            return
        if none["chance_p"] > 0.05:
            yield Finding(
                "Even with no mitigation, the gaps between groups could be luck",
                f"FPED + FNED is {none['total_gap']:.2f}, and luck alone gives "
                f"{none['chance_floor']:.2f}. More held-out rows would tell the methods apart.",
            )
        unclear = []
        for method in sorted(others, key=lambda method: method["total_gap"]):
            gap, auc = (number(method["change"], key, signed=True) for key in ("total_gap", "auc"))
            if not gap.interval or gap.interval[0] <= 0 <= gap.interval[1]:
                unclear.append(method["name"])
                continue
            better = gap.interval[1] < 0
            yield Finding(
                f"{method['name']} {'narrows' if better else 'widens'} the gaps between groups",
                f"FPED + FNED {gap} ({gap.range}), AUC {auc} ({auc.range}).",
                "good" if better else "bad",
            )
        if unclear:
            yield Finding(f"No clear change in the gaps: {', '.join(unclear)}")

    def _methods(self) -> Iterator[Block]:
        yield _table(self.methods, _COLUMNS)
        for method in self.methods:
            if why := method.get("why"):
                yield Paragraph(f"{method['name']}: {'+'.join(method['applied']) or 'none'}. {why}")
        measured = [method for method in self.methods if method["total_gap"] is not None]
        if points := [Point(m["auc"], m["total_gap"], m["name"]) for m in measured]:
            labels = "AUC (higher is better)", "FPED + FNED (lower is better)"
            yield ScatterChart("Fairness against accuracy", *labels, points)

    def _changes(self) -> Iterator[Block]:
        changes = [method["change"] | {"name": method["name"]} for method in self.methods[1:]]
        if changes:
            caption = "Intervals are paired: every method has the same resamples of the rows."
            yield _table(changes, _CHANGES, caption, signed=True)
        if changes and changes[0]["total_gap"] is not None:
            rows = [(c["name"], number(c, "total_gap", signed=True)) for c in changes]
            yield IntervalChart("Change in FPED + FNED", rows, ("no change", 0.0))

    def _categories(self) -> Iterator[Block]:
        shown = [at for at, c in enumerate(self.methods[0]["categories"]) if c["groups_counted"]]
        cells = [(at, gap) for at in shown for gap in ("fped", "fned")]
        if shown:
            names = [category["name"] for category in self.methods[0]["categories"]]
            rows = [
                [m["name"], *(number(m["categories"][at], gap) for at, gap in cells)]
                for m in self.methods
            ]
            yield Table(["Method", *(f"{names[at]} {title(gap)}" for at, gap in cells)], rows)

    def _challenge(self) -> Iterator[Block]:
        count = self._result["challenge_rows"]
        yield _table(self.methods, _PAPER, f"The challenge set has {count:,} rows.")
        shown = ("macro_f1", *_PAPER)
        for method in self.methods:
            rows = [
                [
                    *(member["name"], member["modality"]),
                    *(number(member, metric) for metric in shown),
                    Number(member["p_against_bma"], reason="no fold differs from the others"),
                ]
                for member in method.get("members", ())
            ]
            caption = (
                f"Members under {method['name']}, flagging from 0.5. p is from a t-test of "
                "macro-F1 over the folds, against the average that the row is part of."
            )
            if rows:
                yield Table(["Member", "Modality", *map(title, shown), "p"], rows, caption)

    def _skips(self) -> Iterator[Block]:
        by_reason = defaultdict(list)
        for skip in self.skipped:
            reason = skip["reason"].replace(f"The mitigation {skip['name']!r}", "It")
            by_reason[reason].append(skip["name"])
        yield from (Paragraph(f"{', '.join(names)}: {why}") for why, names in by_reason.items())


def _table(
    found: Sequence[Record], metrics: Sequence[str], caption: str = "", *, signed: bool = False
) -> Table:
    rows: list[list[Cell]] = [
        [record["name"], *(number(record, metric, signed=signed) for metric in metrics)]
        for record in found
    ]
    return Table(["Method", *map(title, metrics)], rows, caption)
