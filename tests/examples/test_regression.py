"""One plug-in file, whose every part the commands use."""

import json

import pytest
import torch

import neurosym as ns

pytestmark = pytest.mark.examples


@pytest.fixture(scope="module")
def plugin(examples):
    return "--plugin", examples / "regression/regression.py"


@pytest.fixture
def train(cli, plugin, tiny_flags, tmp_path):
    def run(name, *flags):
        cli("train", "regression", *plugin, *tiny_flags, *flags, "--out", tmp_path / name)
        return ns.load(tmp_path / name, registries=ns.Registries(plugin[1:]))

    return run


def test_the_read_out_and_the_task_decide_what_is_learned(train):
    def head(*flags):
        model = train("-".join(flags), "--weight-decay", "0", *flags)
        return model.network.readouts["module_number"].layers[1].weight

    untrained, quiet = head("--learning-rate", "0"), head("--supervision-settings", "noise=0")
    assert not torch.equal(untrained, quiet)
    assert torch.equal(quiet, head("--supervision", "steps"))
    assert not torch.equal(quiet, head("--supervision-settings", "noise=1"))


def test_the_callback_stops_the_run(train, tmp_path):
    goal = "--callback", "good-enough", "--callback-settings", "goal=0"
    train("run", "--steps", 50, "--validate-every", 3, *goal)
    last = (tmp_path / "run/metrics.jsonl").read_text().splitlines()[-1]
    assert json.loads(last)["step"] == 3


def test_predict_and_ask_use_the_executor_and_the_read_out(cli, train, plugin, dataset, tmp_path):
    train("run")
    flags = *plugin, "--executor", "checked"
    cli("predict", tmp_path / "run", *dataset.flags, *flags, "--out", tmp_path / "p.json")
    rows, questions = json.loads((tmp_path / "p.json").read_text()), dataset.records("questions")
    wrong = [row["prediction"] != q["answer"] for row, q in zip(rows, questions, strict=True)]
    assert any(wrong)
    for row, question, is_wrong in zip(rows, questions, wrong, strict=True):
        assert row.get("warnings", []) == [f"the exact answer is {question['answer']}"] * is_wrong

    scene, report = dataset.records("scenes")[0], tmp_path / "why.html"
    image = dataset.scenes.parent / "images" / scene["image_filename"]
    model = "--model", tmp_path / "run", "--scene", dataset.scenes
    said = cli("ask", image, "count(scene())", *model, *flags, "--report", report).out
    shown = f"{int(said.splitlines()[-1])} of {len(scene['objects'])}"
    assert shown in said
    assert shown in report.read_text()
    assert "checked by the symbolic executor" in report.read_text()


def test_reproduce_takes_its_table_and_its_preset_as_a_row(cli, plugin, tmp_path):
    small = "--steps", 2, "--batch-size", 4, "--test-size", 30, "--settings", "width=16"
    flags = *plugin, *small, "--executor", "checked", "--callback", "good-enough", "--out", tmp_path
    lines = cli("reproduce", "counting", *flags).out.splitlines()
    rows = [line.split("|")[1].strip() for line in lines if line.startswith("|")]
    assert rows[2:] == ["clevr-objects", "regression"]
    table = cli("reproduce", "closure", *flags, "--models", "regression").out
    assert "| regression " in table
    assert "executor checked" in (tmp_path / "closure.md").read_text()
