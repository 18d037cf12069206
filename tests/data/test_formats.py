"""Every way of saving one table gives the same data set."""

import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import evenhand as eh
from evenhand.data import shelf, textfiles, texts

TEXTS = ["None", "NA", "null", "007", 'say "hi", then\nleave', "привет; 你好 😂", "", "a\tb"]
LABELS = [1, 0, 1, 0, 1, 0, 0, 1]
SCORES = [0.5, 0.25, 1.0, 0.0, 0.125, 0.75, 0.5, 0.875]
COLUMNS = {"text": TEXTS, "label": LABELS, "score": SCORES}
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]


def delimited(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


ROWS = [list(COLUMNS), *(list(record.values()) for record in RECORDS)]
CLEAN = delimited(ROWS, lineterminator="\n")
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
COMMAS = [[*row[:2], str(row[2]).replace(".", ",")] for row in ROWS]
SAVED = {
    "clean.csv": CLEAN.encode(),
    "crlf.csv": delimited(ROWS).encode(),
    "tabs-and-bom.csv": delimited(ROWS, delimiter="\t").encode("utf-8-sig"),
    "semicolons.csv": delimited(COMMAS, delimiter=";").encode(),
    "unicode-text.txt": delimited(ROWS, delimiter="\t").encode("utf-16"),
    "all-quoted.csv": delimited(ROWS, quoting=csv.QUOTE_ALL).encode(),
    "title.csv": f"Export of posts,,\n\n{CLEAN}".encode(),
    "blank-rows.csv": delimited([*ROWS[:3], [], ["", "", ""], *ROWS[3:], [], [" "]]).encode(),
    "header-twice.csv": delimited([*ROWS[:3], ROWS[0], *ROWS[3:]]).encode(),
    "index.csv": pd.DataFrame(COLUMNS).to_csv().encode(),
    "capitals.csv": CLEAN.replace("text,label,score", " Text,LABEL ,Score").encode(),
    "no-last-break.csv": CLEAN.rstrip().encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "records.json": json.dumps(RECORDS, indent=1).encode(),
    "wrapped.json": json.dumps({"version": 2, "posts": RECORDS}).encode(),
    "columns.json": json.dumps(COLUMNS).encode(),
    "pandas.json": pd.DataFrame(COLUMNS).to_json().encode(),
    "lines.jsonl": LINES.encode("utf-8-sig"),
    "lines.json": LINES.encode(),
    "table.parquet": pd.DataFrame(COLUMNS).to_parquet(),
}


def contents(data):
    return list(data.texts), data.labels.tolist(), data.scores.tolist()


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_table_reads_as_the_clean_one(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert contents(eh.read_dataset(tmp_path / name, scores="score")) == (TEXTS, LABELS, SCORES)


@pytest.mark.parametrize("name", SAVED)
def test_it_does_so_in_small_blocks_kept_on_disk(tmp_path, monkeypatch, name):
    monkeypatch.setattr(textfiles, "BLOCK_BYTES", 61)
    monkeypatch.setattr(shelf, "IN_MEMORY_BYTES", 0)
    (tmp_path / name).write_bytes(SAVED[name])
    assert contents(eh.read_dataset(tmp_path / name, scores="score")) == (TEXTS, LABELS, SCORES)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_in_memory_read_alike(frame):
    table = frame(COLUMNS)
    data = eh.Dataset(table["text"], table["label"], scores=table["score"])
    assert contents(data) == (TEXTS, LABELS, SCORES)


def test_a_parquet_folder_is_one_table_with_its_partitions(tmp_path):
    table = pa.table({**COLUMNS, "site": ["a b"] * 4 + ["c"] * 4})
    parquet.write_to_dataset(table, tmp_path, partition_cols=["site"])
    (tmp_path / "_SUCCESS").touch()
    data = eh.read_dataset(tmp_path, scores="score", group="site")
    assert contents(data) == (TEXTS, LABELS, SCORES)
    assert data.groups.names == ["a b", "c"]


def test_parquet_files_that_lack_a_column_are_refused(tmp_path):
    parquet.write_table(pa.table(COLUMNS), tmp_path / "a.parquet")
    parquet.write_table(pa.table(COLUMNS).drop_columns("label"), tmp_path / "b.parquet")
    with pytest.raises(eh.InputError, match="differ in the columns 'label'"):
        eh.read_dataset(tmp_path)


def test_mami_layout(tmp_path):
    rows = [
        ["file_name", "misogynous", "Text Transcription"],
        ["1.jpg", 1, 'a "b"'],
        ["2.jpg", 0, "c"],
    ]
    (tmp_path / "training.csv").write_text(delimited(rows, delimiter="\t"), "utf-8-sig")
    data = eh.read_dataset(tmp_path / "training.csv")
    assert (list(data.texts), data.labels.tolist()) == (['a "b"', "c"], [1, 0])


def test_quotes_in_a_plain_tab_separated_file_are_text(tmp_path):
    (tmp_path / "t.tsv").write_text('text\tlabel\n"so" she said\t1\n"open\t0\nplain\t1\n')
    assert eh.read_dataset(tmp_path / "t.tsv").texts == ['"so" she said', '"open', "plain"]


def test_another_encoding_is_read_when_named(tmp_path):
    (tmp_path / "t.csv").write_text("text,label\ncafé,1\n", "cp1252")
    assert eh.read_dataset(tmp_path / "t.csv", encoding="cp1252").texts == ["café"]


def test_a_lone_surrogate_is_replaced_at_every_entry(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"text": "a\\ud83d", "label": 1, "g": "x\\udc00"}\n')
    for data in (
        eh.read_dataset(tmp_path / "t.jsonl", group="g"),
        eh.Dataset(["a\ud83d"], [1], groups=["x\udc00"]),
    ):
        assert (data.texts, data.groups.names) == (["a\ufffd"], ["x\ufffd"])


CELL = st.text(st.sampled_from('ab ,;\t"\n\ré😂'), max_size=12)


@given(st.lists(CELL, min_size=1, max_size=20), st.sampled_from(",;\t"), st.integers(16, 80))
def test_any_texts_survive_a_csv_file(tmp_path_factory, cells, delimiter, block):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    rows = [["text", "label"], *([cell, 1] for cell in cells)]
    path.write_bytes(delimited(rows, delimiter=delimiter).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(textfiles, "BLOCK_BYTES", block)
        assert eh.read_dataset(path).texts == cells


@given(st.binary(max_size=60) | st.text('tex,lab"\n1{}[]:', max_size=40).map(str.encode))
def test_any_bytes_are_read_or_refused_clearly(tmp_path_factory, content):
    folder = tmp_path_factory.mktemp("junk")
    for name, start in (("t.csv", b"text,label\n"), ("u.csv", b""), ("t.json", b""), ("t.pq", b"")):
        (folder / name).write_bytes(start + content)
        try:
            assert len(eh.read_dataset(folder / name)) > 0
        except eh.InputError as error:
            assert name in str(error) or "labels" in str(error)


@given(st.lists(st.lists(CELL, max_size=5), min_size=1), st.data())
def test_texts_in_pieces_behave_as_a_list(pieces, draw):
    plain = [text for piece in pieces for text in piece]
    rows = draw.draw(st.lists(st.integers(0, len(plain) - 1))) if plain else []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shelf, "IN_MEMORY_BYTES", 40)
        patch.setattr(texts, "PART_BYTES", 70)
        held = texts.Texts.gathered(pieces)
        assert (
            held.take(np.array(rows, int))
            == [held[row] for row in rows]
            == [plain[r] for r in rows]
        )
        assert [text for part in held.parts() for text in part] == plain
        assert (held[1:4], held.array.to_pylist()) == (plain[1:4], plain)
