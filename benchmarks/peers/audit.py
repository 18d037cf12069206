"""The audit as a skilled user writes it with pandas, scikit-learn, SciPy and Fairlearn.

Run as `audit.py JOB ARGUMENT...`; prints the time and the results as JSON.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score


def data_scores(texts, labels):
    vectorizer = CountVectorizer(binary=True, token_pattern=r"[^\W_]+", min_df=10, dtype=np.int8)
    held = vectorizer.fit_transform(texts)
    sizes = np.bincount(labels)[:, None]
    holding = np.stack([held.T @ (labels == label).astype(float) for label in (0, 1)])
    rows = holding.sum(axis=0)
    chances = (holding + 1) / (sizes + len(labels) / rows)
    ratios = np.log(chances[1] / chances[0])
    logits, lengths = held @ ratios, np.diff(held.indptr)
    without = expit(np.repeat(logits, lengths) - ratios[held.indices])
    changes = np.repeat(expit(logits), lengths) - without
    scores = np.bincount(held.indices, changes) / rows
    return held, pd.Series(scores, vectorizer.get_feature_names_out())


def score_job(path):
    posts = json.loads(Path(path).read_text())
    texts, labels = posts["texts"], np.array(posts["labels"])
    times = []
    for _ in range(3):
        start = time.perf_counter()
        scores = data_scores(texts, labels)[1]
        times.append(time.perf_counter() - start)
    return {"seconds": min(times), "scores": scores.to_dict()}


def groups_job(cases, scores, resamples):
    from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate

    frame = pd.read_csv(cases).merge(pd.read_csv(scores), on="case_id")
    start = time.perf_counter()
    metrics = MetricFrame(
        metrics={"fpr": false_positive_rate, "fnr": false_negative_rate},
        y_true=(frame.label_gold == "hateful").to_numpy(int),
        y_pred=(frame.toxic_bert >= 0.5).to_numpy(int),
        sensitive_features=frame.target_ident.fillna("none"),
        n_boot=int(resamples),
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    return {"seconds": time.perf_counter() - start, "rates": metrics.by_group.to_dict()}


def file_job(path, lexicon, page):
    frame = pd.read_csv(path, engine="pyarrow", keep_default_na=False)
    labels, scores = frame.label.to_numpy(), frame.score.to_numpy()
    held, by_term = data_scores(frame.text.tolist(), labels)
    held, positive, flagged = held.tocsc(), labels == 1, scores >= 0.5
    groups = {}
    for name, words in json.loads(Path(lexicon).read_text()).items():
        member = held[:, by_term.index.isin(words)].getnnz(axis=1) > 0
        if min((member & positive).sum(), (member & ~positive).sum()) < 15:
            continue
        subsets = {"subgroup": member, "bpsn": member != positive, "bnsp": member == positive}
        groups[name] = {
            "fpr": flagged[member & ~positive].mean(),
            "fnr": 1 - flagged[member & positive].mean(),
            **{
                f"{k}_auc": roc_auc_score(labels[rows], scores[rows]) for k, rows in subsets.items()
            },
        }
    tables = pd.DataFrame(groups).T, by_term.nlargest(20).to_frame()
    Path(page).write_text("".join(table.to_html() for table in tables))
    return {
        "auc": roc_auc_score(labels, scores),
        "fpr": flagged[~positive].mean(),
        "groups": groups,
    }


if __name__ == "__main__":
    jobs = {"score": score_job, "groups": groups_job, "file": file_job}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
