"""The `evenhand` command. Each command imports what it needs when it runs, so `--help` is quick."""

import io
import signal
import sys

import typer

from evenhand.cli import audit, compare, image, mitigate, moderate, plugins, serve, train, vectors
from evenhand.cli.output import BAD_INPUT
from evenhand.errors import EvenhandError
from evenhand.report.visible import visible

app = typer.Typer(
    help="Find what a moderation classifier unfairly reacts to, fix it, and check the fix.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(audit.audit)
app.command()(train.train)
app.command()(mitigate.mitigate)
app.command()(compare.compare)
app.command()(moderate.moderate)
app.command()(image.image)
app.command()(serve.serve)
app.add_typer(vectors.app, name="vectors")
app.add_typer(plugins.app, name="plugins")


class _Terminated(BaseException):
    """SIGTERM as an exception, so that unfinished files are removed on the way out."""


def _terminate(*_: object) -> None:
    raise _Terminated


def main(args: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack the letters of a post.
        sys.stdout.reconfigure(errors="backslashreplace")
    earlier = signal.signal(signal.SIGTERM, _terminate)
    try:
        app(args, prog_name="evenhand")
    except (EvenhandError, OSError) as error:
        print(f"Error: {visible(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except _Terminated:
        sys.exit(128 + signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, earlier)
