"""`evenhand moderate`."""

import dataclasses
import itertools
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evenhand.cli.data import (
    DataFlags,
    Scheduler,
    Scores,
    connected,
    find_models_here,
    option,
    with_data_flags,
)
from evenhand.cli.output import ITEMS_FAILED, progress_bars
from evenhand.errors import InputError
from evenhand.progress import silent
from evenhand.workers import spread

if TYPE_CHECKING:
    from evenhand.data.dataset import Dataset

Items = list[tuple[dict[str, Any], Any]]


@with_data_flags
def moderate(
    flags: DataFlags,
    file: Annotated[str, typer.Argument(metavar="MODEL", help="A model file.")],
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]...", help="Posts; - reads one from each line of the input."),
    ] = None,
    data: Annotated[str | None, option("FILE", "A table of posts.")] = None,
    score: Annotated[
        list[float] | None, option("S", "For a correction: the classifier's score of each TEXT.")
    ] = None,
    scores: Scores = None,
    model: Annotated[str | None, option("REF", "For a correction: the classifier.")] = None,
    encoder: Annotated[str | None, option("NAME", "The model's encoder, if it has moved.")] = None,
    reasons: Annotated[int, option("N", "How many reasons to give. Default: 5.")] = 5,
    scheduler: Scheduler = None,
) -> None:
    """Judge posts, and print a decision for each as JSON Lines.

    Without --data, --image names an image file.
    """
    if bool(data) == bool(texts or (flags.image and not data)):
        raise InputError("Give either posts (TEXT, --image) or one table (--data FILE).")
    if (data and score) or (scores and not data):
        raise InputError("--score goes with TEXT, and --scores COL with --data.")
    find_models_here(model)

    from evenhand.models.lines import LineWriter
    from evenhand.models.moderator import Moderator

    moderator = Moderator.load(
        file, encoder=encoder, model=model, ocr=flags.ocr, tagger=flags.tagger
    )
    if moderator.needs_scores and not (score or scores):
        raise InputError(f"{file} corrects another classifier; give --score, --scores or --model.")
    writer, failed, done, total = LineWriter(moderator, reasons), 0, 0, 0
    bars = nullcontext(silent) if sys.stdout.isatty() or not data else progress_bars()
    with bars as progress, connected(scheduler) as client:
        if data:
            rows = flags.read(data, scores=scores, labelled=False, read_images=False)
            size = 16_384 if moderator.instant and not rows.images else 16 if client else 256
            parts, total = _parts(rows, size, sending=client is not None), len(rows)
            results = spread(LineWriter.rows, writer, parts, client)
        else:
            results = map(writer.items, _arguments(texts or [], flags.image, score or []))
        for lines in results:
            typer.echo(lines.content, nl=False)
            done, failed = done + lines.posts, failed + lines.failed
            progress("Moderating", done, total)
    if failed:
        typer.echo(f"{failed:,} of {done:,} posts could not be judged.", err=True)
        raise typer.Exit(ITEMS_FAILED)


def _arguments(texts: list[str], image: str | None, scores: list[float]) -> Iterable[Items]:
    if texts == ["-"] and not image and not scores:
        lines = (line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in sys.stdin.buffer)
        return ([({}, line)] for line in lines)
    if len(scores) not in (0, len(texts) or 1) or (image and texts[1:]):
        raise InputError("Give one --score for each TEXT, and at most one TEXT with an --image.")
    head = {"image": image} if image else {}
    pairs = itertools.zip_longest(texts or [""], scores)
    return [[(head, {"text": text, "score": score, **head}) for text, score in pairs]]


def _parts(rows: "Dataset", size: int, *, sending: bool) -> Iterator["Dataset"]:
    from evenhand.data.pictures import portable

    for start in range(0, len(rows), size):
        part = rows.take(slice(start, start + size))
        if sending and part.images:
            sources = [*map(portable, part.images.sources)]
            part.images = dataclasses.replace(part.images, sources=sources)
        yield part
