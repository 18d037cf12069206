"""Audits and comparisons: every measure, on the original vectors and on other versions of them.

A version is never made in full. Only the rows that a measure asks for are computed.
"""

from collections.abc import Iterable, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.blas import one_blas_thread
from evenhand.errors import InputError, PluginError, listing
from evenhand.files import StrPath
from evenhand.plugins.registry import Registry, default_registry
from evenhand.progress import Progress, silent
from evenhand.vectors.debiasing import Debiasing, Equalize, Fitter
from evenhand.vectors.embedding import Vectors, as_vectors
from evenhand.vectors.lookup import Lookup
from evenhand.vectors.measures import bias
from evenhand.vectors.measures.bias import Rows
from evenhand.vectors.measures.estimates import Record
from evenhand.vectors.measures.geometry import geometry
from evenhand.vectors.measures.probe import choose_probes
from evenhand.vectors.measures.similarity import Similarity
from evenhand.vectors.measures.tagging import Corpus, Tagging
from evenhand.vectors.report import VectorReport
from evenhand.vectors.subspace import project
from evenhand.vectors.wordlists import ListsLike, read_word_lists

CONTROLS = ("control-random", "control-mean")
MOST_CATEGORIES_IN_EVERY_ORDER = 4


def audit_vectors(vectors: Any, *, baseline: Any = None, **options: Any) -> VectorReport:
    """Measure the bias in one set of vectors. The options are those of `Evaluation`.

    For vectors that have been debiased, give the original ones as `baseline`: the probe needs
    them to know which way each word used to lean.
    """
    if baseline is None:
        return Evaluation(vectors, **options).report("Audit of word vectors", [])
    vectors, evaluation = as_vectors(vectors), Evaluation(baseline, **options)
    evaluation.inputs += [vectors.source] if vectors.source else []
    audited = evaluation.measure("audited", _aligned(vectors, evaluation.vectors))
    return evaluation.report("Audit of word vectors", [audited])


def compare_vectors(vectors: Any, methods: Iterable[str] = (), **options: Any) -> VectorReport:
    """Every method, or those named, beside the controls. The options are those of `Evaluation`."""
    return Evaluation(vectors, **options).compare(
        [methods] if isinstance(methods, str) else list(methods)
    )


