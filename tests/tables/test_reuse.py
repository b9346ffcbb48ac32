"""A table's cell is reused only while all that decided it stays the same."""

import json
import shutil
from pathlib import Path

import pytest

TINY = [
    "--steps",
    "1",
    "--batch-size",
    "4",
    "--test-size",
    "2",
    "--settings",
    "width=8",
    "heads=2",
    "feed_forward=8",
]
PLUGIN = """
from pathlib import Path
import neurosym as ns

class Constant(ns.Executor):
    def run(self, batch, *, steps):
        return [ns.Execution(answer="{answer}") for _ in batch.programs]

class Rival(ns.Callback):
    def on_start(self, state):
        from neurosym.cli.main import main
        if (here := Path(__file__)).with_suffix(".json").exists():
            import json
            arguments = json.loads(here.with_suffix(".json").read_text())
            here.with_suffix(".json").unlink()
            print("rival exits", main(arguments))
        raise KeyboardInterrupt

def register(registries):
    registries.executors.add("constant", Constant)
    registries.callbacks.add("rival", Rival)
    registries.libraries.add("mine", Path(__file__).with_name("mine.toml"))
"""


@pytest.fixture
def command(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN.format(answer="yes"))
    shutil.copy(Path(__file__).parents[2] / "modules/shared.toml", tmp_path / "mine.toml")
    flags = "--plugin", tmp_path / "plugin.py", "--out", tmp_path / "out"
    return ["reproduce", "libraries", *TINY, *map(str, flags), "--models"]


def test_a_plugins_code_is_part_of_the_cells_that_use_it(cli, command, tmp_path):
    using, plain = [*command, "shared", "--executor", "constant"], [*command, "shared"]
    before = cli(*using).out, cli(*plain).out
    (tmp_path / "plugin.py").write_text(PLUGIN.format(answer="never right") + "\n")
    again = cli(*using)
    assert "| shared | 0.0 | 0.0 |" in again.out
    assert again.out != before[0]
    assert "training" not in again.err
    assert "cell 1" not in cli(*plain).err


def test_so_is_a_registered_librarys_file(cli, command, tmp_path):
    cli(*command, "mine")
    assert "training" not in cli(*command, "mine").err
    with (tmp_path / "mine.toml").open("a") as file:
        file.write("\n[settings]\nlayers = 2\n")
    assert "training" in cli(*command, "mine").err


def test_a_row_can_be_named(cli, command):
    assert "| Ours |" in cli(*command, "shared", "--row-names", "shared=Ours").out
    assert "one of the rows shared" in cli(*command, "shared", "--row-names", "a=b", expect=2).err


def test_the_same_command_is_refused_while_one_runs(cli, command, tmp_path):
    arguments = [*command, "shared", "--callback", "rival"]
    (tmp_path / "plugin.json").write_text(json.dumps(arguments))
    result = cli(*arguments, expect=130)
    assert "rival exits 2" in result.out
    assert "in use" in result.err
    assert "run the same command again" in result.err
    assert "--resume" not in result.err
