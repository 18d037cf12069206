"""`evenhand serve`."""

import functools
import os
from pathlib import Path
from typing import Annotated

import typer

from evenhand.cli.data import find_models_here, option
from evenhand.errors import InputError


def serve(
    file: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")],
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 picks a free one.")] = 8000,
    workers: Annotated[int, typer.Option(metavar="N", help="Processes; one for each core.")] = 1,
    category: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=FILE]",
            help="An OpenAI category that MODEL, or the model in FILE, answers for. Repeat it.",
        ),
    ] = None,
    attribute: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=FILE]", help="The same for a Perspective attribute."),
    ] = None,
    api_key_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Holds the API key, in place of $EVENHAND_API_KEY."),
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=N",
            help="Change a limit: body, batch, characters, images, waiting, held, upload_seconds.",
        ),
    ] = None,
    model: Annotated[str | None, option("REF", "If MODEL is a correction: the classifier.")] = None,
    encoder: Annotated[str | None, option("NAME", "MODEL's encoder, if it has moved.")] = None,
    ocr: Annotated[str | None, option("NAME", "An OCR engine in place of the models' own.")] = None,
    tagger: Annotated[str | None, option("NAME", "A tagger in place of the models' own.")] = None,
) -> None:
    """Answer moderation requests over HTTP, also in OpenAI's and Perspective's formats."""
    from evenhand.models.moderator import Moderator
    from evenhand.serve import Limits, run

    key = os.environ.get("EVENHAND_API_KEY")
    if api_key_file:
        key = api_key_file.read_text("utf-8-sig", "replace")
    limits = Limits.parse(_pairs("--limit", limit))
    find_models_here(model)
    load = functools.cache(functools.partial(Moderator.load, ocr=ocr, tagger=tagger))
    own = load(file, encoder=encoder, model=model)

    def covered(flag: str, given: list[str] | None) -> dict[str, Moderator]:
        return {name: load(path) if path else own for name, path in _pairs(flag, given).items()}

    run(
        own,
        host=host,
        port=port,
        workers=workers,
        categories=covered("--category", category),
        attributes=covered("--attribute", attribute),
        api_key=key and key.strip(),
        limits=limits,
        listening=lambda url: typer.echo(f"Serving model {own.model_id} on {url}", err=True),
    )


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if name in pairs:
            raise InputError(f"{flag} names {name!r} twice; keep one.")
        if equals and not value:
            raise InputError(f"{flag} {pair} has nothing after the =.")
        pairs[name] = value
    return pairs
