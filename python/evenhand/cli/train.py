"""`evenhand train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from evenhand.cli.data import DataFlags, Seed, exit_if_images_failed, option, with_data_flags
from evenhand.cli.output import HtmlFile, JsonFile, ReportFiles, progress_bars
from evenhand.errors import InputError
from evenhand.files import check_output
from evenhand.plugins.options import parse_spec

if TYPE_CHECKING:
    from evenhand.models.moderator import Moderator

Data = Annotated[str, typer.Argument(metavar="DATA", help="A table of labelled posts.")]
Out = Annotated[str, option("MODEL", "The model file to write.")]
Recipe = Annotated[str, option("NAME", "fast (the default), best or bma.")]
Mitigations = Annotated[
    list[str] | None, option("NAME", "A mitigation, or none. Default: auto. Repeats.")
]
Encoder = Annotated[str | None, option("NAME", "ngrams, sentence[:MODEL] or vectors:FILE.")]
Modality = Annotated[
    Literal["text", "tags"] | None, typer.Option(help="Learn from this alone. Default: both.")
]
Threshold = Annotated[float | None, option("T", "Flag from this score up. Default: best macro-F1.")]
TargetFpr = Annotated[float | None, option("R", "Flag at most this share of harmless posts.")]
TargetPrecision = Annotated[float | None, option("P", "At least this share of flags are right.")]


def files_in(*specs: str | None) -> list[str]:
    """What the options of these plugins may name, so that no output replaces it."""
    return [value for spec in specs for value in parse_spec(spec or "")[1].values()]


class ModelFiles:
    """Where a model and its card go. Made first, so that a bad path is refused at once."""

    def __init__(self, out: str, html: str | None, json: str | None, inputs: list[str]) -> None:
        self.out = check_output(out, inputs=inputs)
        self.card = ReportFiles(html=html, json=json, inputs=inputs)
        if self.out.resolve() in [Path(name).resolve() for name in (html, json) if name]:
            raise InputError("--out and a report name the same file; give each its own.")

    def write(self, moderator: "Moderator") -> None:
        from evenhand.models.card import CardReport

        moderator.save(self.out)
        self.card.write(CardReport(moderator.card))


@with_data_flags
def train(
    flags: DataFlags,
    data: Data,
    out: Out,
    recipe: Recipe = "fast",
    mitigate: Mitigations = None,
    encoder: Encoder = None,
    modality: Modality = None,
    threshold: Threshold = None,
    target_fpr: TargetFpr = None,
    target_precision: TargetPrecision = None,
    html: HtmlFile = None,
    json: JsonFile = None,
    seed: Seed = 0,
) -> None:
    """Train a mitigated moderator, and report how it does on held-out rows."""
    files = ModelFiles(out, html, json, flags.inputs(data, *files_in(encoder)))

    from evenhand.models.training import train as run

    with progress_bars() as progress:
        moderator = run(
            rows := flags.read(data, progress=progress),
            recipe,
            mitigate or "auto",
            encoder=encoder,
            modality=modality,
            threshold=threshold,
            target_fpr=target_fpr,
            target_precision=target_precision,
            lexicon=flags.identity_terms(),
            seed=seed,
            progress=progress,
        )
    files.write(moderator)
    exit_if_images_failed(rows)
