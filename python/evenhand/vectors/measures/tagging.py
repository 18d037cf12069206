"""Tagging utility: a window classifier on the vectors, before and after they change."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.errors import InputError
from evenhand.files import StrPath
from evenhand.plugins.subspaces import Floats
from evenhand.vectors.embedding import Vectors
from evenhand.vectors.measures.bias import Rows
from evenhand.vectors.measures.conll import Sentence, Task, read_conll, spans_of, tasks_of
from evenhand.vectors.measures.estimates import Record, mean_of

Corpus = StrPath | tuple[StrPath, StrPath]
"""A training file and a test file, or one file of which a fifth is held out."""

MAX_TAGS = 500
_CHUNK = 4096
_FEWEST_UPDATES, _FEWEST_EPOCHS, _BATCH = 600, 2, 256
_SCORES = ("precision", "recall", "f1")


class _Tokens:
    """Each token with its two neighbours, as rows of a table of word types. Row 0 is padding."""

    def __init__(self, sentences: Sequence[Sentence], types: dict[str, int]) -> None:
        self.tokens = [token for sentence in sentences for token in sentence]
        self.starts = [at == 0 for sentence in sentences for at in range(len(sentence))]
        padded = [0]
        for sentence in sentences:
            padded += [types.setdefault(token[0], len(types) + 1) for token in sentence] + [0]
        windows = np.lib.stride_tricks.sliding_window_view(np.array(padded), 3)
        self.windows = windows[windows[:, 1] != 0]

    def tags(self, task: Task) -> NDArray[np.str_]:
        return np.array([token[task.column] for token in self.tokens])

    def features(
        self, table: NDArray[np.float32], order: NDArray[np.intp]
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float32]]]:
        for at in range(0, len(order), _CHUNK):
            chunk = order[at : at + _CHUNK]
            yield chunk, table.take(self.windows[chunk], axis=0).reshape(len(chunk), -1)


class Tagging:
    """One corpus. Its taggers are trained once on the original vectors, when first needed."""

    def __init__(self, corpus: Corpus, vectors: Vectors, seeds: range) -> None:
        train, test = _split(corpus, seeds.start)
        self.name = Path(corpus[0] if isinstance(corpus, tuple | list) else corpus).name
        self.tasks, self.seeds = tasks_of(train), seeds
        types: dict[str, int] = {}
        self._train, self._test = _Tokens(train, types), _Tokens(test, types)
        counts = [len({token[task.column] for token in self._train.tokens}) for task in self.tasks]
        if not counts or max(counts) > MAX_TAGS:
            raise InputError(
                f"{self.name} must have words in its first column, and from 2 to {MAX_TAGS} "
                "different tags in the others."
            )
        found = vectors.find(types)
        self._known = np.array([False, *(word in found for word in types)])
        self._rows = [found[word] for word in types if word in found]
        self._shapes = np.array([_shape(""), *map(_shape, types)], np.float32)
        self._before: dict[Task, tuple[list[Any], Floats]] = {}

    def measure(self, rows: Rows, before: Rows) -> list[Record]:
        """Each task's scores with the vectors swapped under the tagger, and with it retrained."""
        table, results = self._table(rows), []
        for task in self.tasks:
            if task not in self._before:
                self._before[task] = self._trained(task, self._table(before))
            taggers, original = self._before[task]
            swapped = retrained = original
            if rows is not before:
                swapped = np.array([self._score(task, tagger, table) for tagger in taggers])
                _, retrained = self._trained(task, table)
            result: Record = {"corpus": self.name, "task": task.name}
            result["test_tokens"] = len(self._test.tokens)
            result["share_with_vector"] = float(self._known[self._test.windows[:, 1]].mean())
            for way, scores in (("swapped", swapped), ("retrained", retrained)):
                result[way] = dict(zip(_SCORES, map(mean_of, scores.T, original.T), strict=True))
            results.append(result)
        return results

    def _table(self, rows: Rows) -> NDArray[np.float32]:
        known = rows(self._rows)
        table = np.zeros((len(self._known), known.shape[1]), np.float32)
        table[self._known] = 4 * known  # About the size of the shape flags together.
        return np.hstack([table, self._known[:, None], self._shapes], dtype=np.float32)

    def _trained(self, task: Task, table: NDArray[np.float32]) -> tuple[list[Any], Floats]:
        from sklearn.neural_network import MLPClassifier

        # The tagger learns tags by number, since it would sort strings again for every chunk.
        names, tags = np.unique(self._train.tags(task), return_inverse=True)
        epochs = max(_FEWEST_EPOCHS, round(_FEWEST_UPDATES / -(-len(tags) // _BATCH)))
        taggers = []
        for seed in self.seeds:
            tagger = MLPClassifier(
                (48,), learning_rate_init=0.004, shuffle=False, random_state=seed % 2**32
            )
            rng = np.random.default_rng(seed)
            for _ in range(epochs):
                for chunk, features in self._train.features(table, rng.permutation(len(tags))):
                    tagger.batch_size = min(_BATCH, len(chunk))
                    tagger.partial_fit(features, tags[chunk], classes=range(len(names)))
            taggers.append((tagger, names))
        return taggers, np.array([self._score(task, tagger, table) for tagger in taggers])

    def _score(self, task: Task, tagger: Any, table: NDArray[np.float32]) -> Sequence[float]:
        """Over whole phrases, or else over tags, weighted by how often each occurs."""
        from sklearn.metrics import precision_recall_fscore_support

        tags, (model, names) = self._test.tags(task), tagger
        batches = self._test.features(table, np.arange(len(tags)))
        guesses = np.concatenate([names[model.predict(features)] for _, features in batches])
        if not task.spans:
            scores = precision_recall_fscore_support(
                tags, guesses, average="weighted", zero_division=0
            )
            return list(scores[:3])
        true, found = (spans_of(column.tolist(), self._test.starts) for column in (tags, guesses))
        sizes = (len(found), len(true), (len(found) + len(true)) / 2)
        return [len(true & found) / max(size, 1) for size in sizes]


def _shape(word: str) -> list[bool]:
    digit = any(map(str.isdigit, word))
    return [not word, word[:1].isupper(), word.isupper(), word.isalpha(), digit, len(word) == 1]


def _split(corpus: Corpus, seed: int) -> tuple[list[Sentence], list[Sentence]]:
    if isinstance(corpus, tuple | list):
        train, test = map(read_conll, corpus)
        if len(train[0][0]) != len(test[0][0]):
            raise InputError(f"{corpus[0]} and {corpus[1]} do not have the same columns.")
        return train, test
    sentences = read_conll(corpus)
    # Copies of a sentence stay on one side.
    texts = [tuple(token[0] for token in sentence) for sentence in sentences]
    if len(distinct := list(dict.fromkeys(texts))) < 5:
        raise InputError(f"{corpus} has under five different sentences; none can be held out.")
    held = {distinct[at] for at in np.random.default_rng(seed).permutation(len(distinct))[::5]}
    pairs = list(zip(sentences, texts, strict=True))
    return [s for s, text in pairs if text not in held], [s for s, text in pairs if text in held]
