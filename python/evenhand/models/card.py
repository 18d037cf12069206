"""The model card, as a reader sees it."""

from collections.abc import Iterator
from typing import Any

from evenhand.report.base import Report
from evenhand.report.document import Block, Document, Figures, Paragraph, Section, Table
from evenhand.report.metrics import number, title

_AT_THRESHOLD = ("auc", "macro_f1", "recall", "fpr", "total_gap", "chance_floor")
_EFFECT = ("auc", "macro_f1", "recall", "total_gap", "excess", "worst_bpsn_auc")


class CardReport(Report):
    def __init__(self, card: dict[str, Any]) -> None:
        self.card = card

    def to_dict(self) -> dict[str, Any]:
        return self.card

    def document(self) -> Document:
        card, data = self.card, self.card["data"]
        subtitle = (
            f"{card['recipe']}, fitted on {data['rows']:,} rows of {data['name']}; flags from "
            f"{card['threshold']:.3f}, for {card['threshold_for']}"
        )
        sections = [
            Section("On held-out rows", [*self._figures()]),
            Section("Mitigation", [*self._mitigation()]),
            Section("Notes", [*map(Paragraph, card["notes"])]),
        ]
        return Document(f"Model {card['model_id']}", subtitle, [s for s in sections if s.blocks])

    def _figures(self) -> Iterator[Block]:
        if not (metrics := self.card["metrics"]):
            yield Paragraph(f"Not measured: {self.card['metrics_reason']}.")
            return
        figures = [(title(name), number(metrics, name)) for name in _AT_THRESHOLD]
        yield Figures([("Rows", metrics["n"]), *figures])
        if self.card["refitted_on_all_rows"]:
            yield Paragraph(
                "These rows were a seeded fifth. The model was then fitted on all rows."
            )

    def _mitigation(self) -> Iterator[Block]:
        mitigation = self.card["mitigation"]
        applied = ", ".join(mitigation["applied"]) or "none"
        yield Paragraph(f"Applied: {applied}. {mitigation.get('why', '')}".strip())
        if effect := self.card.get("effect"):
            before, after = effect["before"], effect["after"]
            rows = [
                [title(name), number(before, name), number(after, name), change]
                for name in _EFFECT
                for change in [number(after["change"], name, signed=True)]
            ]
            caption = "On the held-out rows, flagging as many as are abusive."
            yield Table(["", "Without", "With", "Change"], rows, caption)  # type: ignore[arg-type]
