"""Finds plugins, and builds their parts by name."""

import functools
import importlib
import os
import pkgutil
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import pluggy

from evenhand.errors import EvenhandError, InputError, PluginError, listing
from evenhand.plugins import hooks
from evenhand.plugins.hooks import API_VERSION, HOOKS, Factory, Kind
from evenhand.plugins.options import bind_options, parse_spec

BUILT_IN = "evenhand"
RESERVED = ("auto", "none")
ALLOW_LIST = "EVENHAND_PLUGINS"


@dataclass(frozen=True)
class Entry:
    """One registered name, and the package that it came from."""

    kind: Kind
    name: str
    factory: Factory
    package: str


class Registry:
    """The built-in plugins, the installed ones, and any that are passed in.

    `plugins` are modules or objects with `hookimpl` functions. `installed=False` leaves out the
    packages found through the `evenhand` entry-point group. `allow` names the only such packages
    that may be imported; by default those in `EVENHAND_PLUGINS`, or all if that is not set.
    """

    def __init__(
        self,
        plugins: Iterable[object] = (),
        *,
        installed: bool = True,
        allow: Iterable[str] | None = None,
    ) -> None:
        self.entries: list[Entry] = []
        self.versions: dict[str, str] = {}
        """Every installed plugin package, whether or not it was loaded."""
        self.broken: dict[str, str] = {}
        """Why each installed package that could not be loaded failed."""
        self.blocked: list[str] = []
        """The installed packages that the allow-list kept from being imported."""
        builtin = importlib.import_module("evenhand.builtin")
        for module in pkgutil.iter_modules(builtin.__path__, "evenhand.builtin."):
            self.entries += _entries(importlib.import_module(module.name), BUILT_IN)
        if installed:
            self._discover(_allowed(allow))
        for plugin in plugins:
            with blamed_on(f"The plugin {plugin_name(plugin)}"):
                self.entries += _entries(plugin, plugin_name(plugin))

    def _discover(self, allowed: set[str] | None) -> None:
        points: dict[str, list[metadata.EntryPoint]] = {}
        for point in metadata.entry_points(group="evenhand"):
            about = point.dist.metadata.json if point.dist else {}
            package = canonical(str(about.get("name", point.name)))
            self.versions[package] = str(about.get("version", ""))
            points.setdefault(package, []).append(point)
        # Sorted, since the order of discovery is that of the file system.
        for package in sorted(points):
            if allowed is not None and package not in allowed:
                self.blocked.append(package)
                continue
            try:
                self.entries += [e for p in points[package] for e in _entries(p.load(), package)]
            except (Exception, SystemExit) as error:
                self.broken[package] = f"{type(error).__name__}: {error}"

    def names(self, kind: Kind) -> list[str]:
        """The registered names of one kind, built-ins first."""
        return list(dict.fromkeys(entry.name for entry in self.entries if entry.kind == kind))

    def entry(self, kind: Kind, name: str) -> Entry:
        """The one entry of that name."""
        found = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if len(found) > 1:
            packages = " and ".join(entry.package for entry in found)
            raise PluginError(
                f"{packages} each register the {kind} {name!r}; uninstall one, or leave it out of "
                f"{ALLOW_LIST}."
            )
        if not found:
            absent = "".join(f" {self.why_absent(who)}" for who in (*self.broken, *self.blocked))
            raise InputError(
                f"There is no {kind} {name!r}. Installed: {listing(self.names(kind))}.{absent}"
            )
        return found[0]

    def why_absent(self, package: str) -> str | None:
        """Why an installed package gives no plugins; `None` if it is loaded or absent."""
        package = canonical(package)
        if package in self.blocked:
            return f"{package} is installed, but is not on the allow-list ({ALLOW_LIST})."
        if package in self.broken:
            return f"{package} failed to load: {self.broken[package].rstrip('.')}."
        return None

    def factory(self, kind: Kind, name: str) -> Callable[..., Any]:
        """The factory of that name, imported if it was registered by reference."""
        factory = self.entry(kind, name).factory
        with blamed_on(f"The {kind} {name!r}"):
            return pkgutil.resolve_name(factory) if isinstance(factory, str) else factory

    def create(self, kind: Kind, spec: str, /, **options: Any) -> Any:
        """Build a part from `name` or `name:key=value,...`. Options in `spec` win over keywords."""
        name, typed = parse_spec(spec)
        factory = self.factory(kind, name)
        bound = bind_options(name, factory, typed, options)
        with blamed_on(f"The {kind} {name!r}"):
            return factory(**bound)


def canonical(package: str) -> str:
    """A package's name as pip compares it."""
    return re.sub(r"[-_.]+", "-", package.strip()).lower()


def plugin_name(plugin: object) -> str:
    """What stands for the package of a plugin that was passed in."""
    return getattr(plugin, "__name__", type(plugin).__name__)


def _allowed(allow: Iterable[str] | None) -> set[str] | None:
    names = os.environ.get(ALLOW_LIST) if allow is None else allow
    if names is None:
        return None
    return set(map(canonical, names.replace(",", " ").split() if isinstance(names, str) else names))


def _entries(plugin: object, package: str) -> list[Entry]:
    wanted = getattr(plugin, "EVENHAND_API", API_VERSION)
    if wanted != API_VERSION:
        raise PluginError(f"{package} is built for plugin API {wanted!r}; this is {API_VERSION}.")
    # A manager for each plugin, so that one that fails half-way leaves nothing behind.
    manager = pluggy.PluginManager("evenhand")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    if not manager.get_hookcallers(plugin):
        raise PluginError(f"{package} has no hook; mark each with @evenhand.hookimpl.")
    found: list[Entry] = []

    def register(kind: Kind, name: str, factory: Factory) -> None:
        # Colons, commas and equals signs set a name's options apart.
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+-]*", name):
            raise PluginError(
                f"{package} names a {kind} {name!r}; use letters, digits and any of _ . + -"
            )
        if name.lower() in RESERVED and package != BUILT_IN:
            raise PluginError(f"{package} names a {kind} {name!r}, which is reserved.")
        if not callable(factory) and not isinstance(factory, str):
            raise PluginError(
                f"{package} must register the {kind} {name!r} as a class, a function or "
                "'module:name', not as an instance."
            )
        found.append(Entry(kind, name, factory, package))

    for kind, hook in HOOKS.items():
        getattr(manager.hook, hook)(register=functools.partial(register, kind))
    return found


@functools.cache
def default_registry() -> Registry:
    """The registry that is used wherever none is passed."""
    return Registry()


@contextmanager
def blamed_on(who: str) -> Iterator[None]:
    """Turn a failure of outside code into an error that names it."""
    try:
        yield
    except EvenhandError:
        raise
    except Exception as error:
        raise PluginError(f"{who} failed: {type(error).__name__}: {error}") from error
