import json
import os
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import pytest

from evenhand.cli import main

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with the public data sets (data/) and the reference values (expected/)."""
    folder = os.environ.get("EVENHAND_TEST_DATA")
    if not folder:
        pytest.skip("set EVENHAND_TEST_DATA to the folder that holds data/ and expected/")
    return Path(folder).resolve()


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
