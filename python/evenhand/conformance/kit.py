"""Finds a package's parts, and gives each the checks of its kind."""

import inspect
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib import metadata

from evenhand.conformance import encoders, images, loaders, mitigations, subspaces
from evenhand.conformance.part import Part, expect
from evenhand.errors import EvenhandError, InputError, PluginError, listing
from evenhand.plugins.hooks import Kind
from evenhand.plugins.options import parse_spec
from evenhand.plugins.registry import (
    BUILT_IN,
    Entry,
    Registry,
    canonical,
    default_registry,
    plugin_name,
)

_CHECKS: dict[Kind, Sequence[Callable[[Part], None]]] = {
    "encoder": encoders.CHECKS,
    "tagger": images.TAGGER_CHECKS,
    "subspace": subspaces.CHECKS,
    "mitigation": mitigations.CHECKS,
    "ocr": images.OCR_CHECKS,
    "loader": loaders.CHECKS,
}
_WHERE = "to --example, or in examples="


class NeedsExampleError(InputError):
    """A part cannot be built without options, and no example gave any."""


class ContractError(PluginError, AssertionError):
    """A plugin failed a check."""

    cause = ""


@dataclass(frozen=True)
class Check:
    """One rule for one part. Calling it raises `ContractError` if the part breaks the rule."""

    subject: str
    rule: str
    _run: Callable[[], object]

    def __str__(self) -> str:
        return f"{self.subject} {self.rule}"

    def __call__(self) -> None:
        try:
            with redirect_stdout(io.StringIO()) as printed:
                self._run()
            expect(not printed.getvalue(), "It printed to standard output, where results go.")
        except NeedsExampleError:
            raise
        except Exception as error:
            ours = isinstance(error, EvenhandError)
            cause = str(error) if ours else f"{type(error).__name__}: {error}"
            failure = ContractError(f'The check "{self}" failed: {cause}')
            failure.cause = cause
            raise failure from error


def checks(
    package: str | object, *, examples: Iterable[str] = (), registry: Registry | None = None
) -> list[Check]:
    """The checks of every part that a package registers. None has been run.

    `package` is the name of an installed one, `"evenhand"` for the built-ins, or a module or
    object with hooks. `examples` are names with options, such as `"blind:terms=zip"`, to check
    in place of the bare name. A loader needs one: a model reference.
    """
    if isinstance(package, str):
        registry = registry or default_registry()
        name = _installed(package, registry)
        if name in registry.broken:
            return [Check(name, "loads", partial(expect, False, registry.broken[name]))]
    else:
        registry, name = registry or Registry([package], installed=False), plugin_name(package)
    entries = [entry for entry in registry.entries if entry.package == name]
    if not entries:
        raise InputError(f"{name} registers nothing.")
    specs: dict[str, list[str]] = {entry.name: [] for entry in entries}
    for example in [examples] if isinstance(examples, str) else examples:
        if (part := parse_spec(example)[0]) not in specs:
            raise InputError(f"{name} has no part {part!r}. Its parts: {listing(specs)}.")
        specs[part].append(example)
    return [one for entry in entries for one in _of_entry(entry, specs[entry.name], registry)]


def check(
    package: str | object, *, examples: Iterable[str] = (), registry: Registry | None = None
) -> None:
    """Run all of `checks`, and raise one `ContractError` that lists every failure."""
    failures = []
    for one in checks(package, examples=examples, registry=registry):
        try:
            one()
        except ContractError as error:
            failures.append(error)
    if failures:
        raise ContractError("\n".join(map(str, failures))) from failures[0]


def _installed(package: str, registry: Registry) -> str:
    """The package of that name, or the one that holds a module of that name."""
    known = [BUILT_IN, *registry.versions]
    names = [package]
    if canonical(package) not in known:
        names = metadata.packages_distributions().get(package, [])
    name = next((name for name in map(canonical, names) if name in known), None)
    if name is None:
        raise InputError(
            f"No installed package {package!r} has an entry point in the group 'evenhand'. Those "
            f"that have: {listing(known[1:])}."
        )
    if name in registry.blocked:
        raise InputError(registry.why_absent(name))
    return name


def _of_entry(entry: Entry, examples: list[str], registry: Registry) -> Iterator[Check]:
    load = partial(registry.factory, entry.kind, entry.name)
    try:
        parameters = inspect.signature(load()).parameters.values()
    except EvenhandError:
        yield Check(f"{entry.kind} {entry.name}", "loads", load)
        return
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    required = [parameter.name for parameter in named if parameter.default is parameter.empty]
    if not examples and (required or entry.kind == "loader"):
        yield Check(f"{entry.kind} {entry.name}", "has an example", partial(_ask, entry, required))
        return
    for spec in examples or [entry.name]:
        part = Part(entry, spec, registry)
        for rule in _CHECKS[entry.kind]:
            words = rule.__name__.replace("_", " ")
            yield Check(f"{entry.kind} {spec}", words, partial(_apply, rule, part))


def _apply(rule: Callable[[Part], None], part: Part) -> None:
    try:
        expect(part.built is not None, "Its factory returned None.")
    except InputError as error:
        if part.spec == part.entry.name:
            raise NeedsExampleError(f"{error} Pass that {_WHERE}.") from error
        raise
    rule(part)


def _ask(entry: Entry, required: list[str]) -> None:
    rest = "REFERENCE" if entry.kind == "loader" else ",".join(f"{key}=..." for key in required)
    raise NeedsExampleError(f"Pass {entry.name}:{rest} {_WHERE}.")
