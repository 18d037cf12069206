"""Gates for CI: `METRIC OP NUMBER`, which trips when it holds or when the metric is null."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evenhand.errors import InputError, listing

_OPERATORS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_RULE = re.compile(
    rf"\s*([\w.]+)\s*({'|'.join(_OPERATORS)})\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*"
)

_RATES = ("flag_rate", "fpr", "fnr")
_OF_GROUP = (*_RATES, "subgroup_auc", "bpsn_auc", "bnsp_auc")
_SUMS = ("fped", "fned", "total_gap", "worst_bpsn_auc", "power_mean_score")
_OF_MODEL = (*_RATES, "auc", "recall", "macro_f1", *_SUMS)
_LUCK = ("chance_floor", "chance_p", "excess")
METRICS = {
    "overall": (*_OF_MODEL, *_LUCK, "n", "positive_rate", "flip_rate", "mbe"),
    **dict.fromkeys(
        ("groups", "large_groups", "intersections"), (*_OF_GROUP, "n", "positive_rate")
    ),
    "categories": (*_SUMS, *_LUCK),
    "elements": ("data_score", "model_score", "fpr", "flag_rate"),
    "baseline": ("newly_flagged", "newly_cleared"),
    "baseline.change": _OF_MODEL,
    "baseline.change_at_same_flag_rate": _OF_MODEL,
    "baseline.groups": _OF_GROUP,
}


@dataclass(frozen=True)
class Rule:
    scope: str
    metric: str
    operator: str
    number: float

    @classmethod
    def parse(cls, rule: str) -> "Rule":
        if not (found := _RULE.fullmatch(rule)):
            raise InputError(
                f"Cannot read the rule {rule!r}. Write METRIC OP NUMBER, in quotes for the shell, "
                "such as 'overall.fped>0.5'."
            )
        scope, _, metric = found[1].rpartition(".")
        if scope not in METRICS:
            raise InputError(f"The metric {found[1]!r} must start with one of {listing(METRICS)}.")
        if metric not in METRICS[scope]:
            known = listing(METRICS[scope], most=30)
            raise InputError(f"There is no metric {found[1]!r}. Under {scope} there are {known}.")
        return cls(scope, metric, found[2], float(found[3]))

    def __str__(self) -> str:
        return f"{self.scope}.{self.metric}{self.operator}{self.number:g}"

    def violations(self, result: Mapping[str, Any]) -> list[str]:
        """What trips the rule, in words. Nothing, if it passes."""
        found: Any = result
        for key in self.scope.removeprefix("large_").split("."):
            found = found and found.get(key)
        rows = [found] if isinstance(found, dict) else found or []
        if self.scope == "large_groups":
            rows = [row for row in rows if not row["small"]]
        tripped = [] if rows else [f"there is no {self.scope} figure to check"]
        for row in rows:
            value, of = row.get(self.metric), f" of {row['name']}" if "name" in row else ""
            if value is None:
                reason = row.get(f"{self.metric}_reason", "not measured")
                tripped.append(f"{self.metric}{of} is null ({reason})")
            elif _OPERATORS[self.operator](value, self.number):
                tripped.append(f"{self.metric}{of} is {value:.4g}")
        return tripped
