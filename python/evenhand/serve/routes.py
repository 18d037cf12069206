"""What a route is, and what happens around each: access, reading, errors and counting."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from evenhand.serve.access import Access
from evenhand.serve.bodies import parsed
from evenhand.serve.limits import Refusal, busy, within
from evenhand.serve.service import Service, refusal
from evenhand.unicode import valid_text

_HEADERS = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}
_SMALL_BODY = 2**16


@dataclass(frozen=True)
class Dialect:
    """How one family of clients reads errors and shows its key."""

    error: Callable[[int, str], Any]
    bad_input: int
    key_in_query: bool = False


@dataclass(frozen=True)
class Route:
    """`answer` is given the body as `takes` describes it, or for a GET the request itself."""

    path: str
    answer: Callable[[Service, Any], Awaitable[Any]]
    dialect: Dialect
    takes: Any = None
    gives: Any = None
    needs_key: bool = True

    @property
    def method(self) -> str:
        return "GET" if self.takes is None else "POST"


def json_response(content: Any, status: int = 200) -> Response:
    return Response(to_json(content), status, _HEADERS.get(status), "application/json")


class Endpoint:
    """A route as an ASGI app. No error leaves it, since a host would log the message."""

    def __init__(self, route: Route, service: Service, access: Access) -> None:
        self._route, self._service, self._access = route, service, access
        self._shape = None if route.takes in (None, bytes) else TypeAdapter(route.takes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, route = time.perf_counter(), self._route
        chunks: list[bytes] = []
        try:
            answer = await route.answer(self._service, await self._asked(scope, receive, chunks))
            response = answer if isinstance(answer, Response) else json_response(answer)
        except Exception as error:
            told = refusal(error, route.dialect.bad_input)
            content = route.dialect.error(told.status, valid_text(str(told)))
            response = json_response(content, told.status)
            # The frames hold the body, and would stay until the next garbage collection.
            error.__traceback__ = None
        finally:
            self._service.held -= sum(map(len, chunks))
        if route.takes is not None:
            seconds = time.perf_counter() - start
            self._service.counters.request(route.path, response.status_code, seconds)
        await response(scope, receive, send)

    async def _asked(self, scope: Scope, receive: Receive, chunks: list[bytes]) -> Any:
        route, limits, headers = self._route, self._service.limits, dict(scope["headers"])
        if route.needs_key:
            self._access.check(scope, headers, in_query=route.dialect.key_in_query)
        if route.takes is None:
            return Request(scope)
        if headers.get(b"content-encoding", b"identity") != b"identity":
            raise Refusal(415, "Send the body uncompressed.")
        if headers.get(b"content-type", b"").startswith(b"multipart/"):
            raise Refusal(415, "Send JSON or an image as the whole body, not in a form.")
        if (length := headers.get(b"content-length", b"")).isdigit():
            within(int(length), limits.body, "bytes")
        try:
            async with asyncio.timeout(limits.upload_seconds):
                await self._read(receive, chunks)
        except TimeoutError:
            raise Refusal(408, f"The body took over {limits.upload_seconds:g} seconds.") from None
        chunks[:] = [body := b"".join(chunks)]
        return parsed(body, self._shape, limits, route.dialect.bad_input) if self._shape else body

    async def _read(self, receive: Receive, chunks: list[bytes]) -> None:
        service, limits, size, more = self._service, self._service.limits, 0, True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise Refusal(499, "The caller left.")
            chunk, more = message.get("body", b""), message.get("more_body", False)
            chunks.append(chunk)
            size += len(chunk)
            service.held += len(chunk)
            within(size, limits.body, "bytes")
            # Images that fill the memory must not shut out short texts.
            if size > _SMALL_BODY and service.held > max(limits.held, limits.body):
                raise busy()
