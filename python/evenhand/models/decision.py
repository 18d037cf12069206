"""What a moderator says of one post."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from evenhand.errors import EvenhandError


class Reason(NamedTuple):
    """The score is `change` higher than it would be without this term or tag."""

    name: str
    kind: Literal["term", "tag"]
    change: float
    spans: Sequence[tuple[int, int]] = ()
    """Where a term stands: `decision.text[start:end]`."""


class Decision:
    """A score and its reasons, or the `error` that kept the post from being scored.

    Reading `score`, `flagged` or `reasons` of a failed one raises that error. `text` is what was
    scored: the post's own text, and then any that its image holds.
    """

    __slots__ = ("_reasons", "_score", "error", "model_id", "notes", "text", "threshold")

    def __init__(
        self,
        model_id: str,
        threshold: float,
        text: str = "",
        score: float = 0.0,
        reasons: Callable[[str, float], list[Reason]] | Sequence[Reason] = (),
        notes: Sequence[str] = (),
        error: EvenhandError | None = None,
    ) -> None:
        self.model_id, self.threshold, self.text = model_id, threshold, text
        self._score, self._reasons, self.notes, self.error = score, reasons, notes, error

    @property
    def score(self) -> float:
        """From 0 to 1."""
        if self.error:
            raise copy.copy(self.error)
        return self._score

    @property
    def flagged(self) -> bool:
        return self.score >= self.threshold

    @property
    def reasons(self) -> list[Reason]:
        """The terms and tags that move the score furthest, worked out when first asked for."""
        if self.error:
            raise copy.copy(self.error)
        found = self._reasons
        if not isinstance(found, list):
            self._reasons = found = found(self.text, self._score) if callable(found) else [*found]
        return found

    def to_dict(self) -> dict[str, Any]:
        """Plain values. A failed decision has `error`, and no score."""
        if self.error:
            return {"error": str(self.error), "model_id": self.model_id}
        reasons = [
            {"name": name, "kind": kind, "change": change, "spans": [*map(list, spans)]}
            for name, kind, change, spans in self.reasons
        ]
        notes = {"notes": list(self.notes)} if self.notes else {}
        verdict = {"score": self._score, "flagged": self.flagged, "reasons": reasons}
        return {**verdict, "model_id": self.model_id, **notes}

    def __bool__(self) -> bool:
        raise TypeError("A Decision is neither true nor false; test its .flagged.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Decision) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        scored = (self.text, self._score, [] if self.error else self.reasons)
        return Decision, (self.model_id, self.threshold, *scored, self.notes, self.error)

    def __repr__(self) -> str:
        if self.error:
            return f"Decision(error={str(self.error)!r})"
        return f"Decision(score={self._score:.3f}, flagged={self.flagged})"
