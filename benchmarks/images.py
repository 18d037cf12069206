"""Q5 and Q6: the accuracy and speed of OCR on memes and of object tags on photos.

Settings were chosen on the first, third, fifth... line of each list. Tune on those alone.
Name `tesseract`, `rapidocr` or `detr` to run only that part.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter

from joblib import cpu_count

from evenhand.images import ImageReader
from harness import EVENHAND, HERE, best_time, data, peer_python, result, speedup

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
HELD_OUT = slice(1, None, 2)


def listed(name, column):
    rows = [json.loads(line) for line in data(name).read_text(encoding="utf-8").splitlines()]
    return [str(data(name).parent / row["image"]) for row in rows], [row[column] for row in rows]


def f1(found, true):
    """Pooled over images, each a bag of items."""
    pairs = [(Counter(a), Counter(b)) for a, b in zip(found, true, strict=True)]
    return 2 * sum((a & b).total() for a, b in pairs) / sum((a + b).total() for a, b in pairs)


def word_f1(found, true):
    return f1(*([re.findall(r"\w+", text.lower()) for text in texts] for texts in (found, true)))


def tag_f1(found, true):
    return f1([[tag for tag in tags if tags[tag] >= 0.5] for tags in found], true)


def ours(paths, repeats, *, ocr=None, tagger=None):
    reader = ImageReader(ocr=ocr, tagger=tagger)
    reader.read(paths[0])
    seconds, readings = best_time(lambda: reader.read_many(paths), repeats)
    return seconds / len(paths), [reading.text if ocr else reading.tags for reading in readings]


def peer(name, packages, paths):
    script = HERE / "peers" / "images.py"
    command = [peer_python(name, *packages), "-P", script, name, str(cpu_count())]
    output = subprocess.check_output(command, input=json.dumps(paths), text=True)
    seconds, results = json.loads(output)
    return seconds / len(paths), results


def ocr(engine, peer_name, packages, *, goal, repeats):
    paths, true = (column[HELD_OUT] for column in listed("memes/memes.jsonl", "text"))
    seconds, texts = ours(paths, repeats, ocr=engine)
    peer_seconds, peer_texts = peer(peer_name, packages, paths)
    score, peer_score = word_f1(texts, true), word_f1(peer_texts, true)
    figure = (
        f"{score:.3f} at {seconds * 1e3:.0f} ms; "
        f"{peer_name}'s defaults: {peer_score:.3f} at {peer_seconds * 1e3:.0f} ms"
    )
    result("Q5", f"Word F1 of `{engine}`, {len(paths)} memes", figure, f"{goal}", score >= goal)
    return {"ours": seconds, "peer": peer_seconds}


def tesseract():
    ocr("tesseract", "pytesseract", ["pytesseract"], goal=0.88, repeats=1)


def rapidocr():
    times = ocr("rapidocr", "rapidocr", ["rapidocr~=3.10.0", "onnxruntime"], goal=0.93, repeats=1)
    speedup("Q5", "`rapidocr` against its defaults, for each meme", **times, goal=4)


def detr():
    paths, true = listed("coco/tags.jsonl", "tags")
    seconds, tags = ours(paths, 1, tagger="detr")
    peer_seconds, peer_tags = peer("detr", ["torch", "transformers", "timm", "pillow"], paths)
    for part, name in [(HELD_OUT, "held-out"), (slice(None), "tuning and held-out")]:
        score, peer_score = (tag_f1(each[part], true[part]) for each in (tags, peer_tags))
        what = f"Tag F1 of `detr`, {len(true[part])} {name} photos"
        figure = f"{score:.3f} against {peer_score:.3f} in torch"
        result("Q6", what, figure, "within 0.02", score >= peer_score - 0.02)
    speedup("Q6", "`detr` against torch, for each photo", ours=seconds, peer=peer_seconds, goal=8)


def command():
    paths, _ = listed("memes/memes.jsonl", "text")
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*arguments):
            line = [EVENHAND, "image", "--ocr", "rapidocr", "--tagger", "detr", *arguments]
            environment = {**os.environ, "EVENHAND_IMAGE_CACHE": folder}
            return best_time(lambda: subprocess.check_output(line, env=environment), 1)[0]

        one, first, again = seconds(paths[0]), *(seconds("--cache", *paths) for _ in range(2))
    what = f"`evenhand image`: one meme; {len(paths)} memes; the same from the cache"
    result("Q5, Q6", what, f"{one:.1f} s; {first:.1f} s; {again:.1f} s", "cached in 5 s", again < 5)


if __name__ == "__main__":
    for part in (tesseract, rapidocr, detr, command):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
