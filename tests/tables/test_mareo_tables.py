import json

import pytest
from PIL import Image

import neurosym as ns

pytestmark = pytest.mark.slow

TINY = ["--steps", "2", "--test-size", "4"]
FEW = ["--sizes", "4"]
TABLES = {
    "svrt --tasks 1 --models mareo esbn transformer relation-network": 4,
    "mareo-ablations --tasks 1": 9,
    "zero-shot --tasks 1": 3,
    "composition --tasks 15": 3,
    "robustness --tasks 1": 6,
    "zero-shot --tasks 21 --models similarity-svrt": 3,
    "composition --tasks 21 --models similarity-svrt": 3,
    "similarity-ablations --tasks 1": 3,
    "svrt-noise --tasks 1 --models similarity-svrt-learned": 3,
    "art-noise --holdouts 95": 4,
    "art --tasks rmts --holdouts 95": 5,
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.mark.parametrize(("command", "cells"), TABLES.items())
def test_a_table_is_written_and_never_measured_again(cli, out, command, cells):
    name, arguments = command.split()[0], ["reproduce", *command.split(), "--out", out, *TINY]
    arguments += [] if name.startswith("art") else FEW
    first = cli(*arguments)
    assert first.out in (out / f"{name}.md").read_text()
    assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert [
        each["examples"] for each in json.loads((out / f"{name}.json").read_text())["cells"]
    ] == [4] * cells
    assert cli(*arguments)[1:] == (first.out, "")


def test_the_controllers_outputs_are_drawn(cli, out):
    cli("reproduce", "abstract-variable", "--tasks", 1, 15, "--out", out, *TINY, *FEW)
    assert Image.open(out / "abstract-variable.png").size == (1100, 550)


@pytest.mark.parametrize(
    ("preset", "task", "steps", "rate"),
    [
        ("mareo-art-paper", "sd", 400, 1e-3),
        ("mareo-art-paper-0", "sd", 29_400, 1e-4),
        ("mareo-art-paper-85", "dist3", 15_650, 5e-5),
        ("mareo-svrt-paper", "1", 3125, 1e-4),
    ],
)
def test_the_papers_schedules(preset, task, steps, rate):
    config = ns.load_config(preset, task=task)
    assert (config.steps, config.clip) == (steps, 0)
    assert config.rate_at(0) == config.rate_at(steps * 9 // 10) == rate


def test_composition_tunes_only_the_last_layers(cli, out):
    cli("reproduce", "composition", "--tasks", 15, "--out", out, *TINY, *FEW)
    source, tuned, _ = json.loads((out / "composition.json").read_text())["cells"]
    before, after = (ns.load(out / "runs" / each["run"]).state_dict() for each in (source, tuned))
    moved = {name.rpartition(".")[0] for name in before if not before[name].equal(after[name])}
    assert moved == {
        "network.library.module_relate.combine.0",
        "network.library.module_decide.linear",
    }


def test_a_users_routine_and_images_join_a_table(cli, tmp_path):
    routine = tmp_path / "a|$b$.routine"
    routine.write_text("decide(average(encode[0]()))")
    cli("generate", "svrt", "--count", 10, "--out", tmp_path / "results_problem_1")
    flags = ("--tasks", 1, "--models", routine, "--data", tmp_path, "--even-only", "--seeds", 0, 1)
    command = ("reproduce", "svrt", "--out", tmp_path / "out", *flags, *TINY, *FEW)
    assert r"a\|\$b\$" in cli(*command).out
    cells = json.loads((tmp_path / "out/svrt.json").read_text())["cells"]
    assert [(each["seed"], each["examples"]) for each in cells] == [(0, 4), (0, 5), (1, 4), (1, 5)]
    routine.write_text("decide(recall(encode[0]()))")
    assert "training" in cli(*command).err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("svrt --tasks 1 99", "no task '99'"),
        ("svrt --tasks 1 --models mareo nosuch", "nosuch"),
        ("svrt --models similarity-art", "similarity-art: its domain is art, and the table's is"),
        ("closure --models similarity-svrt", "similarity-svrt: its language is routine, and"),
        ("art --sizes 7", "takes no --sizes"),
        ("zero-shot --tasks 3", "select no cell"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_training(cli, tmp_path, flags, cause):
    assert cause in cli("reproduce", *flags.split(), "--out", tmp_path, *TINY, expect=2).err
    assert not list(tmp_path.iterdir())
