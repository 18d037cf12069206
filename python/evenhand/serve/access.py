"""Who may ask."""

import functools
import hmac
import ipaddress
from urllib.parse import parse_qs

from starlette.types import Scope

from evenhand.errors import InputError
from evenhand.serve.limits import Refusal

SHORTEST_KEY = 16
MAKE_KEY = 'python -c "import secrets; print(secrets.token_urlsafe())"'


@functools.lru_cache(maxsize=64)
def is_loopback(host: str) -> bool | None:
    """None for a name that is no address. Nothing is looked up."""
    if host == "localhost":
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Access:
    """With a key, whoever shows it. With none, this machine alone, unless `open_access`."""

    def __init__(self, key: str | None, open_access: bool) -> None:
        if key is not None and open_access:
            raise InputError("Give api_key or open_access, not both.")
        if key is not None and (len(key) < SHORTEST_KEY or not all("!" <= c <= "~" for c in key)):
            raise InputError(
                f"An API key needs {SHORTEST_KEY} or more ASCII characters, and no spaces. "
                f"To make one, run: {MAKE_KEY}"
            )
        self._key, self._open = key.encode() if key else None, open_access

    def check(self, scope: Scope, headers: dict[bytes, bytes], *, in_query: bool) -> None:
        """`in_query` also takes the key from `?key=`, where Google's clients put it."""
        if self._key:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            shown = [token.strip()] if scheme.lower() == b"bearer" else []
            if in_query:
                query = parse_qs(scope["query_string"].decode("latin-1"))
                shown += [headers.get(b"x-goog-api-key", b""), query.get("key", [""])[0].encode()]
            if not any(hmac.compare_digest(key, self._key) for key in shown):
                raise Refusal(401, "Send this server's API key as 'Authorization: Bearer KEY'.")
        elif not self._open and _from_outside(scope, headers):
            raise Refusal(
                403,
                "With no API key, only requests to localhost are answered. Start the server with "
                "EVENHAND_API_KEY set, or give create_app an api_key or open_access=True.",
            )


def _from_outside(scope: Scope, headers: dict[bytes, bytes]) -> bool:
    local = is_loopback((scope.get("server") or [""])[0])
    if local is None:  # A Unix socket, or a test client in this process.
        return False
    # A proxy, or a web page whose name resolves to 127.0.0.1, arrives on loopback too.
    host = headers.get(b"host", b"localhost").decode("latin-1").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    proxied = b"x-forwarded-for" in headers or b"forwarded" in headers
    return proxied or not (local and is_loopback(name))
