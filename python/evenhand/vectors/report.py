"""The report of an audit, a debiasing or a comparison of word vectors."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from evenhand.errors import listing
from evenhand.files import StrPath
from evenhand.report.base import Report
from evenhand.report.document import (
    Block,
    Cell,
    Document,
    IntervalChart,
    Number,
    Paragraph,
    Point,
    ScatterChart,
    Section,
    Table,
)
from evenhand.vectors.findings import findings, label

Record = dict[str, Any]

SCHEMA_VERSION = 1
IDEALS = {"mac": 1.0, "weat": 0.0, "probe": 0.5, "similarity": 1.0, "tagging": 1.0}
"""The value of each measure that a method should come close to."""


class VectorReport(Report):
    """`methods` starts with the original vectors, named "none", and ends with the controls."""

    def __init__(self, title: str, result: Record, inputs: Sequence[StrPath]) -> None:
        self.title, self.result, self.inputs = title, result, inputs

    def to_dict(self) -> Record:
        return copy.deepcopy({"schema_version": SCHEMA_VERSION, "ideals": IDEALS, **self.result})

    def document(self) -> Document:
        result = self.result
        vectors, every = result["vectors"], result["methods"]
        # The orders of `sequential` barely differ. As in the paper, the highest MAC stands for all.
        orders = [method for method in every if method["name"].startswith("sequential:")]
        best = max(orders, key=lambda method: method["total_mac"]["value"] or 0, default=None)
        methods = [method for method in every if method is best or method not in orders]
        size = f"{vectors['words']:,} words × {vectors['dims']}, K = {result['options']['k']}"
        sections = [
            Section("Findings", list(findings(result))),
            Section("Bias that a probe still finds", list(_probes(methods))),
            Section("Associations (WEAT)", list(_weat(methods))),
            Section("Distance to stereotypes (MAC)", list(_mac(methods, result["intersectional"]))),
            Section("Every order of sequential", list(_orders(orders))),
            Section("Utility", list(_utility(methods))),
            Section("Subspaces", list(_geometry(result["geometry"])), terminal=False),
            Section("Words", list(_words(result))),
        ]
        return Document(self.title, ": ".join(filter(None, (vectors["file"], size))), sections)


def _number(measure: Record, format: str = ".3f") -> Number:
    return Number(measure["value"], measure["interval"], format, measure.get("reason"))


def _p(value: float | None) -> Number:
    if value is None:
        return Number(None, reason="nothing to test")
    return Number(value, format=".3f" if value >= 0.001 else ".0e")


def _table(
    methods: Sequence[Record], cells: Callable[[Record], Sequence[tuple[str, Cell]]], caption: str
) -> Table:
    """One row for each method. `cells` gives its columns, by heading."""
    rows = [[label(method["name"]), *(cell for _, cell in cells(method))] for method in methods]
    return Table(["Method", *(heading for heading, _ in cells(methods[0]))], rows, caption)


def _each(measures: Mapping[str, Record], format: str = ".3f") -> list[tuple[str, Cell]]:
    return [(name.replace("_", " "), _number(one, format)) for name, one in measures.items()]


def _probes(methods: Sequence[Record]) -> Iterator[Block]:
    yield _table(
        methods,
        lambda method: _each(method["probe"], ".2f"),
        "How often a classifier can tell which way a neutral word leaned in the original vectors. "
        "0.5 is ideal. The words are picked on the original, so its figures are near 1.",
    )


def _weat(methods: Sequence[Record]) -> Iterator[Block]:
    if not (tests := methods[0]["weat"]):
        return
    yield _table(
        methods,
        lambda method: _each(method["weat"], "+.2f"),
        "Effect sizes, from −2 to 2. 0 is ideal.",
    )
    yield _table(
        methods,
        lambda method: [
            (name.replace("_", " "), Number(test.get("gap"), None, "+.3f", test.get("reason")))
            for name, test in method["weat"].items()
        ],
        "The gaps in mean cosine behind those effect sizes. 0 is ideal. An effect size stays high "
        "while the words keep their order, however small the gap becomes.",
    )
    first = next(iter(tests))
    rows = [(label(method["name"]), _number(method["weat"][first], "+.2f")) for method in methods]
    yield IntervalChart(f"Effect size: {first.replace('_', ' ')}", rows, ("no association", 0))


def _mac(methods: Sequence[Record], crossed: Record | None) -> Iterator[Block]:
    def cells(method: Record) -> list[tuple[str, Cell]]:
        macs = (
            method["mac"]
            if crossed
            else {**method["mac"], "intersectional": method["intersectional_mac"]}
        )
        found: list[tuple[str, Cell]] = [("total", _number(method["total_mac"]))]
        for name, mac in macs.items():
            found += [(name, _number(mac)), ("p", _p(mac.get("p_value")))]
        return found

    yield _table(
        methods,
        cells,
        "Mean cosine distance from group words to stereotypes; 1 means unrelated. The total adds "
        "up the categories, and p tests the change. Controls move MAC without removing any bias.",
    )
    if crossed:
        macs = crossed["mac"].items()
        yield Table(
            ["Method", "Intersectional MAC", "p"],
            [[label(name), _number(mac), _p(mac.get("p_value"))] for name, mac in macs],
            "From given names to stereotypes, after debiasing "
            f"{' and '.join(crossed['categories'])}.",
        )


def _orders(orders: Sequence[Record]) -> Iterator[Block]:
    def cells(method: Record) -> list[tuple[str, Cell]]:
        probes = {f"{name} probe": probe for name, probe in method["probe"].items()}
        return [("total MAC", _number(method["total_mac"])), *_each(probes, ".2f")]

    if len(orders) > 1:
        yield _table(orders, cells, "The other tables show the order with the highest MAC.")


def _utility(methods: Sequence[Record]) -> Iterator[Block]:
    if methods[0]["similarity"]:
        caption = "Word similarity: Spearman's correlation with people's scores. Higher is better."
        yield _table(methods, lambda method: _each(method["similarity"]), caption)
    for at, task in enumerate(methods[0]["tagging"]):

        def cells(method: Record, at: int = at) -> list[tuple[str, Cell]]:
            found: list[tuple[str, Cell]] = []
            for way in ("swapped", "retrained"):
                scores = method["tagging"][at][way]
                found += _each({f"{way} F1": scores["f1"]})
                found += [("p", _p(scores["f1"]["p_value"]))]
                found += _each({"precision": scores["precision"], "recall": scores["recall"]})
            return found

        yield _table(
            methods,
            cells,
            f"{task['task']} on {task['corpus']}: the vectors swapped under a trained tagger, and "
            f"the tagger retrained. {task['share_with_vector']:.0%} of {task['test_tokens']:,} "
            "test tokens have a vector. p tests the change in F1 over "
            f"{task['swapped']['f1']['n']} seeds.",
        )


def _geometry(geometry: Record) -> Iterator[Block]:
    yield ScatterChart(
        "Each subspace's unit directions, in the plane that holds most of them",
        "Along JoSEC's direction",
        "Along the next best direction",
        [Point(p["x"], p["y"], series=p["subspace"]) for p in geometry["plane"]],
    )
    yield Table(
        ["Subspaces", "Smallest angle", "Largest angle"],
        [
            [
                " and ".join(pair["categories"]),
                *(Number(pair["degrees"][end], format=".1f") for end in (0, -1)),
            ]
            for pair in geometry["angles"]
        ],
        "Principal angles, in degrees. At 90 two subspaces have nothing in common.",
    )
    shares = geometry["share_of_josec"].items()
    yield Table(
        ["Subspace", "Share of JoSEC's direction inside it"],
        [[name, Number(share, format=".0%")] for name, share in shares],
    )
    yield Table(
        ["Direction", "To the first direction", "To the subspace"],
        [
            [row["direction"], Number(row["cosine_to_first"]), Number(row["cosine_to_subspace"])]
            for row in geometry["name_subspace"]
        ],
        "Cosines to the subspace of the intersectional groups' given names.",
    )


def _words(result: Record) -> Iterator[Block]:
    vectors, lists = result["vectors"], result["lists"]
    sets = ", ".join(f"{name} {count}" for name, count in lists["defining_sets"].items())
    yield Paragraph(f"Defining sets used: {sets}.")
    for what, words in (
        ("Words of the lists that have no vector", lists["missing"]),
        ("Words found in another case", lists["recased"]),
        ("Groups left out, with under half of their names", lists["groups_left_out"]),
    ):
        if words:
            yield Paragraph(f"{what} ({len(words):,}): {listing(words, most=60)}.")
    if vectors["zero_rows"]:
        yield Paragraph(f"Rows that are zero, and stay so: {vectors['zero_rows']:,}.")
    if vectors["repeated_words"]:
        yield Paragraph(f"Rows that repeat a word, and are kept: {vectors['repeated_words']:,}.")
    for method in result["methods"]:
        if method.get("neutralized_sets") and not method["control"]:
            yield Paragraph(
                f"{label(method['name'])} neutralised these sets, since equalising would have "
                f"merged words: {listing(map('/'.join, method['neutralized_sets']), most=4)}."
            )
