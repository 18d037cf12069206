"""Moderation over HTTP: an ASGI app to mount, and a server to run it."""

from evenhand.errors import require

for _module in ("starlette", "pydantic", "prometheus_client", "uvicorn"):
    require(_module, extra="serve")

from evenhand.serve.app import create_app  # noqa: E402
from evenhand.serve.limits import Limits  # noqa: E402
from evenhand.serve.server import run  # noqa: E402

__all__ = ["Limits", "create_app", "run"]
