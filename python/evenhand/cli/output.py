"""What the commands share on the way out: exit codes, report files and progress."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.errors import InputError
from evenhand.files import StrPath, check_output, replacing
from evenhand.progress import Progress, silent

if TYPE_CHECKING:
    from evenhand.report.base import Report

BAD_INPUT, RULE_TRIPPED, ITEMS_FAILED = 2, 3, 4

HtmlFile = Annotated[
    str | None, typer.Option("--html", metavar="FILE", help="Write the report as one HTML page.")
]
JsonFile = Annotated[
    str | None,
    typer.Option("--json", metavar="FILE", help="Write the report as JSON; - is standard output."),
]


class ReportFiles:
    """Where a report goes. Made before the work, so that a bad path is refused at once."""

    def __init__(self, *, html: str | None, json: str | None, inputs: Iterable[StrPath]) -> None:
        self.html, self.json = html, json
        inputs = list(inputs)
        for name in (html, json):
            if name not in (None, "-"):
                check_output(str(name), inputs=inputs)
        if html and json and Path(html).resolve() == Path(json).resolve():
            raise InputError("--html and --json name the same file; give each its own.")

    def write(self, report: "Report") -> None:
        """Write every file or none, and print the summary unless standard output is taken."""
        piped = None
        with ExitStack() as drafts:
            for name, render in ((self.html, report.to_html), (self.json, report.to_json)):
                if name == "-":
                    piped = render()
                elif name is not None:
                    drafts.enter_context(replacing(name)).write_text(render(), encoding="utf-8")
        if piped is None:
            from rich.console import Console

            from evenhand.report.terminal import show

            show(report.document(), Console(width=None if sys.stdout.isatty() else 120))
        else:
            typer.echo(piped.encode(), nl=False)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Progress on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    tasks: dict[str, progress.TaskID] = {}

    def update(step: str, done: int, total: int) -> None:
        if step not in tasks:
            tasks[step] = bars.add_task(step)
        bars.update(tasks[step], completed=done, total=total)

    with bars:
        yield update
