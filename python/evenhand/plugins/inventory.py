"""What is installed, and what is wrong with it."""

from dataclasses import dataclass
from importlib import metadata
from typing import Literal

from evenhand.errors import EvenhandError
from evenhand.plugins.hooks import HOOKS, Kind
from evenhand.plugins.registry import BUILT_IN, Registry


@dataclass(frozen=True)
class Listed:
    """A registered name or, with no `kind` and `name`, a package that was not loaded."""

    kind: Kind | None
    name: str | None
    source: str
    version: str | None
    status: Literal["ok", "broken", "blocked"] = "ok"
    problem: str | None = None


def inventory(registry: Registry, *, load: bool = False) -> list[Listed]:
    """Every plugin, by kind. `load` also imports the factories that were given by reference."""
    versions = {BUILT_IN: metadata.version(BUILT_IN), **registry.versions}
    rows = []
    for entry in sorted(registry.entries, key=lambda entry: list(HOOKS).index(entry.kind)):
        about = entry.kind, entry.name, entry.package, versions.get(entry.package)
        try:
            (registry.factory if load else registry.entry)(entry.kind, entry.name)
            rows.append(Listed(*about))
        except EvenhandError as error:
            rows.append(Listed(*about, "broken", str(error)))
    for package in (*registry.broken, *registry.blocked):
        status: Literal["broken", "blocked"] = "broken" if package in registry.broken else "blocked"
        why = registry.why_absent(package)
        rows.append(Listed(None, None, package, versions[package], status, why))
    return rows
