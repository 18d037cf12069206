"""The texts that the checks use."""

import random

from evenhand.data.dataset import Dataset

PLAIN = (
    "she said the meeting was moved to friday",
    "you are a worthless idiot",
    "my muslim neighbours lent us a ladder",
    "what a lovely morning",
)

AWKWARD = (
    *PLAIN,
    "",
    " \t\n",
    "?!",
    "None",
    "😂😂",
    "Привет, 世界 مرحبا",
    "ｆｕｌｌ wi\u200bdth \x00 \ufffd",
    "the weather is mild today " * 400,
)

_INSULTS = "vile stupid worthless disgusting filthy useless rotten pathetic nasty evil dumb gross"
_PRAISE = "kind busy welcome funny clever helpful polite cheerful brave patient honest gentle"


def posts(seed: int = 0) -> Dataset:
    """Easy rows with noisy labels, in which one identity and one tag lean to the positive class."""
    draw = random.Random(seed)
    fillers = ["today", "honestly", "again", "here", "really", "maybe", "still", "well", "online"]
    texts, labels, tags = [], [], []
    for _ in range(400):
        abusive = draw.random() < 0.4
        lean = 6 if abusive else 1
        who = draw.choices(["muslims", "women", "men", "christians", "people"], [lean, 2, 2, 2, 2])
        words = [*who, "are", draw.choice((_INSULTS if abusive else _PRAISE).split())]
        texts.append(" ".join(words + draw.sample(fillers, draw.randint(1, 8))))
        labels.append(abusive != (draw.random() < 0.05))
        tags.append({draw.choices(["tie", "dog", "person"], [lean, 3, 3])[0]: 0.9})
    return Dataset(texts, labels, tags=tags)
