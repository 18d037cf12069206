"""The part under test, and what the checks of several kinds ask of it."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.errors import PluginError
from evenhand.plugins.registry import BUILT_IN, Entry, Registry

TOLERANCE = 1e-3
"""Neural networks round differently in batches of different shapes."""

_CHILD = """
import pickle, sys
from pathlib import Path
from evenhand.conformance.part import Part
from evenhand.plugins import Registry
file = Path(sys.argv[1])
kind, name, spec, allowed, work = pickle.loads(file.read_bytes())
registry = Registry(allow=allowed)
file.write_bytes(pickle.dumps(work(Part(registry.entry(kind, name), spec, registry))))
"""


@dataclass(frozen=True)
class Part:
    """A registered name, with the options to check it under."""

    entry: Entry
    spec: str
    registry: Registry

    @cached_property
    def built(self) -> Any:
        """One instance for all the checks, since a model may be slow to load."""
        if self.entry.kind == "loader":
            return self.registry.factory("loader", self.entry.name)(self.spec.partition(":")[2])
        return self.registry.create(self.entry.kind, self.spec)

    def afresh(self, work: Callable[["Part"], Any]) -> Any:
        """What `work` gives on a new instance: in a new process, if that can find the plugin."""
        entry, registry = self.entry, self.registry
        if entry.package not in (BUILT_IN, *registry.versions):
            return work(Part(entry, self.spec, registry))
        allowed = [package for package in registry.versions if package not in registry.blocked]
        environment = {**os.environ, "PYTHONHASHSEED": "random"}
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "job")
            file.write_bytes(pickle.dumps((entry.kind, entry.name, self.spec, allowed, work)))
            command = [sys.executable, "-P", "-c", _CHILD, str(file)]
            done = subprocess.run(command, env=environment, capture_output=True)
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            expect(not done.returncode, f"In a new process it failed: {cause or done.returncode}")
            return pickle.loads(file.read_bytes())


def expect(holds: Any, otherwise: str) -> None:
    if not holds:
        raise PluginError(otherwise)


def same(a: Any, b: Any) -> bool:
    """Equal but for rounding. A tag that is left out counts as 0."""
    if isinstance(a, Mapping):
        return all(same(a.get(tag, 0), b.get(tag, 0)) for tag in {*a, *b})
    if isinstance(a, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, str) or a is None:
        return bool(a == b)
    return np.shape(a) == np.shape(b) and np.allclose(a, b, TOLERANCE, TOLERANCE)


def expect_no_batch_effect(call: Callable[[Sequence[Any]], Any], items: Sequence[Any]) -> None:
    together = list(call(items))
    expect(
        same(together, [call([item])[0] for item in items])
        and same(together, list(call(items[::-1]))[::-1]),
        "An item's result changes with the rest of its batch, or from one call to the next.",
    )


def expect_repeatable(part: Part, work: Callable[[Part], Any]) -> None:
    expect(
        same(work(part), part.afresh(work)),
        "A new instance gives other results. Seed what is random, and avoid hash() and the order "
        "of sets, which differ between processes.",
    )


def expect_thread_safe(call: Callable[[Sequence[Any]], Any], items: Sequence[Any]) -> None:
    batches = [items[start:] for start in range(len(items))][:4] * 2
    alone = [list(call(batch)) for batch in batches[: len(batches) // 2]] * 2
    with ThreadPoolExecutor(4) as pool:
        expect(
            same(alone, [list(result) for result in pool.map(call, batches)]),
            "It says that it is thread_safe, but calls at the same time change its results.",
        )
