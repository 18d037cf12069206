"""A lock that a forked child never finds taken."""

import os
import threading


class ProcessLock:
    """`with lock():` excludes the other threads of this process."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __call__(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())
