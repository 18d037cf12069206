"""The audit against scikit-learn and Fairlearn. Name `score`, `groups`, `file` or `scale` to run
that part alone."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from typing import Any

import numpy as np

import evenhand as eh
from harness import (
    EVENHAND,
    HERE,
    best_time,
    data,
    measured_run,
    peer_python,
    result,
    scratch,
    speedup,
)
from posts import posts_file


def peer_command(*args: object) -> list[str]:
    python = peer_python("audit", "fairlearn", "pandas", "pyarrow", "scikit-learn")
    return [str(arg) for arg in (python, HERE / "peers" / "audit.py", *args)]


def peer(*args: object) -> Any:
    return json.loads(subprocess.run(peer_command(*args), check=True, capture_output=True).stdout)


def score() -> None:
    posts = eh.read_dataset(posts_file(200_000))
    # Emoji and entities are terms to one tokeniser and not the other, so results could not match.
    texts = [re.sub(r"[^\x00-\x7f]|&", " ", text) for text in posts.texts]
    labels = posts.both_classes().tolist()
    scratch("posts.json").write_text(json.dumps({"texts": texts, "labels": labels}))
    theirs = peer("score", scratch("posts.json"))
    seconds, ours = best_time(lambda: eh.bias_scores(eh.Dataset(texts, labels)).to_dict(), 9)
    assert ours.keys() == theirs["scores"].keys()
    assert max(abs(ours[term] - value) for term, value in theirs["scores"].items()) < 1e-9
    what = "Data score from a list of 200,000 posts; CountVectorizer and SciPy"
    speedup("S1", what, ours=seconds, peer=theirs["seconds"], goal=20)


def groups() -> None:
    files = data("hatecheck/test_suite_cases.csv"), data("hatecheck/model_scores.csv")
    theirs = peer("groups", *files, 1_000)
    cases = eh.read_dataset(
        files[0],
        text="target_ident",
        positive="hateful",
        join=files[1],
        id="case_id",
        scores="toxic_bert",
    )
    arrays = {"y_true": cases.labels, "y_score": cases.scores, "groups": list(cases.texts)}
    seconds, ours = best_time(lambda: eh.metrics.group_metrics(**arrays, n_boot=1_000), 9)
    for group in ours.groups:
        for rate, values in theirs["rates"].items():
            assert np.isclose(group[rate], values[group["name"]])
    what = "Group rates and AUCs, 1,000 resamples; Fairlearn's two rates"
    speedup("S2", what, ours=seconds, peer=theirs["seconds"], goal=500)


def audit_of(rows: int, *more: object) -> tuple[float, float, str]:
    page = scratch("report.html")
    return measured_run(
        EVENHAND, "audit", posts_file(rows), "--scores", "score", "--html", page, *more
    )


def file() -> None:
    words = defaultdict(list)
    for entry in eh.read_lexicon().entries:
        words[entry.group].append(entry.term.lower())
    del words[""]
    scratch("words.json").write_text(json.dumps(words))
    command = peer_command(
        "file", posts_file(1_000_000), scratch("words.json"), scratch("peer.html")
    )
    peer_seconds, peer_peak, printed = measured_run(*command)
    theirs, ours = json.loads(printed), json.loads(audit_of(1_000_000, "--json", "-")[2])
    assert all(np.isclose(ours["overall"][key], theirs[key]) for key in ("auc", "fpr"))
    small, large = (min(audit_of(rows) for _ in range(3)) for rows in (100_000, 1_000_000))
    what = "`evenhand audit`, 1 million rows to HTML; pandas and scikit-learn with no intervals"
    speedup("S3", what, ours=large[0], peer=peer_seconds, goal=5)
    memory = f"{large[1]:.2f} GB against {peer_peak:.2f} GB"
    result("S3", "Its peak memory", memory, "under 1 GB", large[1] < 1)
    growth = large[0] / small[0]
    result("S3", "Its time against 100,000 rows", f"{growth:.1f}×", "at most 12×", growth <= 12)


def scale() -> None:
    seconds, peak, _ = audit_of(10_000_000)
    size = posts_file(10_000_000).stat().st_size / 1e9
    what = f"`evenhand audit`, 10 million rows ({size:.1f} GB of CSV)"
    result("Scale", what, f"{peak:.2f} GB in {seconds:.0f} s", "under 2 GB", peak < 2)


if __name__ == "__main__":
    for part in (score, groups, file, scale):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
