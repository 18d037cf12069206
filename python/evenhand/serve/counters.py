"""Prometheus metrics that add up over workers.

The client library's own multiprocess mode is switched on for a whole process by an environment
variable, which a mounted app cannot set. So each worker counts in a mapped file of its own, and
whichever is scraped sums them all. A dead worker's file stays, so that no counter goes down.
"""

import bisect
import hashlib
import itertools
import mmap
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from prometheus_client import core

from evenhand.files import StrPath

STATUSES = (200, 400, 401, 403, 408, 413, 415, 422, 499, 500, 501, 503)
OUTCOMES = ("passed", "flagged", "failed")
SECONDS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0)

# A route's cells: one for each status, one for each bucket and for +Inf, and the sum of seconds.
_STATUS = {status: at for at, status in enumerate(STATUSES)}
_BUCKETS = len(STATUSES)
_SUM = _BUCKETS + len(SECONDS) + 1


class Counters:
    """Written from the event loop alone. `models` has the model id for each category's name."""

    def __init__(
        self, routes: Sequence[str], models: Mapping[str, str], folder: StrPath | None
    ) -> None:
        self._models, self._folder = models, None if folder is None else Path(folder)
        self._routes = {route: at * (_SUM + 1) for at, route in enumerate(routes)}
        start = len(routes) * (_SUM + 1)
        self._names = {name: start + at * len(OUTCOMES) for at, name in enumerate(models)}
        self._size = start + len(models) * len(OUTCOMES)
        layout = repr((routes, [*models], STATUSES, SECONDS))
        self._layout = hashlib.sha256(layout.encode()).hexdigest()[:16]
        self._open()

    def request(self, route: str, status: int, seconds: float) -> None:
        cells, at = self._own(), self._routes[route]
        cells[at + _STATUS[status]] += 1
        cells[at + _BUCKETS + bisect.bisect_left(SECONDS, seconds)] += 1
        cells[at + _SUM] += seconds

    def decision(self, name: str, flagged: bool | None) -> None:
        """None stands for a post that could not be scored."""
        self._own()[self._names[name] + (2 if flagged is None else flagged)] += 1

    def collect(self) -> Iterator[core.Metric]:
        cells = self._totals()
        requests = core.CounterMetricFamily(
            "evenhand_requests", "Requests answered.", labels=["route", "status"]
        )
        times = core.HistogramMetricFamily(
            "evenhand_request_seconds", "Time to read and answer a request.", labels=["route"]
        )
        for route, at in self._routes.items():
            for status, count in zip(STATUSES, cells[at:], strict=False):
                requests.add_metric([route, str(status)], count)
            counts = itertools.accumulate(cells[at + _BUCKETS : at + _SUM])
            buckets = list(zip([*map(str, SECONDS), "+Inf"], counts, strict=True))
            times.add_metric([route], buckets, cells[at + _SUM])
        decisions = core.CounterMetricFamily(
            "evenhand_decisions", "Posts judged.", labels=["category", "outcome"]
        )
        models = core.InfoMetricFamily("evenhand_model", "The models in use.", labels=["category"])
        for name, at in self._names.items():
            models.add_metric([name], {"model_id": self._models[name]})
            for outcome, count in zip(OUTCOMES, cells[at:], strict=False):
                decisions.add_metric([name, outcome], count)
        yield from (requests, times, decisions, models)

    def _open(self) -> None:
        self._pid = os.getpid()
        memory: bytearray | mmap.mmap = bytearray(8 * self._size)
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / f"{self._layout}-{os.urandom(8).hex()}").open("x+b", 0) as file:
                file.write(memory)
                memory = mmap.mmap(file.fileno(), 0)
        self._cells: Any = memoryview(memory).cast("d")

    def _own(self) -> Any:
        if self._pid != os.getpid():  # The app was made before a fork.
            self._open()
        return self._cells

    def _totals(self) -> list[float]:
        if not self._folder:
            return list(self._own())
        workers = [np.fromfile(path) for path in self._folder.glob(f"{self._layout}-*")]
        # A worker that is just starting has not filled its file yet.
        whole = (cells for cells in workers if len(cells) == self._size)
        return list(sum(whole, np.zeros(self._size)).tolist())
