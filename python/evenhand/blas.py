"""Keeps BLAS on one thread. On small matrices its threads gain little on an idle machine and cost
tenfold on a busy one, and they would make sums depend on the count of cores."""

import functools
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped, unused-ignore]

# The search is slow, and only an import can bring another library in.
_libraries = functools.lru_cache(1)(lambda _modules: ThreadpoolController().select(user_api="blas"))
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the last thread to leave is the one to lift it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries(len(sys.modules)).limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