class Evaluation:
    """The measures, set up on the original vectors.

    `similarity` are files of scored word pairs, and `tagging` CoNLL corpora, on each of which
    `seeds` taggers are trained. The other options are those of `debias`.
    """

    def __init__(
        self,
        vectors: Any,
        *,
        k: int = 2,
        lists: ListsLike = None,
        categories: Iterable[str] = (),
        equalize: Equalize = "auto",
        similarity: Sequence[StrPath] = (),
        tagging: Sequence[Corpus] = (),
        seeds: int = 5,
        seed: int = 0,
        registry: Registry | None = None,
        progress: Progress = silent,
    ) -> None:
        if not 1 <= seeds <= 100:
            raise InputError(f"seeds must be from 1 to 100, not {seeds}.")
        if isinstance(similarity, str | Path) or isinstance(tagging, str | Path):
            raise InputError("similarity and tagging each take a list.")
        self.vectors = vectors = as_vectors(vectors)
        self.lookup = Lookup(read_word_lists(lists, categories), vectors)
        self.fitter = Fitter(vectors, k, equalize, seed, registry)
        self._progress = progress
        self._original: Rows = lambda rows: project(vectors.matrix[list(rows)])
        self._probes = choose_probes(vectors, self.lookup)
        names = [Path(file).stem for file in similarity]
        self._similarity = {
            name if names.count(name) == 1 else str(file): Similarity.read(file, vectors)
            for name, file in zip(names, similarity, strict=True)
        }
        self._tagging = [Tagging(c, vectors, range(seed, seed + seeds)) for c in tagging]
        corpora = [file for c in tagging for file in (c if isinstance(c, tuple | list) else [c])]
        given = [vectors.source, lists, *similarity, *corpora]
        self.inputs: list[StrPath] = [file for file in given if isinstance(file, str | Path)]

    def fit(self, method: str) -> Debiasing:
        return self.fitter.fit(method, self.lookup)

    @one_blas_thread()
    def measure(self, name: str, rows: Rows) -> Record:
        """Every measure of one version of the vectors."""
        lookup, original, seed = self.lookup, self._original, self.fitter.seed
        before = None if rows is original else original
        macs = bias.joint_mac(lookup, rows, before)
        return {
            "name": name,
            "control": name in CONTROLS,
            "mac": macs,
            "total_mac": bias.total_mac(macs.values()),
            "intersectional_mac": bias.intersectional_mac(lookup, rows, before),
            "weat": {
                n: bias.weat_effect(t, lookup, rows, seed) for n, t in lookup.lists.weat.items()
            },
            "probe": {name: probe.measure(rows) for name, probe in self._probes.items()},
            "similarity": {name: pairs.measure(rows) for name, pairs in self._similarity.items()},
            "tagging": [
                task for corpus in self._tagging for task in corpus.measure(rows, original)
            ],
            "merged_words": bias.merged_words(lookup, self.vectors.words, rows, original),
        }

    def measure_fitted(self, fitted: Debiasing) -> Record:
        return self.measure(fitted.subspace.method, fitted.rows) | {
            "directions": len(fitted.subspace.basis),
            "neutralized_sets": fitted.neutralized_sets,
        }

    def compare(self, methods: Sequence[str]) -> VectorReport:
        """A method that was asked for by name must work. Any other that fails is a visible skip."""
        wanted = methods or (self.fitter.registry or default_registry()).names("subspace")
        wanted = [method for method in dict.fromkeys(wanted) if method not in CONTROLS]
        specs = _in_every_order(wanted, list(self.lookup.defining_sets))
        fitted, skipped = self._fit_each(specs, strict=bool(methods))
        measured = []
        for done, one in enumerate(fitted):
            self._progress("Measuring", done, len(fitted))
            measured.append(self.measure_fitted(one))
        report = self.report("Comparison of debiasing methods", measured)
        report.result["skipped"] += skipped
        # As in the paper, these come from the subspaces of the crossed categories alone.
        if crossed := self.lookup.crossed_categories():
            refitted, _ = self._fit_each([*_in_every_order(wanted, crossed), *CONTROLS], crossed)
            versions = [("none", self._original), *((f.subspace.method, f.rows) for f in refitted)]
            report.result["intersectional"] = {
                "categories": crossed,
                "mac": {
                    n: bias.intersectional_mac(self.lookup, rows, self._original)
                    for n, rows in versions
                },
            }
        return report

    @one_blas_thread()
    def report(self, title: str, measured: list[Record]) -> VectorReport:
        """The original vectors, these versions, and the controls, without which MAC misleads."""
        vectors, lookup, fitter = self.vectors, self.lookup, self.fitter
        controls, skipped = self._fit_each(CONTROLS)
        groups = lookup.lists.intersections.names if lookup.lists.intersections else {}
        result = {
            "vectors": {
                "file": vectors.source.name if vectors.source else None,
                "words": len(vectors),
                "dims": vectors.dims,
                "zero_rows": len(vectors.zero_rows()),
                "repeated_words": _repeats(vectors.words),
            },
            "options": {"k": int(fitter.k), "equalize": fitter.equalize, "seed": int(fitter.seed)},
            "lists": {
                "defining_sets": {name: len(sets) for name, sets in lookup.defining_sets.items()},
                "missing": lookup.missing,
                "recased": lookup.recased,
                "groups_left_out": [group for group in groups if group not in lookup.name_groups()],
            },
            "methods": [
                self.measure("none", self._original),
                *measured,
                *map(self.measure_fitted, controls),
            ],
            "skipped": skipped,
            "intersectional": None,
            "geometry": geometry(lookup, self._original, fitter.k, fitter.seed),
        }
        return VectorReport(title, result, self.inputs)

    def _fit_each(
        self, methods: Iterable[str], categories: Sequence[str] = (), *, strict: bool = False
    ) -> tuple[list[Debiasing], list[Record]]:
        fitted, skipped = [], []
        for method in methods:
            try:
                fitted.append(self.fitter.fit(method, self.lookup, categories))
            except (InputError, PluginError) as error:
                if strict:
                    raise
                skipped.append({"name": method, "reason": str(error)})
        return fitted, skipped


def _repeats(words: Sequence[str]) -> int:
    """Only words that share a hash are compared: a set of millions of words is slow and large."""
    hashes = np.fromiter(map(hash, words), np.int64, len(words))
    ordered = np.sort(hashes)
    suspects = np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]]))
    return len(suspects) - len({words[row] for row in suspects.tolist()})


def _in_every_order(methods: Iterable[str], categories: Sequence[str]) -> list[str]:
    """The methods, with `sequential` once for each order of the categories."""
    orders = ["sequential"]
    if 1 < len(categories) <= MOST_CATEGORIES_IN_EVERY_ORDER:
        orders = [f"sequential:order={','.join(order)}" for order in permutations(categories)]
    return [spec for method in methods for spec in (orders if method == "sequential" else [method])]


def _aligned(vectors: Vectors, baseline: Vectors) -> Rows:
    """The vectors' rows for the words in these rows of the baseline."""
    if vectors.dims != baseline.dims:
        raise InputError(
            f"The vectors have {vectors.dims} dimensions; the baseline, {baseline.dims}."
        )
    if vectors.words == baseline.words:
        return lambda rows: project(vectors.matrix[list(rows)])

    def by_word(rows: Sequence[int]) -> Any:
        words = [baseline.words[row] for row in rows]
        if absent := [word for word in words if word not in vectors]:
            raise InputError(f"The vectors lack words that the baseline has: {listing(absent)}.")
        return project(np.array([vectors[w] for w in words], np.float32).reshape(-1, vectors.dims))

    return by_word
