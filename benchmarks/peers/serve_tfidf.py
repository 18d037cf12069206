"""Evenhand's server around a scikit-learn TF-IDF pipeline: serve_tfidf.py PIPELINE WORKERS."""

import sys

import joblib
import sklearn
from threadpoolctl import threadpool_limits

from evenhand.models.decision import Decision
from evenhand.serve import run


class Tfidf:
    """What the server asks of a model for one text. It gives no reasons."""

    model_id, threshold = "tfidf", 0.5
    instant = True  # It holds the GIL, so a thread would only slow it.

    def __init__(self, path):
        self.path, self.pipeline = path, joblib.load(path)
        sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
        threadpool_limits(1)

    def __reduce__(self):
        return Tfidf, (self.path,)

    def moderate(self, text, reasons):
        score = float(self.pipeline.predict_proba([text])[0, 1])
        return Decision(self.model_id, self.threshold, text, score)


if __name__ == "__main__":
    run(
        Tfidf(sys.argv[1]),
        port=0,
        workers=int(sys.argv[2]),
        listening=lambda url: print(url, file=sys.stderr),
    )
