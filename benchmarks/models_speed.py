"""The `fast` recipe in use, against scikit-learn and alt-profanity-check.

The peers are other models, so their scores cannot equal ours. Ours must be at least as accurate,
and equal to our own brute force.
"""

import json
import subprocess
import sys

import numpy as np
from sklearn.metrics import roc_auc_score

import evenhand as eh
from evenhand._core.text import tokenize, without_terms
from evenhand.data.dataset import TEST
from harness import EVENHAND, HERE, best_time, data, peer_python, scratch, speedup
from posts import posts_file

edos = eh.read_dataset(
    data("edos/edos_labelled_aggregated.csv"),
    label="label_sexist",
    positive="sexist",
    split="split",
)
train, test = edos.take(edos.split != TEST), edos.take(edos.split == TEST)
texts, batch = list(test.texts), list(eh.read_dataset(posts_file(100_000)).texts)
model = eh.train(edos)
model.save(saved := scratch("edos.evenhand"))

python = peer_python("models", "alt-profanity-check", "pandas", "pyarrow")
peer = [python, HERE / "peers" / "models.py"]
posts = {"train": list(train.texts), "labels": train.labels.tolist(), "test": texts, "batch": batch}
(given := scratch("models.json")).write_text(json.dumps(posts))
theirs = json.loads(subprocess.check_output([*peer, given]))
assert roc_auc_score(test.labels, model.score(texts)) > roc_auc_score(test.labels, theirs["scores"])


def run(*command: object) -> float:
    args = [*map(str, command)]
    return best_time(lambda: subprocess.run(args, check=True, stdout=subprocess.DEVNULL), 5)[0]


seconds = best_time(lambda: [model.moderate(text).reasons for text in texts[:500]], 30)[0] / 500
what = "`moderate` one post, with reasons; a TF-IDF pipeline, without"
speedup("S9", what, ours=seconds, peer=theirs["one"], goal=30)

for rows, key in ((batch, "batch"), (batch[:100], "small_batch")):
    seconds = best_time(lambda rows=rows: model.score(rows), 15)[0]
    what = f"`score` {len(rows):,} posts; alt-profanity-check"
    speedup("S10", what, ours=seconds, peer=theirs[key], goal=4)
for reasons, goal in ((0, 4), (5, 2)):
    ours = run(EVENHAND, "moderate", saved, "--data", posts_file(100_000), "--reasons", reasons)
    what = f"`evenhand moderate --data`, 100,000 posts, {reasons} reasons; alt-profanity-check"
    speedup("S10", what, ours=ours, peer=run(*peer, "table", posts_file(100_000)), goal=goal)

seconds, scores = best_time(lambda: eh.bias_scores(test, model, min_rows=1).to_dict(), 9)
for term in list(scores)[::200]:
    holders = [text for text in texts if term in tokenize(text)]
    changes = model.score(holders) - model.score(without_terms(holders, [[term]] * len(holders)))
    assert np.isclose(changes.mean(), scores[term], rtol=0, atol=1e-12)
what = "Exact model score of every term, 4,000 posts; re-predicting in scikit-learn"
speedup("S11", what, ours=seconds, peer=theirs["leave_one_out"], goal=50)

script = f"import evenhand as eh; eh.Moderator.load({str(saved)!r}).moderate('a post').reasons"
starts = {
    "`evenhand --help`": (EVENHAND, "--help"),
    "Import, load and moderate one post": (sys.executable, "-c", script),
    "`evenhand moderate MODEL TEXT`": (EVENHAND, "moderate", saved, "a post"),
}
importing = run(python, "-c", "import sklearn.linear_model")
for what, command in starts.items():
    what = f"{what}; importing `sklearn.linear_model`"
    speedup("S12", what, ours=run(*command), peer=importing, goal=2)
