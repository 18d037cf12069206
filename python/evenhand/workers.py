"""The same jobs, in this process or on a Dask cluster."""

import functools
import itertools
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from evenhand.errors import InputError, PluginError, require

S = TypeVar("S")
J = TypeVar("J")
R = TypeVar("R")

_WAIT_SECONDS = 30


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A Dask client for the scheduler at `address`, or `None` if there is no address."""
    if address is None:
        yield None
        return
    distributed = require("distributed", extra="dask")
    try:
        client = distributed.Client(address, set_as_default=False, timeout=_WAIT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {address} has no worker.") from None
        yield client


def spread(work: Callable[[S, J], R], shared: S, jobs: Iterable[J], client: Any) -> Iterator[R]:
    """`work(shared, job)` for each job, in order: on the Dask `client`, or here if it is `None`.

    Jobs carry their data, so workers need no access to the files, and the scheduler can run a
    lost worker's jobs again. Only a few are under way at a time.
    """
    if client is None:
        yield from (work(shared, job) for job in jobs)
        return
    import cloudpickle
    import dask
    from distributed import KilledWorker

    def submit(call: Callable[..., Any], *args: Any) -> Any:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2 GB"}):
            return client.submit(call, *args, pure=False)

    # As bytes, so that the scheduler does not load a model just to pass it on.
    with_shared = submit(bytes, cloudpickle.dumps(functools.partial(work, shared)))
    waiting = (submit(_run, with_shared, cloudpickle.dumps(job)) for job in jobs)
    running = deque(itertools.islice(waiting, max(2 * sum(client.nthreads().values()), 4)))
    try:
        while running:
            result = running.popleft().result()
            running.extend(itertools.islice(waiting, 1))
            yield result
    except KilledWorker as error:
        raise PluginError("Several Dask workers died on one job; give them more memory.") from error


def _run(work: bytes, job: bytes) -> Any:
    return _loaded(work)(pickle.loads(job))


_loaded = functools.lru_cache(maxsize=4)(pickle.loads)
