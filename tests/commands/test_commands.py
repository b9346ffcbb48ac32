import json
import subprocess
import sys

import pytest

import neurosym as ns

PLUGIN = """
from torch import nn

class Scale(nn.Module):
    def __init__(self, spec, *, factor: float = 1.0):
        super().__init__()
        self.factor = factor

    def forward(self, call, workspace):
        return workspace * self.factor

def register(registries):
    registries.kinds.add("scale", Scale)
"""


def test_help_and_the_symbolic_commands_start_without_torch(dataset, tmp_path):
    commands = [
        ["--help"],
        ["train", "--help"],
        *[[name, "--help"] for name in ("predict", "ask", "parse", "bench", "features")],
        ["check", str(dataset.questions)],
        ["solve", *map(str, dataset.flags), "--out", str(tmp_path / "out.json")],
    ]
    script = (
        "import sys; from neurosym.cli.main import main\n"
        f"assert not any(map(main, {commands!r}))\n"
        "assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_evaluate_gives_each_file_and_their_mean(cli, dataset, tiny_run, tmp_path):
    few = dataset.changed(tmp_path, questions=dataset.records("questions")[:7])
    command = ("evaluate", tiny_run, *dataset.flags, "--questions", few.questions)
    result = json.loads(cli(*command, "--json").out)
    whole, part = result["files"].values()
    assert result["accuracy"] == pytest.approx((whole["accuracy"] + part["accuracy"]) / 2)
    assert part["total"] == sum(each["total"] for each in part["by_type"].values()) == 7
    assert f"mean of 2 files: {result['accuracy']:.2%}" in cli(*command).out

    cli("predict", tiny_run, *dataset.flags, "--out", tmp_path / "out.json")
    pairs = zip(
        json.loads((tmp_path / "out.json").read_text()), dataset.records("questions"), strict=True
    )
    assert whole["correct"] == sum(ours["prediction"] == true["answer"] for ours, true in pairs)


def test_predict_can_use_the_symbolic_executor(cli, dataset, tiny_run, tmp_path):
    cli("predict", tiny_run, *dataset.flags, "--executor", "symbolic", "--out", tmp_path / "a.json")
    cli("solve", *dataset.flags, "--out", tmp_path / "b.json")
    predicted, solved = (json.loads((tmp_path / f"{name}.json").read_text()) for name in "ab")
    assert predicted == [each | {"confidence": 1} for each in solved]


def test_a_users_kind_and_library_work_in_every_command(cli, dataset, tiny_flags, tmp_path):
    plugin, library, run = tmp_path / "mine.py", tmp_path / "mine.toml", tmp_path / "run"
    plugin.write_text(PLUGIN)
    library.write_text('extends = "shared"\nmodules.unique.kind = "scale"')
    flags = ("--library", library, "--plugin", plugin, "--settings", "factor=2")
    cli("train", "clevr-objects", "--out", run, *tiny_flags, *flags)
    library.unlink()
    assert "no module kind named 'scale'" in cli("evaluate", run, *dataset.flags, expect=2).err
    assert "overall" in cli("evaluate", run, *dataset.flags, "--plugin", plugin).out
    assert ns.load(run, registries=ns.Registries([plugin])).network.module("unique").factor == 2.0
