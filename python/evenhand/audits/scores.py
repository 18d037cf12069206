"""`bias_scores`, and the table of elements that an audit reports."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.audits.classifier import Scorer
from evenhand.audits.data_score import MIN_ROWS, Smoothing, data_scores, selected
from evenhand.audits.elements import Elements, find_elements, label_of
from evenhand.audits.model_score import model_scores
from evenhand.data.dataset import Dataset
from evenhand.data.lexicon import Lexicon
from evenhand.data.lexicon_files import default_lexicon
from evenhand.data.membership import Membership
from evenhand.errors import InputError
from evenhand.metrics.estimates import Estimates, Floats, Record, records
from evenhand.metrics.groups import error_rates
from evenhand.metrics.rates import Contrast, q_values
from evenhand.plugins.registry import Registry
from evenhand.progress import Progress, silent


@dataclass(frozen=True)
class BiasScores:
    """Each element's score: how much its presence adds to the chance of being flagged."""

    names: Sequence[str]
    kinds: Sequence[str]
    rows: NDArray[np.int64]
    scores: Estimates

    def _ranked(self) -> NDArray[np.intp]:
        values = self.scores.value
        return np.argsort(-values, kind="stable")[: np.count_nonzero(~np.isnan(values))]

    def to_dict(self) -> dict[str, float]:
        """Element to score, highest first. A tag is named `tag:NAME`."""
        ranked, labels = self._ranked(), self.names
        if "tag" in self.kinds:
            labels = list(map(label_of, self.names, self.kinds))
        names = np.array(labels, object)[ranked].tolist()
        return dict(zip(names, self.scores.value[ranked].tolist(), strict=True))

    def records(self) -> list[Record]:
        """Each element with its kind, the rows that its score rests on, and an interval."""
        columns = {"name": self.names, "kind": self.kinds, "rows": self.rows, "score": self.scores}
        return records(columns, np.argsort(-self.scores.value, kind="stable"))  # type: ignore[arg-type]

    def __repr__(self) -> str:
        top = ", ".join(f"{name!r} {score:.3f}" for name, score in [*self.to_dict().items()][:5])
        return f"<BiasScores of {len(self.names):,} elements; highest: {top}>"


def bias_scores(
    data: Dataset,
    model: Any = None,
    *,
    min_rows: int = MIN_ROWS,
    smoothing: Smoothing = "default",
    lemmatize: str | None = None,
    stop_words: bool | Collection[str] = False,
    drop_urls: bool = False,
    max_calls: int | None = None,
    seed: int = 0,
    registry: Registry | None = None,
    progress: Progress = silent,
    client: Any = None,
) -> BiasScores:
    """The data score of each element in `min_rows` rows or more; with `model`, its model score."""
    options: Record = {"lemmatize": lemmatize, "stop_words": stop_words, "drop_urls": drop_urls}
    found = find_elements(data, min_rows=min_rows, client=client, **options)
    if model is None:
        kept, rows, scores = data_scores(found.blocks, data.both_classes(), min_rows, smoothing)
        places = kept.tolist()
        names, kinds = (
            [column[at] for at in places] for column in (found.blocks.names, found.blocks.kinds)
        )
        return BiasScores(names, kinds, rows, scores)
    scorer = Scorer(model, data.classes, registry, progress, client)
    table = ElementTable(data, found, min_rows)
    table.add_model_scores(
        scorer,
        functools.cache(lambda: scorer(data.texts, data.tags, "Scoring")),
        default_lexicon(),
        budget_of(scorer, max_calls),
        seed,
    )
    return BiasScores(table.sets.names, table.sets.kinds, table.model_rows, table.model_score)


def budget_of(scorer: Scorer, max_calls: int | None) -> int:
    if max_calls is not None and max_calls < 0:
        raise InputError("The call budget cannot be negative.")
    return scorer.call_budget if max_calls is None else max_calls


class ElementTable:
    """The elements in at least `min_rows` rows, with whatever has been measured of them."""

    def __init__(self, data: Dataset, found: Elements, min_rows: int) -> None:
        self.data, self.spellings, self.min_rows = data, found.spellings, min_rows
        sizes = found.blocks.sizes()
        kept = np.flatnonzero(sizes >= min_rows)
        self.sets = found.blocks if len(kept) == len(sizes) else found.blocks.narrowed(kept)
        self.rows = sizes[kept]
        self.data_score = Estimates.null(len(kept), "no labels")
        self.model_score = Estimates.null(len(kept), "needs the model itself")
        self.model_rows = np.zeros_like(self.rows)
        self.rates: dict[str, Contrast] = {}

    def add_data_scores(self, labels: NDArray[np.int8], smoothing: Smoothing) -> None:
        kept, _, scores = data_scores(self.sets, labels, self.min_rows, smoothing)
        spread = np.full((3, len(self.rows)), np.nan)
        spread[:, kept] = scores.value, scores.low, scores.high
        self.data_score = Estimates(spread[0], spread[1], spread[2], "too few labelled rows")

    def add_rates(self, flagged: NDArray[np.bool] | None) -> None:
        self.rates = error_rates(self.data, self.sets, flagged)

    def add_model_scores(
        self, scorer: Scorer, scores: Callable[[], Floats], lexicon: Lexicon, budget: int, seed: int
    ) -> None:
        def priority() -> NDArray[np.intp]:
            """First the identity terms and the selected elements, then the elements whose rows
            score furthest from the rest, since those are the likeliest to move the model."""
            lift = np.abs(self.sets.sums(scores() - scores().mean())) / (self.rows + 20)
            first = np.array([group is not None for group in self.identities(lexicon)], bool)
            first[self.selected_places()] = True
            return np.argsort(-lift * np.where(first, 10, 1), kind="stable")

        self.model_score, self.model_rows = model_scores(
            self.data,
            self.sets,
            self.spellings,
            scorer,
            scores,
            priority=priority,
            budget=budget,
            seed=seed,
        )

    def identities(self, lexicon: Lexicon) -> list[str | None]:
        pairs = zip(self.sets.names, self.sets.kinds, strict=True)
        return [lexicon.group_of(name) if kind == "term" else None for name, kind in pairs]

    def selected_places(self) -> NDArray[np.intp]:
        return selected(np.array(self.sets.kinds, np.str_), self.data_score.value)

    def selected(self) -> tuple[Membership, NDArray[np.bool]]:
        """The selected elements, and whether each has a positive score."""
        places = self.selected_places()
        return self.sets.only(places), self.data_score.value[places] > 0

    def columns(self, lexicon: Lexicon) -> dict[str, Any]:
        columns: dict[str, Any] = {
            "name": np.array(self.sets.names, object),
            "kind": np.array(self.sets.kinds, object),
            "identity": np.array(self.identities(lexicon), object),
            "rows": self.rows,
            "data_score": self.data_score,
            "model_score": self.model_score,
            "model_rows": self.model_rows,
        }
        for name in ("positive_rate", "flag_rate", "fpr"):
            rate = self.rates.get(name)
            if rate and rate.overall.rows[0]:
                columns[name] = rate.inside.wilson("no such rows hold it")
                columns[f"{name}_rows"] = rate.inside.rows
                columns[f"{name}_elsewhere"] = rate.outside.value
                columns[f"{name}_q"] = q_values(rate.p_values())
        return columns
