"""WEFE's share of the vector benchmarks.

Arguments: a vector file, a job, where to answer, and where to write the debiased vectors.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from wefe.debias.multiclass_hard_debias import MulticlassHardDebias
from wefe.word_embedding_model import WordEmbeddingModel

job = json.loads(Path(sys.argv[2]).read_text())
keyed = KeyedVectors.load_word2vec_format(sys.argv[1], binary=True)
model = WordEmbeddingModel(keyed)
model.normalize()

# In place, which is WEFE at its fastest.
start = time.perf_counter()
method = MulticlassHardDebias(pca_args={"n_components": job["k"]})
method.fit(model, definitional_sets=job["sets"], equalize_sets=job["sets"])
result = method.transform(model, ignore=job["keep"], copy=False)
seconds = time.perf_counter() - start

result.wv.save_word2vec_format(sys.argv[4], binary=True)
np.savez(sys.argv[3], seconds=seconds, rows=result.wv.vectors[-1000:])
