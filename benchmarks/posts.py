"""Large inputs, made from the public data sets."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

import evenhand as eh
from harness import data, scratch

_BATCH = 100_000


def posts_file(rows: int) -> Path:
    """A CSV of text, label and score, drawn from EDOS, HateXplain and Davidson.

    One post in ten ends in a made-up user name, so that the vocabulary grows as a real one does.
    """
    path = scratch(f"posts-{rows}.csv")
    if path.exists():
        return path
    sources = [
        eh.read_dataset(
            data("edos/edos_labelled_aggregated.csv"), label="label_sexist", positive="sexist"
        ),
        eh.read_dataset(
            data("hatexplain/final_hateXplain.csv"), positive=["hatespeech", "offensive"]
        ),
        eh.read_dataset(data("davidson/labeled_data.csv"), positive=[0, 1]),
    ]
    texts = pa.concat_arrays([source.texts.array for source in sources]).cast(pa.string())
    labels = np.concatenate([source.both_classes() for source in sources])
    random = np.random.default_rng(0)
    schema = pa.schema({"text": pa.string(), "label": pa.int8(), "score": pa.float64()})
    draft = path.with_suffix(".part")
    with csv.CSVWriter(draft, schema) as writer:
        for start in range(0, rows, _BATCH):
            drawn = random.integers(len(texts), size=min(_BATCH, rows - start))
            names = [
                f" @u{n}" if n % 10 == 0 else "" for n in random.integers(1e9, size=len(drawn))
            ]
            posts = pc.binary_join_element_wise(texts.take(drawn), pa.array(names), "")
            scores = 1 / (1 + np.exp(random.normal(1 - 2.0 * labels[drawn], 1.3)))
            writer.write(pa.table([posts, labels[drawn], scores.round(6)], schema=schema))
    return draft.rename(path)
