"""SOAP, the schedule and the curriculum, which together let a network learn from answers alone."""

import math
from collections import Counter
from itertools import pairwise
from statistics import fmean

import pytest
import torch

import neurosym as ns
from neurosym.training.freezing import Frozen
from neurosym.training.optimizer import Optimizer
from neurosym.training.soap import Soap
from neurosym.training.trainer import Trainer
from neurosym.training.transfer import Inheritance


def test_soap_gets_far_nearer_than_adam_on_a_skewed_problem():
    torch.manual_seed(0)
    rotation = torch.linalg.qr(torch.randn(12, 12)).Q
    inputs = torch.randn(200, 12) * torch.logspace(0, -1.5, 12) @ rotation
    truth = torch.randn(12, 12) / 10

    def error(optimizer_of):
        weight = torch.nn.Parameter(torch.zeros_like(truth))
        optimizer = optimizer_of([weight])
        for step in range(300):
            optimizer.zero_grad()
            (inputs @ (weight - truth).T).square().sum().backward()
            optimizer.param_groups[0]["lr"] = 0.02 * (1 - step / 300)
            optimizer.step()
        return (weight - truth).norm().item()

    assert error(lambda weights: Soap(weights, 0.98, 0.0)) < error(torch.optim.Adam) / 4


def test_soap_and_the_curriculum_resume_to_the_same_weights(tiny_config, tmp_path, monkeypatch):
    changes = {"optimizer": "soap", "curriculum": True, "supervision": "answer", "steps": 22}
    config = tiny_config.updated(changes | {"library": "shared", "validate_every": 11})
    ns.train(config, tmp_path / "whole", device="cpu")

    def learn(self, batches, step, usual=Trainer.train_step):
        if step == 13:
            raise KeyboardInterrupt
        return usual(self, batches, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Trainer, "train_step", learn)
        ns.train(config, tmp_path / "cut", device="cpu")
    ns.train(config, tmp_path / "cut", resume=True, device="cpu")
    last = "checkpoints/step-0000022/network.safetensors"
    assert (tmp_path / "cut" / last).read_bytes() == (tmp_path / "whole" / last).read_bytes()


def test_an_overflow_in_float16_skips_the_whole_step(tiny_config):
    config = tiny_config.updated({"optimizer": "soap", "precision": "float16", "steps": 1})
    model = torch.nn.Linear(2, 2)
    before = [each.clone() for each in model.parameters()]
    optimizer = Optimizer(model, config, Frozen(model, (), Inheritance()), torch.device("cpu"))
    optimizer.backward((model.weight * torch.nan).sum() + model.bias.sum())
    optimizer.step(0)
    torch.testing.assert_close(list(model.parameters()), before)


def test_the_rate_rises_holds_and_falls(tiny_config, tmp_path):
    """Under a constant gradient, each of Adam's steps moves a weight by just the rate."""
    positions, logged = [], []

    def weight(model):
        return next(model.network.parameters()).flatten()[0]

    class Downhill(ns.Task):
        def loss(self, model, batch):
            return ns.LossOutput(weight(model), torch.zeros(()))

    class Watch(ns.Callback):
        def on_start(self, run):
            positions.append(weight(run.model).item())

        def on_log(self, run, metrics):
            positions.append(weight(run.model).item())
            logged.append(metrics["learning_rate"])

    registries = ns.Registries()
    registries.tasks.add("downhill", Downhill)
    schedule = {"steps": 8, "warmup": 0.25, "hold": 0.5, "learning_rate": 0.4}
    plain = {"supervision": "downhill", "optimizer": "adamw", "weight_decay": 0}
    config = tiny_config.updated(schedule | plain | {"log_every": 1, "validate_every": 8})
    ns.train(config, tmp_path, device="cpu", registries=registries, callbacks=[Watch()])
    moves = [before - after for before, after in pairwise(positions)]
    assert moves == pytest.approx([0.2, 0.4, 0.4, 0.4, 0.4, 0.3, 0.2, 0.1], rel=1e-4)
    assert logged == pytest.approx(moves, rel=1e-4)


def test_the_curriculum_grows_to_clevrs_own_difficulty(clevr):
    domain = ns.Registries().domains["clevr"]()
    lessons = domain.curriculum(clevr, 0, 100)
    first, middle, last = (lessons(step, 200) for step in (0, 50, 99))
    usual = domain.generate(clevr, "test", 0, 200)
    lengths = [fmean(len(e.program) for e in each) for each in (first, middle, last, usual)]
    assert lengths[0] < 5 < lengths[1] < lengths[2] == pytest.approx(lengths[3], abs=1.5)
    assert [max(len(e.scene.objects) for e in each) for each in (first, middle, last)] == [4, 6, 10]


def test_a_curriculum_is_refused_with_files(cli, dataset, tmp_path):
    result = cli("train", "clevr-answers", *dataset.flags, "--out", tmp_path / "run", expect=2)
    assert "--no-curriculum" in result.err


@pytest.mark.parametrize("task", ["clevr", "cogent-a"])
def test_a_fresh_lesson_repeats_nothing_and_keeps_its_answers_true(
    clevr, tmp_path, monkeypatch, task
):
    monkeypatch.setattr("neurosym.domains.clevr.curriculum._LARGEST_LESSON", 40)
    (lessons := tmp_path / "lessons.toml").write_text("[[lessons]]\nuntil = 1\nfresh = true")
    domain = ns.Registries().domains["clevr"](task=task, lessons=str(lessons))
    stream = domain.curriculum(clevr, 0, 6)
    examples = [each for step in range(6) for each in stream(step, 40)]
    assert len({(each.scene.objects, each.program) for each in examples}) == 240
    for each in examples:
        answer = ns.execute(each.program, domain.semantics, each.scene)[-1]
        assert each.answer == {True: "yes", False: "no"}.get(answer) or each.answer == str(answer)
        assert clevr.parse(str(each.program)) == each.program
    pairs = {(each.color, each.shape) for example in examples for each in example.scene.objects}
    assert (("red", "cube") in pairs) == (task == "clevr")


@pytest.mark.parametrize("together", [2, 10])
def test_batches_drawn_by_image_pass_over_every_example_once(clevr, tiny_run, together):
    model, size = ns.load(tiny_run), 7
    examples = model.domain.generate(clevr, "test", 0, 20 * size)
    task = ns.Registries().tasks["answer"](questions_per_image=together)
    stream = task.stream(model, examples, seed=0)
    first, second = (
        [each for step in range(start, start + 20) for each in stream(step, size)]
        for start in (0, 20)
    )
    for drawn in first, second:
        assert sorted(each.id for each in drawn) == sorted(each.id for each in examples)
        changes = sum(one.subject != other.subject for one, other in pairwise(drawn))
        per_image = Counter(each.subject for each in examples).values()
        assert changes < sum(math.ceil(count / together) for count in per_image)
    assert first != second
    assert stream(3, size) == first[3 * size : 4 * size]
