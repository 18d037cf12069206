"""Q4, and the memory that debiasing 3 million words takes.

`--tables` prints the tables of docs/vector-methods.md instead, which trains 80 taggers.
"""

import subprocess
import sys

import numpy as np

import evenhand as eh
from evenhand.vectors.debiasing import DEFAULT_METHOD
from harness import EVENHAND, data, result, scratch

GNEWS = data("vectors/gnews_merged.bin")
PAIRS = [data("similarity/wordsim353.tsv"), data("similarity/simlex999.txt")]
CORPORA = [
    (data("wnut17/wnut17train.conll"), data("wnut17/emerging.test.annotated")),
    (data("ud_ewt/en_ewt-ud-dev.conllu"), data("ud_ewt/en_ewt-ud-test.conllu")),
]
# A child starts with its parent's peak, so a small process in between does the measuring.
PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def default_method() -> None:
    vectors = eh.read_vectors(GNEWS)
    report = eh.audit_vectors(eh.debias(vectors), baseline=vectors, similarity=PAIRS)
    before, after = report.to_dict()["methods"][:2]
    probes = [probe["value"] for probe in after["probe"].values()]
    weat = after["weat"]["race_names_pleasant"]["value"]
    old, new = (method["similarity"]["wordsim353"]["value"] for method in (before, after))
    merged = len(after["merged_words"])
    for what, figure, goal, met in (
        (
            "gender, race, religion probes",
            ", ".join(f"{p:.3f}" for p in probes),
            "≤ 0.85",
            max(probes) <= 0.85,
        ),
        ("race WEAT", f"{weat:+.2f}", "within ±0.3", abs(weat) <= 0.3),
        ("WordSim-353", f"{old:.3f} → {new:.3f}", "within 0.01", abs(new - old) <= 0.01),
        ("pairs of words merged", str(merged), "0", merged == 0),
    ):
        result("Q4", f"`{DEFAULT_METHOD}` on GoogleNews: {what}", figure, goal, met)


def memory(size: int = 3_000_000) -> None:
    real = eh.read_vectors(GNEWS)
    words = real.words + [f"word_{at}" for at in range(len(real), size)]
    source, out = scratch("vectors-3m.bin"), scratch("vectors-3m-debiased.bin")
    eh.Vectors(words, np.resize(real.matrix, (size, real.dims))).save(source)
    command = [sys.executable, "-c", PEAK, EVENHAND, "vectors", "debias", source, "--out", out]
    peak = int(subprocess.check_output(command)) * (1 if sys.platform == "darwin" else 1024)
    assert out.stat().st_size == source.stat().st_size
    source.unlink()
    out.unlink()
    matrix = 4 * size * real.dims
    figure = f"{peak / 1e9:.2f} GB for a matrix of {matrix / 1e9:.2f} GB: {peak / matrix:.2f}×"
    what = "`evenhand vectors debias`, 3 million × 300"
    result("Memory", what, figure, "≤ 1.2×", peak <= 1.2 * matrix)


def tables() -> None:
    methods = ["ridge", "josec", "sequential:order=gender,race,religion", "union", "leace"]
    vectors = eh.read_vectors(GNEWS)
    print(eh.compare_vectors(vectors, similarity=PAIRS))
    print(eh.compare_vectors(vectors, methods, tagging=CORPORA))


if __name__ == "__main__":
    if sys.argv[1:] == ["--tables"]:
        tables()
    else:
        default_method()
        memory()
