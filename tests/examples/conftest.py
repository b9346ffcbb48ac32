import runpy
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def script(examples, monkeypatch, capsys, tmp_path):
    """Runs an example as ``python examples/NAME`` does, from elsewhere, and gives its output."""

    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(examples / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="session")
def percentage():
    """Reads the figure that an output gives as ``label: 12.3%``."""

    def read(output, label):
        (line,) = [each for each in output.splitlines() if each.startswith(f"{label}: ")]
        return float(line.removeprefix(f"{label}: ").removesuffix("%"))

    return read
