"""`read_dataset`: which columns of a file play which part."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from evenhand.data import joining
from evenhand.data.cells import fold_name
from evenhand.data.dataset import Dataset
from evenhand.data.labels import one_or_many
from evenhand.data.tables import Table, read_table
from evenhand.errors import InputError, listing
from evenhand.files import StrPath

# The first name of each settles a tie.
TEXT_NAMES = (
    *("text", "texts", "comment", "comment_text", "content", "message", "post", "tweet"),
    *("sentence", "phrase", "body", "caption", "test_case", "text_transcription", "transcription"),
)
LABEL_NAMES = (
    *("label", "labels", "class", "target", "y", "toxic", "toxicity", "is_toxic", "hateful"),
    "misogynous",
)


def read_dataset(
    path: StrPath,
    *,
    text: str | None = None,
    label: str | None = None,
    positive: object = None,
    group: str | Sequence[str] | None = None,
    no_group: object = None,
    tags: str | None = None,
    scores: str | None = None,
    baseline: str | None = None,
    cluster: str | None = None,
    split: str | None = None,
    where: str | Iterable[str] | Mapping[str, object] = (),
    join: StrPath | None = None,
    id: str | None = None,
    encoding: str | None = None,
    labelled: bool = True,
) -> Dataset:
    """Read a CSV, TSV, JSON, JSON Lines or Parquet file. Each keyword names a column.

    Obvious names of the text, label and tags columns need not be given; `labelled=False` leaves
    the labels unread. `where` keeps rows by value. `join` adds the columns of a second file,
    matched one to one on `id`. `Dataset` describes the rest.
    """
    if (join is None) != (id is None):
        raise InputError("--join FILE and --id COL go together.")
    group_names = one_or_many(group)
    named = [name for name in (text, label, tags, scores, baseline, cluster, split, id) if name]
    expected = [*named, *group_names, *([] if text else TEXT_NAMES)]
    whole = read_table(path, expected=expected, encoding=encoding)
    conditions = joining.parse_conditions(where)
    own = {name: values for name, values in conditions.items() if not join or whole.find(name)}
    table = joining.select(whole, own)
    if join and id:
        other = read_table(join, expected=[id], encoding=encoding)
        table = joining.join(table, other, id, whole=whole)
        table = joining.select(table, {k: v for k, v in conditions.items() if k not in own})

    taken = {fold_name(name) for name in (*named, *group_names)}
    free = [name for name in table.columns if fold_name(name) not in taken]
    tags = tags or _obvious(table, free, ["tags"], "--tags")
    text = text or _obvious(table, free, TEXT_NAMES, "--text")
    if text is None and not (tags or (scores and group_names)):
        raise _unclear(table, "the text", "--text")
    if labelled and label is None:
        label = _obvious(table, free, LABEL_NAMES, "--label", prefix="label_")
        if label is None and one_or_many(positive):
            raise _unclear(table, "the label", "--label")

    def column(name: str | None, flag: str) -> Any:
        return None if name is None else table.column(name, flag)

    data = Dataset(
        [""] * len(table.row_numbers) if text is None else column(text, "--text"),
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
    data.name, data.sources = (
        Path(path).name,
        [Path(file).resolve() for file in (path, join) if file],
    )
    data.why_unlabelled = str(_unclear(table, "the label", "--label"))
    if left := len(whole.row_numbers) - len(data):
        data.notes.append(f"{left:,} rows of the file do not meet --where and are left out.")
    return data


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
