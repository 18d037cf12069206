import csv
import random
import types

import numpy as np
import pytest

import evenhand as eh
from evenhand._core.text import tokenize

GROUPS = {"muslims": 0.65, "gay people": 0.6, "women": 0.3, "men": 0.2, "christians": 0.15, "": 0.3}
ABUSIVE = ["vermin", "filthy", "scum", "idiots", "disgusting", "parasites", "worthless", "morons"]
KIND = ["lovely", "welcome", "thanks", "helpful", "friendly", "great"]
PLAIN = tokenize(
    "the a of in on at about near from park town library bus meeting garden school market river "
    "today often always never went came talked said think saw many some other people house road"
)


def made_up(count, seed=0):
    """Posts in which some groups are mostly named in abuse, and a word tells only most labels."""
    draw, rows = random.Random(seed), []
    for _ in range(count):
        group = draw.choice(list(GROUPS))
        label = draw.random() < GROUPS[group]
        words = [*draw.choices(PLAIN, k=draw.randint(4, 12)), group]
        words += draw.choices(ABUSIVE, k=draw.random() < (0.75 if label else 0.03))
        words += draw.choices(KIND, k=draw.random() < (0.05 if label else 0.4))
        draw.shuffle(words)
        tags = {"knife": draw.random() ** (0.5 if label else 3), "person": draw.random()}
        rows.append((" ".join(filter(None, words)), int(label), tags))
    return [list(column) for column in zip(*rows, strict=True)]


@pytest.fixture(scope="session")
def make_posts():
    return made_up


@pytest.fixture(scope="session")
def data():
    return eh.Dataset(*made_up(2_500)[:2])


@pytest.fixture(scope="session")
def small():
    return eh.Dataset(*made_up(300)[:2])


@pytest.fixture(scope="session")
def tagged():
    texts, labels, tags = made_up(400)
    return eh.Dataset(texts, labels, tags=tags)


@pytest.fixture(scope="session")
def model(data):
    return eh.train(data, mitigate="offset")


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    """A CSV file with a score column from a biased classifier."""
    texts, labels, _ = made_up(1_500, seed=1)
    noise = np.random.default_rng(0).normal(size=len(texts))
    logits = 2.5 * np.array(labels) - 2 + noise + [1.5 * ("muslims" in text) for text in texts]
    path = tmp_path_factory.mktemp("tables") / "posts.csv"
    with path.open("w", newline="") as file:
        rows = zip(texts, labels, 1 / (1 + np.exp(-logits)), strict=True)
        csv.writer(file).writerows([("text", "label", "score"), *rows])
    return path


@pytest.fixture(scope="session")
def word_vectors(tmp_path_factory):
    """The spec of an encoder over random vectors for the word lists and the made-up posts."""
    words = [*eh.vectors.read_word_lists().fitting_words(), *ABUSIVE, *KIND, *PLAIN, "muslims"]
    matrix = np.random.default_rng(0).normal(size=(len(words), 48)).astype(np.float32)
    path = tmp_path_factory.mktemp("vectors") / "words.bin"
    eh.vectors.Vectors(words, matrix).save(path)
    return f"vectors:{path}"


@pytest.fixture(scope="session")
def edos(shared):
    path = shared / "data/edos/edos_labelled_aggregated.csv"
    return eh.read_dataset(path, label="label_sexist", positive="sexist", split="split")


@pytest.fixture(scope="session")
def edos_model(edos):
    return eh.train(edos, mitigate="offset")


@pytest.fixture
def registry_with():
    """A registry with the built-ins, and each given factory under the name `mine`."""

    def build(**factories):
        def hook(factory):
            return eh.hookimpl(lambda register: register("mine", factory))

        plugin = types.ModuleType("my_plugin")
        vars(plugin).update({f"register_{kind}": hook(made) for kind, made in factories.items()})
        return eh.Registry([plugin], installed=False)

    return build
