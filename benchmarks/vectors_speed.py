"""S4 to S8: projection, debiasing, MAC, vector files and WEAT, each beside its peer."""

import json
import subprocess
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

import evenhand as eh
from evenhand.plugins.subspaces import Subspace, orthonormal
from evenhand.vectors import FittedSubspace, Vectors, read_word_lists
from harness import EVENHAND, HERE, best_time, data, peer_python, scratch, speedup

RNG = np.random.default_rng(0)


def vocabulary(size: int) -> Vectors:
    """The GoogleNews rows, and then copies of them with noise, under new words."""
    real = eh.read_vectors(data("vectors/gnews_merged.bin"))
    matrix = np.resize(real.matrix, (size, real.dims))
    matrix[len(real) :] += 0.02 * RNG.standard_normal(matrix[len(real) :].shape, np.float32)
    return Vectors(real.words + [f"word{at}" for at in range(len(real), size)], matrix)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]


def projection(vectors: Vectors) -> None:
    basis = orthonormal(RNG.standard_normal((6, vectors.dims)))
    subspace, narrow = FittedSubspace("six", (Subspace(basis),)), basis.astype(np.float32)
    mine, theirs = vectors.matrix.copy(), vectors.matrix.copy()

    def blas(size: int) -> None:
        from scipy.linalg.blas import sgemm

        for at in range(0, len(theirs), size):
            chunk = theirs[at : at + size]
            along = sgemm(1, narrow.T, chunk.T, trans_a=True)
            sgemm(-1, narrow.T, along, 1, chunk.T, overwrite_c=True)
            chunk *= 1 / np.sqrt(np.vecdot(chunk, chunk))[:, None]

    ours, _ = best_time(lambda: subspace.apply(mine, in_place=True), 9)
    peer = min(best_time(lambda size=size: blas(size), 3)[0] for size in (128, 512, 2048, 8192))
    np.testing.assert_allclose(mine[::97], theirs[::97], atol=1e-5)
    speedup("S4", "Neutralise 400,000 × 300 in place, K = 6; BLAS", ours=ours, peer=peer, goal=2)


def debiasing(vectors: Vectors, file: Path) -> None:
    gender = read_word_lists().categories["gender"]
    job, answer = scratch("wefe-job.json"), scratch("wefe-answer.npz")
    job.write_text(json.dumps({"k": 2, "sets": gender.defining_sets, "keep": gender.keep}))
    out = scratch("vectors-debiased.bin")
    command = [peer_python("wefe", "wefe"), HERE / "peers/wefe_debias.py", file, job, answer, out]
    times, whole = [], []
    for _ in range(2):
        whole.append(process_time(command, out))
        times.append(float(np.load(answer)["seconds"]))
    mine = Vectors.like(vectors, vectors.matrix.copy())
    ours, same = best_time(lambda: eh.debias(mine, "union", categories=["gender"], in_place=True))
    np.testing.assert_allclose(same.matrix[-1000:], np.load(answer)["rows"], atol=1e-4)
    what = "Hard-debias 400,000 words for gender, in place; WEFE"
    speedup("S5", what, ours=ours, peer=min(times), goal=50)
    for method in ("josec", "ridge"):
        ours, _ = best_time(lambda method=method: eh.debias(vectors, method), 9)
        what = f"`{method}`, three categories, into new vectors; the same WEFE run"
        speedup("S5", what, ours=ours, peer=min(times), goal=50)
    command = [EVENHAND, "vectors", "debias", file, "--out", out]
    ours = min(process_time(command, out) for _ in range(3))
    what = "`evenhand vectors debias`, file to file with its report; a gensim and WEFE script"
    speedup("S5", what, ours=ours, peer=min(whole), goal=2)


def process_time(command: list[str | Path], out: Path) -> float:
    seconds, _ = best_time(lambda: subprocess.run(command, check=True, capture_output=True), 1)
    out.unlink()
    return seconds


def mac(vectors: Vectors) -> None:
    targets, attributes = vectors.matrix[:10_000], vectors.matrix[10_000:20_000]

    def centre(rows: np.ndarray) -> np.ndarray:
        return (1 / np.sqrt(np.vecdot(rows, rows))) @ rows / len(rows)

    ours, mine = best_time(lambda: eh.metrics.mac(targets, [attributes]), 200)
    for name, work in {
        "factorised numpy": lambda: 1 - (unit(targets) @ unit(attributes).mean(axis=0)).mean(),
        "numpy with no unit copies": lambda: 1 - centre(targets) @ centre(attributes),
    }.items():
        peer, theirs = best_time(work, 50)
        np.testing.assert_allclose(mine, theirs, atol=1e-5)
        speedup("S6", f"MAC, 10,000 × 10,000 × 300; {name}", ours=ours, peer=peer, goal=3)


def files(vectors: Vectors, binary: Path) -> None:
    part = Vectors(vectors.words[:100_000], vectors.matrix[:100_000])
    theirs, mine = scratch("gensim.txt"), scratch("evenhand.txt")

    def save() -> float:
        mine.unlink(missing_ok=True)
        return best_time(lambda: part.save(mine), 1)[0]

    theirs.unlink(missing_ok=True)
    peer, _ = best_time(lambda: part.to_gensim().save_word2vec_format(str(theirs)), 1)
    ours = min(save() for _ in range(5))
    np.testing.assert_array_equal(eh.read_vectors(mine).matrix, part.matrix)
    speedup("S7", "Write 100,000 × 300 as text; gensim", ours=ours, peer=peer, goal=20)
    for what, file, goal in (
        ("100,000 × 300 as text", theirs, 50),
        ("400,000 as binary", binary, 5),
    ):
        ours, read = best_time(lambda file=file: eh.read_vectors(file), 7)
        peer, keyed = best_time(
            lambda file=file: KeyedVectors.load_word2vec_format(file, binary=file == binary), 2
        )
        assert read.words == keyed.index_to_key
        assert np.array_equal(read.matrix, keyed.vectors)
        speedup("S7", f"Read {what}; gensim", ours=ours, peer=peer, goal=goal)
    theirs.unlink()
    mine.unlink()


def weat(vectors: Vectors) -> None:
    test = read_word_lists().weat["race_names_pleasant"]
    x, y, a, b = (
        np.array([vectors[w] for w in words]) for words in (test.x, test.y, test.a, test.b)
    )

    def plain() -> float:
        scores = unit(np.vstack([x, y])) @ (unit(a).mean(axis=0) - unit(b).mean(axis=0))
        draws = RNG.random((10_000, len(scores)), np.float32).argpartition(len(x), axis=1)
        return np.mean(scores[draws[:, : len(x)]].sum(axis=1) >= scores[: len(x)].sum())

    ours, mine = best_time(lambda: eh.metrics.weat(x, y, a, b), 100)
    peer, theirs = best_time(plain, 50)
    np.testing.assert_allclose(mine.p_value, theirs, atol=0.005)
    speedup("S8", "WEAT, 64 names, 10,000 permutations; numpy", ours=ours, peer=peer, goal=1)


if __name__ == "__main__":
    large, binary = vocabulary(400_000), scratch("vectors-400k.bin")
    large.save(binary)
    projection(large)
    debiasing(large, binary)
    mac(large)
    files(large, binary)
    weat(large)
    binary.unlink()
