"""`evenhand plugins`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from evenhand.cli.output import ITEMS_FAILED
from evenhand.errors import InputError
from evenhand.report.visible import visible

app = typer.Typer(help="List and check plugins.", no_args_is_help=True)


@app.command("list")
def list_plugins(
    load: Annotated[
        bool, typer.Option("--load", help="Also import each part, to find missing dependencies.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Show each plugin's kind, source and version, and what is broken."""
    from evenhand.plugins.inventory import inventory
    from evenhand.plugins.registry import Registry

    found = inventory(Registry(), load=load)
    if as_json:
        typer.echo(json.dumps([asdict(row) for row in found]))
        return
    rows = [("Kind", "Name", "Source", "Version", "Status")]
    rows += [(r.kind or "-", r.name or "-", r.source, r.version or "-", r.status) for r in found]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo(visible("  ".join(map(str.ljust, row, widths)).rstrip()))
    for problem in dict.fromkeys(row.problem for row in found if row.problem):
        typer.echo(f"\n{visible(problem)}")


@app.command()
def check(
    package: Annotated[
        str, typer.Argument(help="An installed plugin package, or evenhand for the built-ins.")
    ],
    example: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME:OPTIONS", help="Check a part with these options. Repeatable."),
    ] = None,
) -> None:
    """Check that each part of a package keeps the contract of its kind."""
    from evenhand.conformance import ContractError, NeedsExampleError, checks
    from evenhand.plugins.registry import Registry

    counts = {"passed": 0, "FAILED": 0, "skipped": 0}
    for one in checks(package, examples=example or (), registry=Registry()):
        try:
            one()
            outcome, cause = "passed", ""
        except NeedsExampleError as error:
            outcome, cause = "skipped", f"\n         {error}"
        except ContractError as error:
            outcome, cause = "FAILED", f"\n         {error.cause}"
        counts[outcome] += 1
        typer.echo(visible(f"{outcome:8} {one}{cause}"))
    typer.echo(", ".join(f"{count} {outcome.lower()}" for outcome, count in counts.items()))
    if counts["FAILED"]:
        raise typer.Exit(ITEMS_FAILED)
    if not counts["passed"]:
        raise InputError("Nothing could be checked; give --example.")
