import random
import time

import joblib
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evenhand as eh
from evenhand.conformance import ContractError, NeedsExampleError, check, checks
from evenhand.conformance.texts import posts
from evenhand.plugins import Posts
from evenhand.plugins.hooks import HOOKS


def plugin(kind, factory):
    def hook(register):
        register("mine", factory)

    return type("Mine", (), {HOOKS[kind]: staticmethod(eh.hookimpl(hook))})()


def having(**methods):
    return type("Part", (), methods)


def sizes(texts):
    return np.array([[len(text), 1.0] for text in texts])


def racing(self, texts):
    self.texts = texts
    time.sleep(0.01)
    return sizes(self.texts)[: len(texts)]


def shrinking(self, images):
    return [image.thumbnail((8, 8)) or {} for image in images]


def spoiling(self, evidence):
    sets = evidence.defining_sets["gender"]
    sets -= sets.mean(axis=1, keepdims=True)
    return sets[0, 0]


def learning(self, training, logits):
    self.shift = logits.mean()
    return {}


def encoder(encode, **more):
    return "encoder", having(encode=encode, **more)


def tagger(tag, **more):
    return "tagger", having(tag=tag, **more)


def builder(build):
    return "subspace", having(build=build)


def scorer(apply_scores=lambda self, state, posts, logits: logits, **more):
    return "mitigation", having(apply_scores=apply_scores, **more)


FAULTS = [
    (encoder(lambda self, texts: sizes(texts)[1:]), "finite row", "shape"),
    (encoder(lambda self, texts: [[1 / len(text)] for text in texts]), "finite row", "Division"),
    (encoder(lambda self, texts: sizes(texts) * np.nan), "finite row", "NaN"),
    (encoder(lambda self, texts: sizes(texts) * 0), "apart", "same vector"),
    (encoder(lambda self, texts: sizes(texts) - sizes(texts).mean()), "batch", "rest of its batch"),
    (encoder(lambda self, texts: print("hello") or sizes(texts)), "apart", "printed"),
    (encoder(racing, thread_safe=True), "thread", "same time|shape"),
    (("encoder", "no_such_module:Encoder"), "loads", "no_such_module"),
    (("encoder", lambda: None), "apart", "returned None"),
    (tagger(lambda self, images: [{"cat": -3.2}] * len(images)), "any image", "Logits"),
    (tagger(lambda self, images: [{}]), "any image", "1 results for 5"),
    (tagger(shrinking), "any image", "changed the images"),
    (tagger(lambda self, x: [{}] * len(x), cache_key=property(repr)), "cache key", "new instance"),
    (("ocr", having(read=lambda self, images: ["3590 2468"] * len(images))), "top", "3590 2468"),
    (("ocr", having(read=lambda self, images: ["I"] * len(images))), "blank", "'I'"),
    (builder(lambda self, evidence: np.ones(3)), "debiases", "shape"),
    (builder(lambda self, e: [random.random() for _ in range(e.dims)]), "again", "Seed"),
    (builder(lambda self, evidence: evidence.name_sets[0, 0]), "little", "IndexError"),
    (builder(spoiling), "unchanged", "changed the evidence"),
    (("mitigation", having(apply=None)), "stage", "none of"),
    (scorer(fit_inputs=lambda self, training: {}), "stage", "no apply_inputs"),
    (scorer(fit_scores=lambda self, *_: {"model": object()}), "saved", "'mine'"),
    (scorer(fit_scores=learning, __init__=lambda s: setattr(s, "shift", 0)), "state", "self.shift"),
    (scorer(lambda self, state, posts, logits: -logits), "apart", "AUC"),
    (scorer(lambda self, state, posts, logits: logits - logits.mean()), "batch", "its batch"),
    (("mitigation", having(apply_inputs=lambda *_: Posts([], []))), "apart", "'mine'"),
    (("loader", lambda reference: lambda texts: sizes(texts)[:, 0]), "probability", "sigmoid"),
]


