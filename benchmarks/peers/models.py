"""The peers of the `fast` recipe. Each part prints its best time, and its scores, as JSON."""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np


def best_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def main(posts):
    import profanity_check
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    test, batch = posts["test"], posts["batch"]
    # Single words are the quickest features that scikit-learn has.
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10))
    pipeline.fit(posts["train"], posts["labels"])

    def leave_one_out():
        words = [re.findall(r"\w+", text.lower()) for text in test]
        pairs = [(row, term) for row, held in enumerate(words) for term in set(held)]
        variants = [" ".join(w for w in words[row] if w != term) for row, term in pairs]
        rows, terms = zip(*pairs, strict=True)
        whole, without = (pipeline.predict_proba(texts)[:, 1] for texts in (test, variants))
        places = np.unique(terms, return_inverse=True)[1]
        return np.bincount(places, whole[list(rows)] - without) / np.bincount(places)

    each = best_time(lambda: [pipeline.predict_proba([text]) for text in test[:500]], 5)[0] / 500
    return {
        "one": each,
        "batch": best_time(lambda: profanity_check.predict_prob(batch), 3)[0],
        "small_batch": best_time(lambda: profanity_check.predict_prob(batch[:100]), 30)[0],
        "leave_one_out": best_time(leave_one_out, 3)[0],
        "scores": pipeline.predict_proba(test)[:, 1].tolist(),
    }


def table(path):
    """What a user would write for a file: read it, score it, print JSON Lines."""
    import pandas as pd
    import profanity_check

    scores = profanity_check.predict_prob(pd.read_csv(path, engine="pyarrow").text.fillna(""))
    frame = pd.DataFrame({"score": scores, "flagged": scores >= 0.5})
    frame.reset_index().to_json(sys.stdout, orient="records", lines=True)


if sys.argv[1] == "table":
    table(sys.argv[2])
else:
    print(json.dumps(main(json.loads(Path(sys.argv[1]).read_text()))))
