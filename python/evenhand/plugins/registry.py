"""Finds plugins, and builds their parts by name."""

import functools
import importlib
import pkgutil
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
    packages found through the `evenhand` entry-point group.
    """

    def __init__(self, plugins: Iterable[object] = (), *, installed: bool = True) -> None:
        self.entries: list[Entry] = []
        self.broken: dict[str, str] = {}
        """Why each installed package that could not be loaded failed."""
        builtin = importlib.import_module("evenhand.builtin")
        for module in pkgutil.iter_modules(builtin.__path__, "evenhand.builtin."):
            self._add(importlib.import_module(module.name), BUILT_IN)
        for point in metadata.entry_points(group="evenhand") if installed else ():
            package = point.dist.name if point.dist else point.name
            try:
                self._add(point.load(), package)
            except Exception as error:
                self.broken[package] = f"{type(error).__name__}: {error}"
        for plugin in plugins:
            self._add(plugin, getattr(plugin, "__name__", type(plugin).__name__))

    def _add(self, plugin: object, package: str) -> None:
        wanted = getattr(plugin, "EVENHAND_API", API_VERSION)
        if wanted != API_VERSION:
            raise PluginError(f"{package} is built for plugin API {wanted}; this is {API_VERSION}.")
        # A manager for each plugin, so that one that fails half-way leaves nothing behind.
        manager = pluggy.PluginManager("evenhand")
        manager.add_hookspecs(hooks)
        manager.register(plugin)
        manager.check_pending()
        found: list[Entry] = []

        def register(kind: Kind, name: str, factory: Factory) -> None:
            found.append(Entry(kind, name, factory, package))

        for kind, hook in HOOKS.items():
            getattr(manager.hook, hook)(register=functools.partial(register, kind))
        self.entries += found

    def names(self, kind: Kind) -> list[str]:
        """The registered names of one kind, built-ins first."""
        return list(dict.fromkeys(entry.name for entry in self.entries if entry.kind == kind))

    def entry(self, kind: Kind, name: str) -> Entry:
        """The one entry of that name."""
        found = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if len(found) > 1:
            packages = " and ".join(entry.package for entry in found)
            raise PluginError(f"{packages} each register the {kind} {name!r}; uninstall one.")
        if not found:
            broken = "".join(f" {who} failed to load: {why}" for who, why in self.broken.items())
            raise InputError(
                f"There is no {kind} {name!r}. Installed: {listing(self.names(kind))}.{broken}"
            )
        return found[0]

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
