"""`evenhand moderate`."""

import json
import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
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
    from evenhand.models.moderator import Moderator

Job = list[tuple[dict[str, Any], Any]]
"""For each item, the fields that its line starts with, and the item."""

_TEXTS, _IMAGES = 4_096, 16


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

    from evenhand.models.moderator import Moderator

    moderator = Moderator.load(
        file, encoder=encoder, model=model, ocr=flags.ocr, tagger=flags.tagger
    )
    if moderator.needs_scores and not (score or scores):
        raise InputError(f"{file} corrects another classifier; give --score, --scores or --model.")
    failed = done = total = 0
    quiet = sys.stdout.isatty() or not data
    with (
        nullcontext(silent) if quiet else progress_bars() as progress,
        connected(scheduler) as client,
    ):
        if data:
            rows = flags.read(data, scores=scores, labelled=False, read_images=False)
            jobs, total = _table(rows, sending=client is not None), len(rows)
        else:
            jobs = _arguments(texts or [], [flags.image] if flags.image else [], score or [])
        for lines, count, failures in spread(_judge, (moderator, reasons), jobs, client):
            typer.echo(lines, nl=False)
            done, failed = done + count, failed + failures
            progress("Moderating", done, total)
    if failed:
        typer.echo(f"{failed:,} of {done:,} posts could not be judged.", err=True)
        raise typer.Exit(ITEMS_FAILED)


def _judge(shared: tuple["Moderator", int], job: Job) -> tuple[bytes, int, int]:
    moderator, reasons = shared
    decisions = moderator.moderate_many([item for _, item in job], reasons=reasons)
    pairs = zip(job, decisions, strict=True)
    lines = "".join(json.dumps(head | decision.to_dict()) + "\n" for (head, _), decision in pairs)
    return lines.encode(), len(job), sum(decision.error is not None for decision in decisions)


def _arguments(texts: list[str], images: list[str], scores: list[float]) -> Iterable[Job]:
    if texts == ["-"] and not images and not scores:
        lines = (line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in sys.stdin.buffer)
        return ([({}, line)] for line in lines)
    count = max(len(texts), len(images))
    if any(len(given) not in (0, count) for given in (texts, images, scores)):
        raise InputError("Give as many of TEXT, --image and --score as there are posts, or none.")
    columns: dict[str, list[Any]] = {"text": texts, "image": [*map(Path, images)], "score": scores}
    items = [{key: cells[at] for key, cells in columns.items() if cells} for at in range(count)]
    return [[({"image": images[at]} if images else {}, item) for at, item in enumerate(items)]]


def _table(rows: "Dataset", *, sending: bool) -> Iterable[Job]:
    from evenhand.data.pictures import portable as portable

    def items(part: "Dataset") -> Iterator[Any]:
        if not (part.images or part.tags or part.scores is not None):
            yield from part.texts
            return
        for at, text in enumerate(part.texts):
            item: dict[str, Any] = {"text": text, "tags": part.tags[at] if part.tags else None}
            if part.images:
                source = part.images.sources[at]
                item["image"] = portable(source) if sending else source
            if part.scores is not None and not math.isnan(part.scores[at]):
                item["score"] = float(part.scores[at])
            yield item

    size = _TEXTS if not rows.images else _IMAGES if sending else 16 * _IMAGES
    for start in range(0, len(rows), size):
        part = rows.take(slice(start, start + size))
        yield list(
            zip(({"row": row} for row in part.row_numbers.tolist()), items(part), strict=True)
        )
