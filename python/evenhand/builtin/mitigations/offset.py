"""Takes off each score what its identity terms unfairly add. Needs no retraining."""

import math

from evenhand._core import model as core
from evenhand.errors import InputError
from evenhand.plugins.mitigations import Floats, Posts, State, Training


class Offset:
    """Each identity term and group has a shift, and a post's logit loses their capped sum.

    `fit="gaps"` seeks the shifts with the least FPED + FNED, where `cost` is the price of moving
    scores. `fit="ridge"` regresses the logits on the label and the terms. `strength` scales either.
    """

    def __init__(self, strength: float = 1.0, cost: float = 2.0, fit: str = "gaps") -> None:
        if not (0 <= strength <= 2 and 0 <= cost < math.inf and fit in ("gaps", "ridge")):
            raise InputError(
                "offset takes a strength from 0 to 2, a cost of 0 or more, and fit=gaps or ridge."
            )
        self.strength, self.cost, self.fit = strength, cost, fit

    def fit_scores(self, training: Training, logits: Floats) -> State:
        from evenhand.builtin.mitigations.offset_fitting import Problem, sample_of

        rows = sample_of(training)
        problem = Problem(training.take(rows), logits[rows])
        shifts = problem.least_gaps(self.cost) if self.fit == "gaps" else problem.ridge()
        return problem.state(self.strength * shifts)

    def prepare(self, state: State) -> core.Offset:
        terms = zip(state["group_of_term"].tolist(), state["term_shifts"].tolist(), strict=True)
        shape = tuple(state["limits"]), state["pivot"], state["reach"]
        return core.Offset(state["terms"], list(terms), state["group_shifts"].tolist(), *shape)

    def apply_scores(self, offset: core.Offset, posts: Posts, logits: Floats) -> Floats:
        return offset.apply(list(posts.texts), logits)
