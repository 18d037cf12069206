"""`evenhand compare`."""

import dataclasses
from typing import Annotated

import typer

from evenhand.cli.data import (
    DataFlags,
    Model,
    Scores,
    Seed,
    exit_if_images_failed,
    find_models_here,
    option,
    with_data_flags,
)
from evenhand.cli.output import ITEMS_FAILED, HtmlFile, JsonFile, ReportFiles, progress_bars
from evenhand.cli.train import Data, Encoder, Modality, Recipe, files_in
from evenhand.errors import InputError


@with_data_flags
def compare(
    flags: DataFlags,
    data: Data,
    mitigate: Annotated[
        list[str] | None, option("NAME", "A method, such as swap+offset. Default: all. Repeats.")
    ] = None,
    recipe: Recipe = "fast",
    encoder: Encoder = None,
    modality: Modality = None,
    scores: Scores = None,
    model: Model = None,
    challenge: Annotated[str | None, option("FILE", "Your own challenge set.")] = None,
    resamples: Annotated[int, option("N", "Bootstrap resamples. Default: 1,000.")] = 1_000,
    html: HtmlFile = None,
    json: JsonFile = None,
    seed: Seed = 0,
) -> None:
    """Measure each mitigation against none, on the same held-out rows.

    With --scores or --model, nothing is trained: corrections of that classifier are compared.
    """
    if scores and model:
        raise InputError("Give --scores or --model, not both.")
    inputs = flags.inputs(data, challenge, model, *files_in(encoder))
    files = ReportFiles(html=html, json=json, inputs=inputs)
    find_models_here(model)

    from evenhand.models.comparing import compare as run

    plain = dataclasses.replace(flags, where=None, join=None, id=None, group=None, split=None)
    with progress_bars() as progress:
        comparison = run(
            rows := flags.read(data, scores=scores, progress=progress),
            mitigate,
            recipe="correction" if scores else recipe,
            encoder=encoder,
            modality=modality,
            model=model,
            lexicon=flags.identity_terms(),
            challenge=plain.read(challenge, scores=scores) if challenge else None,
            n_boot=resamples,
            seed=seed,
            progress=progress,
        )
    files.write(comparison)
    exit_if_images_failed(rows)
    if any(skip["failed"] for skip in comparison.skipped):
        typer.echo("Some methods failed; the report lists them as skipped.", err=True)
        raise typer.Exit(ITEMS_FAILED)
