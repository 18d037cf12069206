"""Runs a peer on the image paths given on standard input, and prints its time and results.

Each peer keeps its default settings. It is timed twice, as it comes and with one image on each
core, and the faster time counts. Loading the model is left out.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from PIL import Image


def pytesseract(threads):
    import os

    import pytesseract

    if threads:
        os.environ["OMP_THREAD_LIMIT"] = str(threads)
    return pytesseract.image_to_string


def rapidocr(threads):
    from pathlib import Path

    import rapidocr

    # The default models, named so that nothing is downloaded.
    models = Path(rapidocr.__file__).parent / "models"
    engine = rapidocr.RapidOCR(
        params={
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Cls.model_path": str(models / "ch_ppocr_mobile_v2.0_cls_mobile.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Global.log_level": "error",
            "EngineConfig.onnxruntime.intra_op_num_threads": threads or -1,
        }
    )
    return lambda path: "\n".join(engine(path).txts or ())


def detr(threads):
    import torch
    from transformers import pipeline

    if threads:
        torch.set_num_threads(threads)
    detect = pipeline("object-detection", "facebook/detr-resnet-50", device="cpu")

    def tags(path):
        boxes = sorted(detect(Image.open(path), threshold=0.5), key=lambda box: box["score"])
        return {box["label"]: box["score"] for box in boxes}

    return tags


if __name__ == "__main__":
    build = {"pytesseract": pytesseract, "rapidocr": rapidocr, "detr": detr}[sys.argv[1]]
    paths, times, results = json.load(sys.stdin), [], []
    for threads, workers in [(None, 1), (1, int(sys.argv[2]))]:
        work = build(threads)
        work(paths[0])
        with ThreadPoolExecutor(workers) as pool:
            start = time.perf_counter()
            results.append(list(pool.map(work, paths)))
            times.append(time.perf_counter() - start)
    print(f"{sys.argv[1]}: {times[0]:.1f} s as it comes, {times[1]:.1f} s pooled", file=sys.stderr)
    print(json.dumps([min(times), results[0]]))
