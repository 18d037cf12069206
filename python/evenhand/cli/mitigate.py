"""`evenhand mitigate`."""

from evenhand.cli.data import (
    DataFlags,
    Model,
    Scores,
    Seed,
    exit_if_images_failed,
    find_models_here,
    with_data_flags,
)
from evenhand.cli.output import HtmlFile, JsonFile, progress_bars
from evenhand.cli.train import (
    Data,
    Mitigations,
    ModelFiles,
    Out,
    TargetFpr,
    TargetPrecision,
    Threshold,
)
from evenhand.errors import InputError


@with_data_flags
def mitigate(
    flags: DataFlags,
    data: Data,
    out: Out,
    scores: Scores = None,
    model: Model = None,
    mitigate: Mitigations = None,
    threshold: Threshold = None,
    target_fpr: TargetFpr = None,
    target_precision: TargetPrecision = None,
    html: HtmlFile = None,
    json: JsonFile = None,
    seed: Seed = 0,
) -> None:
    """Fit a correction to the scores of a classifier that cannot be retrained."""
    if (scores is None) == (model is None):
        raise InputError("Give either --scores COL or --model REF.")
    files = ModelFiles(out, html, json, flags.inputs(data, model))
    find_models_here(model)

    from evenhand.models.training import mitigate as run

    with progress_bars() as progress:
        moderator = run(
            model,
            rows := flags.read(data, scores=scores, progress=progress),
            mitigate or "auto",
            threshold=threshold,
            target_fpr=target_fpr,
            target_precision=target_precision,
            lexicon=flags.identity_terms(),
            seed=seed,
            progress=progress,
        )
    files.write(moderator)
    exit_if_images_failed(rows)
