"""Any subspace builder as a mitigation of an encoder's vectors."""

from collections.abc import Callable, Sequence
from typing import Any

from evenhand.errors import InputError
from evenhand.plugins.encoders import Vectors
from evenhand.plugins.mitigations import State, Training, UnsuitedError
from evenhand.plugins.options import parse_spec
from evenhand.vectors.subspace import FittedSubspace

_SAMPLE = 8_000


class Projection:
    """Takes out of every vector what the builder `method` finds in the word lists' encodings.

    `k` is the size of each category's subspace, and `lists` a file of other word lists.
    """

    def __init__(self, method: str = "josec", k: int = 2, lists: str | None = None) -> None:
        # In `josec:k=3`, the options of this class are written among the builder's.
        name, options = parse_spec(method)
        self.k, self.lists = int(options.pop("k", k)), options.pop("lists", lists)
        rest = ",".join(f"{key}={value}" if key else value for key, value in options.items())
        self.method = f"{name}:{rest}" if rest else name

    def fit_vectors(
        self, training: Training, vectors: Vectors, encode: Callable[[Sequence[str]], Vectors]
    ) -> State:
        import numpy as np

        from evenhand.vectors.debiasing import fit_subspace
        from evenhand.vectors.embedding import Vectors as Embedding
        from evenhand.vectors.wordlists import read_word_lists

        lists = read_word_lists(self.lists)
        words, sample = lists.fitting_words(), vectors[:: len(vectors) // _SAMPLE + 1]
        # The posts' own vectors show a builder what ordinary rows are like.
        known = Embedding([*words, *[""] * len(sample)], np.vstack([encode(words), sample]))
        options: dict[str, Any] = {"seed": training.seed, "registry": training.registry}
        try:
            subspace = fit_subspace(known, self.method, self.k, lists=lists, **options)
        except InputError as error:
            raise UnsuitedError(str(error)) from None
        return dict(zip(("subspace", "arrays"), subspace.to_state(), strict=True))

    def prepare(self, state: State) -> FittedSubspace:
        return FittedSubspace.from_state(state["subspace"], state["arrays"])

    def apply_vectors(self, subspace: FittedSubspace, vectors: Vectors) -> Vectors:
        return subspace.apply(vectors)
