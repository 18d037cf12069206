"""Python work shared between threads that end with the call, so that a fork is always safe."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from evenhand import _core

J = TypeVar("J")
R = TypeVar("R")


def threaded(work: Callable[[J], R], jobs: Sequence[J]) -> Iterator[R]:
    """The results, in the jobs' order."""
    count = min(len(jobs), _core.threads()) if len(jobs) > 1 else 1
    if count == 1:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(count, "evenhand-models")
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)
