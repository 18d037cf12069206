"""The result of an audit."""

import copy
import functools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from evenhand import images
from evenhand.audits.page import audit_document
from evenhand.audits.rules import Rule
from evenhand.files import StrPath
from evenhand.metrics.estimates import Record, records
from evenhand.report.base import Report
from evenhand.report.document import Document

SCHEMA_VERSION = 1


class AuditReport(Report):
    def __init__(
        self,
        result: Record,
        elements: Mapping[str, Any],
        pictures: Mapping[int, Any],
        inputs: Sequence[StrPath],
    ) -> None:
        # The elements stay in columns until they are asked for, since there can be very many.
        self._result, self._elements, self.inputs = result, elements, inputs
        self._pictures = pictures

    @property
    def findings(self) -> list[str]:
        """The conclusions, a sentence each."""
        return [finding["headline"] for finding in self._result["findings"]]

    def to_dict(self) -> Record:
        model, data = (self._elements[name].value for name in ("model_score", "data_score"))
        elements = records(self._elements, np.lexsort((-data, -model)))
        return {
            "schema_version": SCHEMA_VERSION,
            **copy.deepcopy(self._result),
            "elements": elements,
        }

    def document(self) -> Document:
        return audit_document(self._result, self._elements, self._thumbnails)

    @functools.cached_property
    def _thumbnails(self) -> dict[int, bytes]:
        made = {}
        for row, source in self._pictures.items():
            # A row whose text and tags were given can be quoted though its image is absent.
            with suppress(images.ImageError):
                made[row] = images.thumbnail(source)
        return made

    def check(self, *rules: str) -> list[str]:
        """What trips these rules, such as `"overall.fped>0.5"`, in words. Empty if all pass."""
        parsed = [Rule.parse(rule) for rule in rules]
        result = self.to_dict() if any(r.scope == "elements" for r in parsed) else self._result
        return [f"{rule}: {why}" for rule in parsed for why in rule.violations(result)]

    def __repr__(self) -> str:
        return f"<AuditReport of {self._result['rows']:,} rows, {len(self.findings)} findings>"
