"""The app on uvicorn, in one process or several."""

import functools
import os
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors.multiprocess import SIGNALS, Multiprocess

from evenhand.errors import EvenhandError, InputError
from evenhand.serve.access import MAKE_KEY, is_loopback
from evenhand.serve.app import Coverage, covering, create_app
from evenhand.serve.limits import Limits
from evenhand.serve.service import DEFAULT, Model, loaded

GRACE_SECONDS = 60


def run(
    model: Model,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    categories: Coverage = (),
    attributes: Coverage = (),
    api_key: str | None = None,
    limits: Limits | None = None,
    listening: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the requests in flight.

    Call it from the main thread. `listening` is given the URL once connections are taken; port 0
    picks a free one. The other options are those of `create_app`.
    """
    if api_key is None and not is_loopback(host):
        raise InputError(
            f"Other machines could reach {host!r}, so it needs an API key. Set EVENHAND_API_KEY, "
            f"or give --api-key-file. To make a key, run: {MAKE_KEY}"
        )
    if workers < 1 or not 0 <= port < 2**16:
        raise InputError("Give 1 or more workers, and a port from 0 to 65535.")
    # Workers get the loaded models, so one that restarts agrees with the rest if a file changed.
    own, *named = loaded({DEFAULT: model}, covering(model, categories), covering(model, attributes))
    with tempfile.TemporaryDirectory(prefix="evenhand-metrics-") as folder:
        factory = functools.partial(
            create_app,
            own[DEFAULT],
            categories=named[0],
            attributes=named[1],
            api_key=api_key,
            limits=limits,
            metrics_folder=folder,
        )
        app = factory()  # A bad option fails here, once, and not in each worker.
        config = uvicorn.Config(
            factory if workers > 1 else app,
            factory=workers > 1,
            workers=workers,
            access_log=False,  # It would print Perspective's ?key=.
            log_level="warning",
            ws="none",
            server_header=False,
            timeout_keep_alive=75,  # Longer than proxies keep an idle connection.
            timeout_graceful_shutdown=GRACE_SECONDS,
            timeout_worker_healthcheck=120,  # A worker is silent while it loads its models.
        )
        with _listener(host, port, config.backlog) as listener, _signals_restored():
            server = (
                _Workers(config, sockets=[listener]) if workers > 1 else _Worker(config, listener)
            )
            address, port = listener.getsockname()[:2]
            listening(f"http://{f'[{address}]' if ':' in address else address}:{port}")
            server.run()


class _Worker:
    def __init__(self, config: uvicorn.Config, listener: socket.socket) -> None:
        server = uvicorn.Server(config)
        self.run = functools.partial(server.run, [listener])
        # Uvicorn raises the signal again when it is done, which would end the process uncleanly.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, server.handle_exit)


class _Workers(Multiprocess):
    def terminate_all(self) -> None:
        # Left open here, the socket would take connections that no worker will answer.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()

    def run(self) -> None:
        super().run()
        if any(process.exitcode == STARTUP_FAILURE for process in self.processes):
            raise EvenhandError("A worker could not start. The cause is above.")


@contextmanager
def _signals_restored() -> Iterator[None]:
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def _listener(host: str, port: int, backlog: int) -> Iterator[socket.socket]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Without the protocol named, asyncio leaves Nagle's delay on.
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        try:
            if os.name == "posix":  # On Windows this would let two servers share the port.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(("127.0.0.1" if host == "localhost" else host, port))
            listener.listen(backlog)
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
            ) from error
        yield listener
