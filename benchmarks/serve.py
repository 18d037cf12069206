"""`evenhand serve` under load on loopback, beside the same server around a TF-IDF pipeline.

Needs the `serve` extra and the load generator wrk, which shares the cores with the server.
"""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import joblib
import psutil
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evenhand as eh
from harness import EVENHAND, HERE, data, result, scratch

REQUESTS, CONNECTIONS, SECONDS = 100_000, 64, 10

# Sends each line of a file in turn, and prints requests, seconds, errors and the 99th percentile.
SCRIPT = """
local all, at = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    all[#all + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, line)
  end
end
function request() at = at % #all + 1; return all[at] end
function done(run, latency)
  local e = run.errors
  print(run.requests, run.duration / 1e6, e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(99) / 1e3)
end
"""


@contextmanager
def serving(*command):
    env = {name: value for name, value in os.environ.items() if name != "EVENHAND_API_KEY"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            line = process.stderr.readline()
            if "http://127.0.0.1:" not in line:
                sys.exit(line + process.stderr.read())
            yield process, f"{line.split()[-1]}/v1/moderate"
        finally:
            process.send_signal(signal.SIGTERM)
            sys.stderr.write(process.stderr.read())


def load(url, seconds):
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "--timeout", "30"]
    command = ["wrk", *options, "-s", scratch("serve.lua"), url, "--", scratch("serve.jsonl")]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [float(field) for field in output.splitlines()[-1].split()]


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children()]


def megabytes(process):
    return sum(member.memory_info().rss for member in family(process)) / 1e6


def settle(process):
    """Wait until every worker has started, which is when none uses the processor."""
    before = None
    while before != (before := round(sum(p.cpu_times().user for p in family(process)), 1)):
        time.sleep(0.5)


def measure(command, texts, scores, least):
    """Requests, requests a second, errors, the 99th percentile, and memory before and after."""
    with serving(*command) as (process, url), httpx.Client(trust_env=False, timeout=60) as client:
        for text, score in zip(texts, scores, strict=True):
            assert abs(client.post(url, json={"text": text}).json()["score"] - score) < 1e-9
        settle(process)
        load(url, 2)
        before, runs = megabytes(process), [load(url, SECONDS)]
        while sum(run[0] for run in runs) < least:
            runs.append(load(url, SECONDS))
        requests, seconds, errors, slowest = zip(*runs, strict=True)
        rate = sum(requests) / sum(seconds)
        return sum(requests), rate, sum(errors), max(slowest), before, megabytes(process)


def main():
    if not shutil.which("wrk"):
        sys.exit("This benchmark needs the load generator wrk. On Debian: apt-get install wrk")
    with data("edos/edos_labelled_aggregated.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    texts = [row["text"] for row in rows if row["split"] == "train"]
    labels = [row["label_sexist"] == "sexist" for row in rows if row["split"] == "train"]
    posts = [row["text"] for row in rows if row["split"] == "test"]
    scratch("serve.lua").write_text(SCRIPT)
    scratch("serve.jsonl").write_text("".join(json.dumps({"text": p}) + "\n" for p in posts))

    moderator = eh.train(eh.Dataset(texts=texts, labels=labels))
    moderator.save(model := scratch("serve.evenhand"))
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels)
    joblib.dump(pipeline, saved := scratch("serve.joblib"))

    sample = posts[:200]
    for workers in ("1", "2"):
        ours = [EVENHAND, "serve", model, "--port", "0", "--workers", workers]
        requests, rate, errors, slowest, before, after = measure(
            ours, sample, moderator.score(sample), REQUESTS
        )
        peer = [sys.executable, HERE / "peers" / "serve_tfidf.py", saved, workers]
        _, peer_rate, peer_errors, peer_slowest, *_ = measure(
            peer, sample, pipeline.predict_proba(sample)[:, 1], 0
        )
        assert not peer_errors
        what = f"`serve --workers {workers}`, {CONNECTIONS} connections"
        result(
            "Server",
            f"{what}: requests a second with reasons, against the TF-IDF pipeline without",
            f"{rate:,.0f} against {peer_rate:,.0f}: {rate / peer_rate:.1f}×; "
            f"99% within {slowest:.0f} ms against {peer_slowest:.0f} ms",
            "2×",
            rate >= 2 * peer_rate,
        )
        result(
            "Server",
            f"{what}: errors and memory over {requests:,.0f} requests",
            f"{errors:.0f} errors; {before:.0f} MB, then {after:.0f} MB",
            "none; within 5%",
            not errors and after < 1.05 * before,
        )


if __name__ == "__main__":
    main()
