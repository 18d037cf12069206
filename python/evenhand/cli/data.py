"""The flags that every command with a DATA file takes."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evenhand.cli.output import ITEMS_FAILED
from evenhand.report.visible import visible
from evenhand.workers import connected as connected

if TYPE_CHECKING:
    from evenhand.data.dataset import Dataset
    from evenhand.data.lexicon import Lexicon


def option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


Seed = Annotated[int, option("N", "Seeds every random choice. Default: 0.")]
Scores = Annotated[str | None, option("COL", "The column with a classifier's scores.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Share the work on this Dask cluster.")]
Model = Annotated[
    str | None,
    option("REF", "A classifier: a model file, hf:NAME, package.module:name or joblib:FILE."),
]


@dataclasses.dataclass(frozen=True)
class DataFlags:
    text: Annotated[str | None, option("COL", "The column with the posts.", "--text")] = None
    label: Annotated[str | None, option("COL", "The column with the labels.")] = None
    positive: Annotated[list[str] | None, option("VALUE", "A label to be flagged. Repeats.")] = None
    group: Annotated[
        list[str] | None,
        option("COL", "A column of groups; default: identity terms in the text. Repeats."),
    ] = None
    no_group: Annotated[list[str] | None, option("VALUE", "A value meaning no group. Repeats.")] = (
        None
    )
    tags: Annotated[str | None, option("COL", "The column with each image's tags.")] = None
    image: Annotated[str | None, option("COL", "The column with image paths.", "--image")] = None
    image_folder: Annotated[
        str | None, option("DIR", "Where image paths start. Default: beside the table.")
    ] = None
    ocr: Annotated[str | None, option("NAME", "The OCR engine, or none. Default: auto.")] = None
    tagger: Annotated[str | None, option("NAME", "The object tagger, or none. Default: auto.")] = (
        None
    )
    cache: Annotated[bool, typer.Option(help="Keep what is read from images on disk.")] = True
    where: Annotated[list[str] | None, option("COL=VALUE", "Keep only these rows. Repeats.")] = None
    join: Annotated[str | None, option("FILE", "A second file with more columns.")] = None
    id: Annotated[str | None, option("COL", "The column that matches --join's rows.")] = None
    cluster: Annotated[str | None, option("COL", "Rows to split and resample together.")] = None
    split: Annotated[str | None, option("COL", "The column that says train, dev or test.")] = None
    encoding: Annotated[str | None, option("NAME", "The files' encoding, if not UTF-8.")] = None
    lexicon: Annotated[list[str] | None, option("FILE", "More identity terms. Repeats.")] = None
    replace_lexicon: Annotated[
        bool, typer.Option("--replace-lexicon", help="Use only the terms of --lexicon.")
    ] = False

    def read(self, path: str, *, like: object = None, **more: Any) -> "Dataset":
        """The data. Unless the flags say otherwise, images are read as the model `like` does."""
        from evenhand.data.reading import read_dataset

        columns: dict[str, Any] = dataclasses.asdict(self) | {"where": self.where or ()} | more
        for step in ("ocr", "tagger"):
            columns[step] = columns[step] or getattr(like, step, None) or "auto"
        del columns["lexicon"], columns["replace_lexicon"]
        return read_dataset(path, **columns)

    def identity_terms(self) -> "Lexicon":
        from evenhand.data.lexicon_files import read_lexicon

        return read_lexicon(
            *self.lexicon or (), replace=self.replace_lexicon, encoding=self.encoding
        )

    def inputs(self, *others: str | None) -> list[str]:
        """Every file that the command may read, so that no output replaces one."""
        named = [name for name in (*others, self.join, *(self.lexicon or ())) if name]
        return [*named, *(name.partition(":")[2] or name for name in named)]


def with_data_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `DataFlags` in place of the command's `flags` parameter."""
    shared = inspect.signature(DataFlags).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(flags=DataFlags(**{name: given.pop(name) for name in shared}), **given)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "flags"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def exit_if_images_failed(data: "Dataset | None") -> None:
    """Once the results are written, name the rows that they leave out."""
    if data is not None and data.failures:
        for row, error in data.failures[:20]:
            typer.echo(visible(f"Row {row}: {error}"), err=True)
        typer.echo(f"Rows left out for their image: {len(data.failures):,}.", err=True)
        raise typer.Exit(ITEMS_FAILED)


def find_models_here(*references: str | None) -> None:
    """Let `module:name` find a module in the working folder, as `python -m` would."""
    if any(reference and ":" in reference for reference in references):
        sys.path.append(str(Path.cwd()))
