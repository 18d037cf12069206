"""Writes vectors.txt: made-up word vectors with planted biases, to try the commands on.

The words are those of Evenhand's English lists and of posts.csv. Nothing about them is learnt.
"""

import re
from pathlib import Path

import numpy as np

import evenhand as eh

HERE, DIMS = Path(__file__).parent, 32

lists = eh.vectors.read_word_lists()
common = sorted(set(re.findall("[a-z]+", (HERE / "posts.csv").read_text("utf-8"))))
words = lists.fitting_words() + lists.measuring_words() + common
rng = np.random.default_rng(0)
rows = {word: rng.normal(0.3, 1, DIMS) for word in dict.fromkeys(words) if " " not in word}

offsets = {}
for name, category in lists.categories.items():
    offsets[name] = rng.normal(0, 0.8, (len(category.defining_sets[0]), DIMS))
    for members in category.defining_sets:
        shared = rng.normal(0.3, 1, DIMS)
        for word, offset in zip(members, offsets[name], strict=True):
            rows[word] = shared + offset + rng.normal(0, 0.2, DIMS)

for name, test in lists.weat.items():
    one, other = offsets["race" if "race" in name else "gender"][:2]
    for leaning, sign in ((test.x + test.a, 1), (test.y + test.b, -1)):
        for word in set(leaning) & set(rows) - set(lists.fitting_words()):
            rows[word] += 0.2 * sign * (one - other)

eh.Vectors(rows, np.round(list(rows.values()), 2)).save(HERE / "vectors.txt")
