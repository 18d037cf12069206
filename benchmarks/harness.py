"""What the benchmarks share: timing, the peers' environments, and the result lines."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

HERE = Path(__file__).parent
WORK = HERE / ".work"
EVENHAND = Path(sys.executable).with_name("evenhand")

# Every timed process, ours or a peer's, starts from cached bytecode, as it does after pip install.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def data(name: str) -> Path:
    """A file of the public data sets."""
    if "EVENHAND_TEST_DATA" not in os.environ:
        sys.exit("Set EVENHAND_TEST_DATA to the folder that holds data/.")
    return Path(os.environ["EVENHAND_TEST_DATA"]).resolve() / "data" / name


def scratch(name: str) -> Path:
    """A path for generated inputs, which are kept between runs."""
    WORK.mkdir(exist_ok=True)
    return WORK / name


def best_time(work: Callable[[], T], repeats: int = 5) -> tuple[float, T]:
    """The shortest of several runs in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def peer_python(name: str, *packages: str) -> Path:
    """The interpreter of a peer's own environment, which is made on first use."""
    folder = scratch(f"env-{name}")
    python = folder / "bin" / "python"
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [*uv, "pip", "install", "--compile-bytecode", "--python", python, *packages], check=True
    )
    return python


def result(target: str, what: str, figure: str, goal: str, met: bool) -> None:
    """Print one row of the results table."""
    print(f"| {target} | {what} | {figure} | {goal} | {'met' if met else 'MISSED'} |", flush=True)


def speedup(target: str, what: str, *, ours: float, peer: float, goal: float) -> None:
    """Print a row that compares two times in seconds."""
    figure = f"{_duration(ours)} against {_duration(peer)}: {peer / ours:,.1f}×"
    result(target, what, figure, f"{goal:g}×", peer / ours >= goal)


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def measured_run(*command: object) -> tuple[float, float, str]:
    """A command's seconds, its peak resident memory in GB, and what it printed."""
    # The peak is taken in a small parent, since a child's starts at that of whoever forked it.
    parent = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    args = [sys.executable, "-c", parent, *map(str, command)]
    printed = subprocess.run(args, check=True, stdout=subprocess.PIPE, text=True).stdout
    output, seconds, peak = f". {printed}".rsplit(maxsplit=2)
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e9, output[2:]
