"""`evenhand vectors`."""

import typer

app = typer.Typer(help="Audit and debias word vectors.", no_args_is_help=True)
