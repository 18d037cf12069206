"""`evenhand image`."""

import json
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from evenhand.cli.output import ITEMS_FAILED, progress_bars
from evenhand.errors import EvenhandError
from evenhand.progress import silent

Ocr = Annotated[
    str,
    typer.Option(
        "--ocr", metavar="NAME", help="The OCR engine; auto is the most accurate one, none is off."
    ),
]
Tagger = Annotated[
    str,
    typer.Option(
        "--tagger", metavar="NAME", help="The object tagger; auto is an installed one, none is off."
    ),
]


def image(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="The images to read.")],
    ocr: Ocr = "auto",
    tagger: Tagger = "auto",
    cache: Annotated[
        bool, typer.Option("--cache", help="Keep results on disk, and use those already kept.")
    ] = False,
) -> None:
    """Print the text and the object tags of images, as JSON Lines."""
    from evenhand.images import ImageReader

    reader = ImageReader(ocr=ocr, tagger=tagger, cache=cache)
    failed = 0
    # On a terminal the lines themselves show the progress, and a bar would overwrite them.
    with nullcontext(silent) if sys.stdout.isatty() else progress_bars() as progress:
        for file, result in zip(files, reader.stream(files, progress), strict=True):
            fields = (
                {"error": str(result)} if isinstance(result, EvenhandError) else result.to_dict()
            )
            failed += "error" in fields
            typer.echo(json.dumps({"image": file, **fields}))
    if failed:
        typer.echo(f"{failed:,} of {len(files):,} images could not be read.", err=True)
        raise typer.Exit(ITEMS_FAILED)