@pytest.mark.parametrize(
    ("part", "rule", "cause"), FAULTS, ids=[f"{p[0]}-{r}" for p, r, _ in FAULTS]
)
def test_each_fault_fails_its_check(part, rule, cause):
    examples = ["mine:model"] if part[0] == "loader" else []
    (one,) = [one for one in checks(plugin(*part), examples=examples) if rule in one.rule]
    with pytest.raises(ContractError, match=f"(?s){part[0]} mine.*({cause})"):
        one()


def test_check_lists_every_failure():
    check(plugin(*encoder(lambda self, texts: sizes(texts))))
    with pytest.raises(AssertionError, match=r"(?s)finite row.*tells texts apart"):
        check(plugin(*encoder(lambda self, texts: None)))


HASHING = """
import evenhand

class Hashing:
    def __init__(self, salt: int):
        self.code = len if salt else hash

    def encode(self, texts):
        return [[self.code(text) % 1_000_003] for text in texts]

@evenhand.hookimpl
def register_encoders(register):
    register("hashing", Hashing)
"""


def test_the_command(install, cli):
    install("my-hashing", HASHING)
    run = cli("plugins", "check", "my_hashing", "--example", "hashing:salt=1")
    assert (run.code, run.out.splitlines()[-1]) == (0, "5 passed, 0 failed, 0 skipped")
    # Python's hash() of a text is the same within a process, and differs in the next.
    run = cli("plugins", "check", "my-hashing", "--example", "hashing:salt=0")
    assert (run.code, run.out.splitlines()[-1]) == (4, "4 passed, 1 failed, 0 skipped")
    run = cli("plugins", "check", "my-hashing")
    assert (run.code, "hashing:salt=..." in run.out) == (2, True)
    with pytest.raises(NeedsExampleError):
        check("my-hashing")
    for arguments, named in [(["absent"], "'my-hashing'"), (["my-hashing", "--example=x"], "'x'")]:
        run = cli("plugins", "check", *arguments)
        assert (run.code, named in run.err) == (2, True)


@pytest.fixture(scope="module")
def built_in_checks(tmp_path_factory):
    from onnx import TensorProto, helper, save

    folder, data = tmp_path_factory.mktemp("examples"), posts()
    words = sorted({word for text in data.texts for word in text.split()})
    matrix = np.random.default_rng(0).normal(size=(len(words), 8))
    eh.vectors.Vectors(words, matrix).save(folder / "words.txt")
    eh.train(data, mitigate=None, evaluate=False).save(folder / "model.evenhand")
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    joblib.dump(pipeline.fit(list(data.texts), data.both_classes()), folder / "model.joblib")
    means = helper.make_graph(
        [helper.make_node("GlobalAveragePool", ["image"], ["logits"])],
        "means",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 32, 32])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, None)],
    )
    opsets = [helper.make_opsetid("", 17)]
    save(helper.make_model(means, opset_imports=opsets, ir_version=8), folder / "model.onnx")
    (folder / "labels.txt").write_text("red\ngreen\nblue\n")
    (folder / "shouting.py").write_text("def score(texts): return [t.isupper() for t in texts]")
    examples = [
        f"vectors:{folder / 'words.txt'}",
        f"onnx:{folder},output=softmax",
        "blind:terms=honestly,tags=tie",
        f"evenhand:{folder / 'model.evenhand'}",
        f"joblib:{folder / 'model.joblib'}",
        "python:shouting:score",
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield checks("evenhand", examples=examples)


@pytest.mark.parametrize("kind", HOOKS)
def test_the_built_ins_conform(built_in_checks, kind):
    chosen = [one for one in built_in_checks if one.subject.startswith(kind)]
    names = {one.subject.split()[1].partition(":")[0] for one in chosen}
    assert names == set(eh.Registry(installed=False).names(kind))
    for one in chosen:
        one()


@pytest.mark.parametrize("package", ["evenhand-detr", "evenhand-rapidocr", "evenhand-sample"])
def test_our_packages_conform(package):
    if package not in eh.Registry().versions:
        pytest.skip(f"{package} is not installed")
    check(package)
