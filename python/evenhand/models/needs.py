"""The plugin packages that a model needs, so that a missing one can be named."""

from collections.abc import Iterable, Sequence

from evenhand.errors import MissingDependencyError
from evenhand.plugins.hooks import Kind
from evenhand.plugins.mitigations import State
from evenhand.plugins.options import parse_spec
from evenhand.plugins.registry import BUILT_IN, Registry, default_registry


def packages_of(used: Iterable[tuple[Kind, str]], registry: Registry) -> list[State]:
    """A record for each of these plugins that is not built in."""
    names = {(kind, parse_spec(spec)[0]) for kind, spec in used}
    return [
        {"kind": e.kind, "name": e.name, "package": e.package}
        | {"version": registry.versions.get(e.package)}
        for e in registry.entries
        if (e.kind, e.name) in names and e.package != BUILT_IN
    ]


def check_installed(needs: Sequence[State], registry: Registry | None) -> None:
    for need in needs:
        registry = registry or default_registry()
        if need["name"] not in registry.names(need["kind"]):
            package, version = need["package"], need["version"]
            fix = f"Install {package} (it was trained with {version})."
            fix = fix if version else f"Pass a registry= that holds {package}."
            raise MissingDependencyError(
                f"The model needs the {need['kind']} {need['name']!r}. "
                f"{registry.why_absent(package) or fix}"
            )
