"""`evenhand audit`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from evenhand.audits.rules import Rule
from evenhand.cli.data import (
    DataFlags,
    Model,
    Scheduler,
    Scores,
    Seed,
    connected,
    exit_if_images_failed,
    find_models_here,
    option,
    with_data_flags,
)
from evenhand.cli.output import RULE_TRIPPED, HtmlFile, JsonFile, ReportFiles, progress_bars
from evenhand.errors import InputError
from evenhand.report.visible import visible


@with_data_flags
def audit(
    flags: DataFlags,
    data: Annotated[
        str | None,
        typer.Argument(metavar="[DATA]", help="A table of posts. Without it: built-in templates."),
    ] = None,
    scores: Scores = None,
    model: Model = None,
    baseline: Annotated[
        str | None, option("COL_OR_REF", "Scores or a model to compare with.")
    ] = None,
    threshold: Annotated[
        float | None, option("T", "Flag from this score up. Default: the model's own, or 0.5.")
    ] = None,
    html: HtmlFile = None,
    json: JsonFile = None,
    fail_if: Annotated[
        list[str] | None, option("RULE", "Exit 3 if this holds: 'overall.fped>0.5'. Repeats.")
    ] = None,
    examples: Annotated[bool, typer.Option(help="Quote example rows in the reports.")] = True,
    tag_group: Annotated[
        list[str] | None, option("TAG", "Treat a tag as a group. Repeats.")
    ] = None,
    challenge: Annotated[str | None, option("FILE", "Your own challenge set.")] = None,
    max_calls: Annotated[int | None, option("N", "Edited texts the model may be asked.")] = None,
    resamples: Annotated[int | None, option("N", "Bootstrap resamples.")] = None,
    min_rows: Annotated[int, option("N", "The rows an element needs. Default: 10.")] = 10,
    smoothing: Annotated[
        Literal["default", "clamp"], typer.Option(help="The data score's smoothing.")
    ] = "default",
    lemmatize: Annotated[str | None, option("LANG", "Merge the forms of a word, as in en.")] = None,
    stop_words: Annotated[
        bool, typer.Option("--drop-stop-words", help="Leave out English stop words.")
    ] = False,
    drop_urls: Annotated[bool, typer.Option("--drop-urls", help="Leave out URLs.")] = False,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Report what a classifier, or a labelled file, unfairly reacts to."""
    if data is None and model is None:
        raise InputError("Give a DATA file, or a --model to probe on the built-in templates.")
    for rule in fail_if or ():
        Rule.parse(rule)
    files = ReportFiles(html=html, json=json, inputs=flags.inputs(data, challenge, model, baseline))
    find_models_here(model, baseline)

    from evenhand.audits.classifier import named_model
    from evenhand.audits.run import audit as run

    is_model = baseline is not None and (":" in baseline or Path(baseline).is_file())
    plain = dataclasses.replace(flags, where=None, join=None, id=None, group=None, split=None)
    # One of our own models says how its images are to be read; another is loaded after the data.
    subject = named_model(model) if model and Path(model).is_file() else model
    like = getattr(subject, "model", None)
    if scores and model and not getattr(like, "needs_scores", False):
        raise InputError("Give --scores or --model, not both. To compare them, use --baseline.")
    with connected(scheduler) as client, progress_bars() as progress:
        how: dict[str, Any] = {
            "scores": scores,
            "like": like,
            "progress": progress,
            "client": client,
        }
        rows = flags.read(data, baseline=None if is_model else baseline, **how) if data else None
        report = run(
            rows,
            subject,
            baseline=baseline if is_model else None,
            threshold=threshold,
            lexicon=flags.identity_terms(),
            tag_groups=tag_group or (),
            challenge=plain.read(challenge, **how) if challenge else None,
            examples=examples,
            max_calls=max_calls,
            n_boot=resamples,
            min_rows=min_rows,
            smoothing=smoothing,
            lemmatize=lemmatize,
            stop_words=stop_words,
            drop_urls=drop_urls,
            seed=seed,
            progress=progress,
            client=client,
        )
    files.write(report)
    if tripped := report.check(*fail_if or ()):
        for line in tripped[:50]:
            typer.echo(f"Tripped {visible(line)}", err=True)
        raise typer.Exit(RULE_TRIPPED)
    exit_if_images_failed(rows)
