"""Evenhand as a guest in a process: signals, full disks and imports."""

import resource
import signal
import subprocess
import sys

import pytest


def python(code, *args, **options):
    command = [sys.executable, "-c", code, *map(str, args)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def test_ctrl_c_ends_a_rust_call_that_would_take_hours():
    child = python(
        "import numpy as np; from evenhand._core import stats\n"
        "n = 1_000_000; sets = np.arange(n + 1), np.zeros(n, np.uint32), 1\n"
        "print(flush=True); stats.shuffled_counts(sets, np.ones(n, bool), 5, 10**7, 0)"
    )
    try:
        child.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(0.3)
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate(timeout=30)[1]
    finally:
        child.kill()


MAIN = "import sys; from evenhand.cli import main; main(sys.argv[1:])"


@pytest.mark.parametrize(
    "command",
    [
        "audit examples/posts.csv --scores score --html",
        "audit examples/posts.csv --json",
        "train examples/posts.csv --mitigate none --out",
        "mitigate examples/posts.csv --scores score --out",
    ],
)
def test_a_write_that_runs_out_of_room_leaves_the_earlier_file(tmp_path, command):
    (out := tmp_path / "out").write_text("earlier")
    child = python(
        MAIN,
        *command.split(),
        out,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, 2_000)),
    )
    assert "Error:" in child.communicate()[1]
    assert child.returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_command_stopped_while_it_writes_leaves_the_earlier_file(tmp_path, number, code):
    (out := tmp_path / "out").write_text("earlier")
    stop = (
        f"import pathlib, signal; pathlib.Path.replace = lambda *_: signal.raise_signal({number})"
    )
    child = python(f"{stop}\n{MAIN}", "audit", "examples/posts.csv", "--json", out)
    child.communicate()
    assert child.returncode == code
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "pyarrow", "jinja2"}),
        ("audit examples/posts.csv --scores score", {"pandas", "sklearn", "PIL", "torch"}),
    ],
)
def test_a_command_imports_only_what_it_needs(command, unwanted):
    at_exit = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    imported = set(python(at_exit + MAIN, *command.split()).communicate()[1].split())
    assert "evenhand.cli" in imported
    assert not imported & unwanted


def test_a_report_prints_on_an_ascii_terminal(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    child = python(MAIN, "audit", "examples/posts.csv")
    assert "labelled abusive" in child.communicate()[0]
    assert child.returncode == 0
