"""`read_dataset`: which columns of a file play which part."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from evenhand.data import joining
from evenhand.data.captions import with_images_read
from evenhand.data.cells import as_strings, fold_name
from evenhand.data.dataset import Dataset
from evenhand.data.labels import one_or_many
from evenhand.data.pictures import Images, image_files
from evenhand.data.tables import Table, emptied, read_table, table_batches
from evenhand.data.texts import Texts
from evenhand.errors import InputError, listing
from evenhand.files import StrPath
from evenhand.plugins.registry import Registry
from evenhand.progress import Progress, silent

# The first name of each settles a tie.
TEXT_NAMES = (
    *("text", "texts", "comment", "comment_text", "content", "message", "post", "tweet"),
    *("sentence", "phrase", "body", "caption", "test_case", "text_transcription", "transcription"),
)
LABEL_NAMES = (
    *("label", "labels", "class", "target", "y", "toxic", "toxicity", "is_toxic", "hateful"),
    "misogynous",
)
IMAGE_NAMES = ("image", "img", "image_path", "image_file", "file_name", "filename", "meme")


def read_dataset(
    path: StrPath,
    *,
    text: str | None = None,
    label: str | None = None,
    positive: object = None,
    group: str | Sequence[str] | None = None,
    no_group: object = None,
    tags: str | None = None,
    image: str | None = None,
    image_folder: StrPath | None = None,
    ocr: str | None = "auto",
    tagger: str | None = "auto",
    cache: bool | StrPath = True,
    scores: str | None = None,
    baseline: str | None = None,
    cluster: str | None = None,
    split: str | None = None,
    where: str | Iterable[str] | Mapping[str, object] = (),
    join: StrPath | None = None,
    id: str | None = None,
    encoding: str | None = None,
    labelled: bool = True,
    read_images: bool = True,
    registry: Registry | None = None,
    progress: Progress = silent,
    client: Any = None,
) -> Dataset:
    """Read a CSV, TSV, JSON, JSON Lines or Parquet file, or a folder of Parquet files.

    The keywords name columns; obvious names of the text, label and tags need not be given, and
    `labelled=False` leaves the labels unread. `where` keeps rows by value. `join` adds the columns
    of a second file, matched one to one on `id`. Image paths start at the table's folder, or at
    `image_folder`; what is read from images is kept in `cache`, and a Dask `client` shares out
    that work. `Dataset` describes the rest.
    """
    if (join is None) != (id is None):
        raise InputError("--join FILE and --id COL go together.")
    group_names, conditions = one_or_many(group), joining.parse_conditions(where)
    others = [*filter(None, (label, tags, image, scores, baseline, cluster, split, id))]
    others += group_names
    taken = {fold_name(name) for name in others}
    texts_may_be = [text] if text else [name for name in TEXT_NAMES if name not in taken]
    kept = {*taken, *map(fold_name, conditions)}
    guessed = {*map(fold_name, texts_may_be), *LABEL_NAMES, *IMAGE_NAMES, "tags"}

    def used(name: str) -> bool:
        return (key := fold_name(name)) in kept or key in guessed or key.startswith("label_")

    def find_text(table: Table) -> str | None:
        free = [name for name in table.columns if fold_name(name) not in taken]
        return text or _obvious(table, free, TEXT_NAMES, "--text")

    batches = table_batches(path, [*others, *texts_may_be], encoding, used)
    whole, texts = _with_texts_apart(Path(path).name, batches, find_text, kept)
    own = {name: values for name, values in conditions.items() if not join or whole.find(name)}
    table = joining.select(whole, own)
    if join and id:
        # The second file's copy of the text is not needed.
        spare = () if texts is None else {*map(fold_name, texts_may_be)} - kept
        other = read_table(
            join,
            expected=[id],
            encoding=encoding,
            used=lambda name: used(name) and fold_name(name) not in spare,
        )
        table = joining.join(table, other, id, whole=whole)
        table = joining.select(table, {k: v for k, v in conditions.items() if k not in own})

    def column(name: str | None, flag: str) -> Any:
        return None if name is None else table.column(name, flag)

    left_out = len(whole.row_numbers) - len(table.row_numbers)
    if texts is None:
        texts = column(find_text(table), "--text")
    elif left_out:
        texts = texts.take(table.row_numbers - 1)
    free = [
        name for name in table.columns if fold_name(name) not in {*taken, fold_name(text or "")}
    ]
    tags = tags or _obvious(table, free, ["tags"], "--tags")
    if image_folder or (texts is None and not (scores and group_names)):
        image = image or _obvious(table, free, IMAGE_NAMES, "--image")
    if image_folder and not image:
        raise _unclear(table, "the image", "--image")
    if texts is None and not (image or tags or (scores and group_names)):
        raise _unclear(table, "the text", "--text")
    if labelled and label is None:
        label = _obvious(table, free, LABEL_NAMES, "--label", prefix="label_")
        if label is None and one_or_many(positive):
            raise _unclear(table, "the label", "--label")

    data = Dataset(
        pa.nulls(len(table.row_numbers)) if texts is None else texts,
        column(label if labelled else None, "--label"),
        positive=positive,
        groups={name: column(name, "--group") for name in group_names} or None,
        no_group=no_group,
        tags=column(tags, "--tags"),
        scores=column(scores, "--scores"),
        baseline=column(baseline, "--baseline"),
        clusters=column(cluster, "--cluster"),
        split=column(split, "--split"),
        row_numbers=table.row_numbers,
    )
    data.name = Path(path).name
    data.sources = [Path(file).resolve() for file in (path, join) if file]
    data.why_unlabelled = str(_unclear(table, "the label", "--label"))
    if texts is None and not image:
        data.notes.append(f"Terms were not read. {_unclear(table, 'the text', '--text')}")
    if left_out:
        data.notes.append(f"{left_out:,} rows of the file do not meet --where and are left out.")
    if image:
        cells = as_strings(column(image, "--image"), "The image paths").to_pylist()
        data.images = Images(image_files(cells, Path(path), image_folder))
    if not read_images:
        return data
    options: dict[str, Any] = {"registry": registry, "progress": progress, "client": client}
    return with_images_read(data, ocr=ocr, tagger=tagger, cache=cache, **options)


def _with_texts_apart(
    name: str,
    batches: Iterator[pa.Table],
    find_text: Callable[[Table], str | None],
    kept: Collection[str],
) -> tuple[Table, Texts | None]:
    """The table, and apart from it the text column, which may be too large for memory."""
    head = Table.of(name, [next(batches)])
    batches = itertools.chain([head.cells], batches)
    text = find_text(head)
    if text is None or len(found := head.find(text)) != 1:
        return Table.of(name, batches), None
    rest = []

    def columns() -> Iterator[Any]:
        for batch in batches:
            rest.append(emptied(batch, lambda key: key == found[0] and fold_name(key) not in kept))
            present = found[0] in batch.column_names
            yield from batch[found[0]].chunks if present else [pa.nulls(len(batch))]

    del head
    texts = Texts.gathered(columns())
    return Table.of(name, rest), texts


def _obvious(
    table: Table, free: Sequence[str], names: Sequence[str], flag: str, prefix: str = ""
) -> str | None:
    found = [name for name in free if fold_name(name) == names[0]]
    found = found or [
        name
        for name in free
        if fold_name(name) in names or (prefix and fold_name(name).startswith(prefix))
    ]
    if len(set(found)) > 1:
        raise InputError(
            f"{table.name} has several columns that could be the {names[0]}: {listing(found)}. "
            f"Name one with {flag}."
        )
    return found[0] if found else None


def _unclear(table: Table, part: str, flag: str) -> InputError:
    return InputError(
        f"No column of {table.name} is clearly {part}. Its columns: "
        f"{listing(table.columns, most=60)}. Name one with {flag}."
    )
