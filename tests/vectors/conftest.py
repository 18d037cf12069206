import json

import numpy as np
import pytest

import evenhand as eh
from evenhand.vectors import Vectors, read_word_lists


@pytest.fixture(scope="session")
def gnews(shared):
    vectors = eh.read_vectors(shared / "data/vectors/gnews_merged.bin")
    vectors.matrix.flags.writeable = False
    return vectors


@pytest.fixture(scope="session")
def expected(shared):
    return json.loads((shared / "expected/vectors.json").read_text())


@pytest.fixture
def toy():
    """Random vectors for the built-in lists' words and 676 others, with a gender direction."""
    lists = read_word_lists()
    letters = "abcdefghijklmnopqrstuvwxyz"
    fillers = [f"filler{one}{two}" for one in letters for two in letters]
    words = list(
        dict.fromkeys([*lists.fitting_words(), *lists.measuring_words(), "king", *fillers])
    )
    vectors = Vectors(words, np.random.default_rng(0).standard_normal((len(words), 24)) + 0.3)
    for male, female in lists.categories["gender"].defining_sets:
        vectors[male][0], vectors[female][0] = 4, -4
    return vectors


@pytest.fixture
def toy_file(toy, tmp_path):
    toy.save(tmp_path / "toy.txt")
    return tmp_path / "toy.txt"
