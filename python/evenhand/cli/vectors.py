"""`evenhand vectors`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from evenhand.cli.output import HtmlFile, JsonFile, ReportFiles, progress_bars
from evenhand.errors import InputError
from evenhand.files import check_output, existing_file
from evenhand.progress import Progress

if TYPE_CHECKING:
    from evenhand.vectors.embedding import Vectors

app = typer.Typer(help="Audit and debias word vectors.", no_args_is_help=True)

File = Annotated[
    str,
    typer.Argument(metavar="FILE", help="word2vec, GloVe or fastText .vec; plain or gzipped."),
]
K = Annotated[int, Option("--k", "-k", metavar="N", help="Directions for each category.")]
Lists = Annotated[str | None, Option(metavar="FILE", help="Word lists, as JSON. Default: English.")]
Categories = Annotated[
    list[str] | None, Option("--category", metavar="NAME", help="Only this one; may be repeated.")
]
Equalize = Annotated[
    str,
    Option(metavar="auto|always|never", help="auto equalises a set unless that would merge words."),
]
Similarity = Annotated[
    list[str] | None, Option(metavar="FILE", help="Scored word pairs; may be repeated.")
]
Tagging = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="A CoNLL or CoNLL-U file to train taggers on; may be repeated."),
]
TaggingTest = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="The test file of each --tagging. Default: a fifth of it."),
]
Seeds = Annotated[int, Option(metavar="N", help="Taggers to train for each method.")]
Seed = Annotated[int, Option(metavar="N", help="Fixes every random choice.")]
Limit = Annotated[int | None, Option(metavar="N", help="Read only the first N rows.")]
ReplaceInvalid = Annotated[
    bool, Option("--replace-invalid", help="Read invalid UTF-8 in a word as U+FFFD.")
]


class _Shared:
    """What the commands have in common. It checks the quick things before any vectors are read."""

    def __init__(self, given: dict[str, Any], methods: Iterable[str] = ()) -> None:
        from evenhand.plugins.registry import default_registry
        from evenhand.vectors.wordlists import read_word_lists

        similarity, train, test = (
            list(given.get(name) or ()) for name in ("similarity", "tagging", "tagging_test")
        )
        if test and len(test) != len(train):
            raise InputError("Give one --tagging-test for each --tagging, or none.")
        for method in methods:
            default_registry().create("subspace", method)
        named = [given["file"], given["lists"], given.get("baseline"), *similarity, *train, *test]
        self.inputs = [existing_file(name) for name in named if name is not None]
        self.reports = ReportFiles(html=given["html"], json=given["json"], inputs=self.inputs)
        self._reading = {name: given[name] for name in ("limit", "replace_invalid")}
        self.options: dict[str, Any] = {
            "lists": read_word_lists(given["lists"], given["category"] or ()),
            "similarity": similarity,
            "tagging": list(zip(train, test, strict=True)) if test else train,
            **{name: given[name] for name in ("k", "equalize", "seeds", "seed") if name in given},
        }

    def read(self, file: str, progress: Progress) -> "Vectors":
        from evenhand.vectors.reading import read_vectors

        return read_vectors(file, **self._reading, progress=progress)


@app.command()
def audit(
    context: typer.Context,
    file: File,
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="The original vectors, if FILE has been debiased.")
    ] = None,
    k: K = 2,
    lists: Lists = None,
    category: Categories = None,
    similarity: Similarity = None,
    tagging: Tagging = None,
    tagging_test: TaggingTest = None,
    seeds: Seeds = 5,
    seed: Seed = 0,
    limit: Limit = None,
    replace_invalid: ReplaceInvalid = False,
    html: HtmlFile = None,
    json: JsonFile = None,
) -> None:
    """Measure the bias in a vector file."""
    from evenhand.vectors.evaluation import audit_vectors

    shared = _Shared(context.params)
    with progress_bars() as progress:
        vectors = shared.read(file, progress)
        original = None if baseline is None else shared.read(baseline, progress)
        report = audit_vectors(vectors, baseline=original, progress=progress, **shared.options)
    shared.reports.write(report)


@app.command()
def debias(
    context: typer.Context,
    file: File,
    out: Annotated[
        str,
        Option(metavar="FILE", help=".bin is binary, .txt and .vec are text; add .gz to compress."),
    ],
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="ridge (the default), josec, or another subspace builder."),
    ] = None,
    k: K = 2,
    lists: Lists = None,
    category: Categories = None,
    equalize: Equalize = "auto",
    format: Annotated[
        str | None,
        Option(metavar="binary|text|glove", help="Write this, whatever the file's name."),
    ] = None,
    spaces: Annotated[
        str | None, Option(metavar="TEXT", help="Write this for each space inside a word.")
    ] = None,
    save_subspace: Annotated[
        str | None, Option(metavar="FILE", help="Save the subspace, to apply to other arrays.")
    ] = None,
    similarity: Similarity = None,
    seed: Seed = 0,
    limit: Limit = None,
    replace_invalid: ReplaceInvalid = False,
    html: HtmlFile = None,
    json: JsonFile = None,
) -> None:
    """Write debiased vectors, and show what changed."""
    from evenhand.vectors.debiasing import DEFAULT_METHOD
    from evenhand.vectors.embedding import output_format
    from evenhand.vectors.evaluation import Evaluation

    method, chosen = method or DEFAULT_METHOD, output_format(out, format)
    shared = _Shared(context.params, [method])
    outputs = [name for name in (out, save_subspace, html, json) if name and name != "-"]
    files = {check_output(name, inputs=shared.inputs).resolve() for name in outputs}
    if "-" in (out, save_subspace) or len(files) < len(outputs):
        raise InputError("Give each output a file of its own.")
    with progress_bars() as progress:
        evaluation = Evaluation(shared.read(file, progress), **shared.options)
        fitted = evaluation.fit(method)
        # Measured first, since the matrix is then overwritten.
        report = evaluation.report(
            f"Debiased word vectors: {Path(out).name}", [evaluation.measure_fitted(fitted)]
        )
        fitted.apply(in_place=True).save(out, chosen, spaces=spaces, progress=progress)
    if save_subspace is not None:
        fitted.subspace.save(save_subspace)
    shared.reports.write(report)


@app.command()
def compare(
    context: typer.Context,
    file: File,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this one; may be repeated.")
    ] = None,
    k: K = 2,
    lists: Lists = None,
    category: Categories = None,
    equalize: Equalize = "auto",
    similarity: Similarity = None,
    tagging: Tagging = None,
    tagging_test: TaggingTest = None,
    seeds: Seeds = 5,
    seed: Seed = 0,
    limit: Limit = None,
    replace_invalid: ReplaceInvalid = False,
    html: HtmlFile = None,
    json: JsonFile = None,
) -> None:
    """Measure every debiasing method on a vector file, beside two controls."""
    from evenhand.vectors.evaluation import compare_vectors

    shared = _Shared(context.params, method or ())
    with progress_bars() as progress:
        vectors = shared.read(file, progress)
        report = compare_vectors(vectors, method or (), progress=progress, **shared.options)
    shared.reports.write(report)
