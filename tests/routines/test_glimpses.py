"""The routine that attends to one shape at a time."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

import neurosym as ns


def trained(folder, preset, task, **changes):
    config = ns.load_config(preset, task=task).updated({"validation_size": 2, **changes})
    return ns.train(config, folder, device="cpu")


@pytest.fixture(scope="module")
def same_different(tmp_path_factory):
    few = {"steps": 60, "batch_size": 16, "domain_settings": {"samples": 100}}
    return trained(tmp_path_factory.mktemp("same"), "similarity-svrt", "1", **few)


def examples(model, task, count):
    return ns.Registries().domains["svrt"](task=task).generate(model.language, "test", 0, count)


def glimpses_taken(model, example):
    attended = [
        each.output for each in model.trace(example).steps if each.step.operation == "attend"
    ]
    return sum(int((each > 0).sum()) >= 8 for each in attended)


@pytest.mark.parametrize("task", ["1", "22"])
def test_a_rule_learned_on_two_shapes_holds_for_three(same_different, task):
    assert same_different.evaluate(examples(same_different, task, 60)).accuracy > 0.95


@pytest.mark.parametrize(("task", "shapes"), [("1", 2), ("22", 3), ("7", 6)])
def test_it_takes_a_glimpse_for_each_shape(same_different, task, shapes):
    for example in examples(same_different, task, 4):
        assert glimpses_taken(same_different, example) == shapes


def test_where_the_shapes_lie_in_the_file_does_not_change_what_is_stored(
    same_different, cli, tmp_path
):
    cli("generate", "svrt", "--count", 1, "--out", tmp_path / "images")
    path = next((tmp_path / "images").iterdir())
    ImageOps.mirror(Image.open(path)).save(tmp_path / "mirrored.png")

    def sizes(image):
        steps = same_different.trace(ns.Example(id="", image=image)).steps
        memory = [each.output for each in steps if each.step.operation == "store"][-1]
        return memory[:, 3:5].sort(0).values

    torch.testing.assert_close(sizes(path), sizes(tmp_path / "mirrored.png"))


def test_its_glimpses_can_be_drawn(same_different, cli, tmp_path):
    same_different.save(tmp_path / "model")
    cli(
        "explain",
        tmp_path / "model",
        "--count",
        1,
        "--methods",
        "saliency",
        "--out",
        tmp_path / "a.png",
    )
    assert Image.open(tmp_path / "a.png").width > 1000


@pytest.mark.parametrize(("task", "noise"), [("1", {"gaussian": 0.05}), ("11", {})])
def test_learned_glimpses_find_two_shapes_in_noise_or_touching(task, noise):
    model = ns.load("svrt-glimpses", device="cpu")
    model.domain = ns.Registries().domains["svrt"](task=task, **noise)
    counts = [glimpses_taken(model, each) for each in examples(model, task, 20)]
    assert np.mean(np.equal(counts, 2)) >= 0.8


def test_a_finder_learns_from_outlines_alone(tmp_path):
    few = {"steps": 30, "batch_size": 4, "log_every": 10, "domain_settings": {"samples": 8}}
    model = trained(tmp_path, "svrt-glimpses", "1", **few)
    losses = [
        float(line.split('"loss": ')[1].split(",")[0])
        for line in (tmp_path / "metrics.jsonl").read_text().splitlines()
        if "loss" in line
    ]
    assert losses[-1] < losses[0]
    assert model.training_record["supervision"] == "outlines"
