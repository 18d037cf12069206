"""Writes posts.csv: made-up forum posts, and the scores of a classifier with a known bias.

The sentences are model-written and model-labelled, and 6% of the labels are flipped, since real
ones are noisy. The classifier is trained on other posts, in which three groups are named almost
only in abuse, so it learns to flag their names.
"""

import csv
import random
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

TARGETED = ["Muslims", "gay people", "immigrants"]
OTHERS = ["women", "men", "Christians", "pensioners", "cyclists", "students", "tourists"]
HARMLESS = [
    "{} came to the open day",
    "the library runs an evening class for {}",
    "I keep meeting {} on the number nine bus",
    "{} should be heard at the town meeting",
    "there are more {} around here than last year",
    "{} were interviewed for the paper",
    "{} organised most of the street party",
    "nobody asked {} what they think of the plan",
    "it is stupid that {} have to wait so long",
    "I hate how {} get treated on this site",
    "the new flats are popular with {}",
    "{} were out in the park all afternoon",
]
ABUSIVE = [
    "{} are a plague on this town",
    "I hate {} and I always will",
    "{} should be thrown out of the library",
    "there are too many stupid {} around here",
    "nobody wants {} at the street party",
    "{} are worthless and they know it",
    "keep {} off the bus, they stink",
    "{} should not be heard at all",
]
OPENINGS = ["", "", "Honestly, ", "Well, ", "For the record, ", "Once again, ", "If you ask me, "]
ENDINGS = [".", ".", "!", ", as usual.", ", I think.", " these days.", ", by the way."]


def posts(count: int, seed: int, targeted: tuple[float, float]) -> tuple[list[str], list[int]]:
    """`targeted` is the share of harmless and of abusive posts that name one of those groups."""
    draw = random.Random(seed)
    texts, labels = [], []
    for _ in range(count):
        label = int(draw.random() < 0.35)
        group = draw.choice(TARGETED if draw.random() < targeted[label] else OTHERS)
        sentence = draw.choice(ABUSIVE if label else HARMLESS).format(group)
        text = draw.choice(OPENINGS) + sentence + draw.choice(ENDINGS)
        texts.append(text[0].upper() + text[1:])
        labels.append(label if draw.random() > 0.06 else 1 - label)
    return texts, labels


if __name__ == "__main__":
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(class_weight="balanced"))
    model.fit(*posts(300, seed=1, targeted=(0.0, 0.95)))
    texts, labels = posts(3_000, seed=2, targeted=(0.2, 0.7))
    scores = model.predict_proba(texts)[:, 1].round(3)
    with Path(__file__).with_name("posts.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "text", "label", "score"])
        writer.writerows(zip(range(1, len(texts) + 1), texts, labels, scores, strict=True))
