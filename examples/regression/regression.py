"""One plug-in that adds a read-out, a task, an executor, a callback, a preset and a table.

P="--plugin examples/regression/regression.py"
neurosym train regression $P --callback good-enough --out runs/regression
neurosym predict runs/regression $P --executor checked --questions F --scenes F --out F
neurosym ask IMAGE "count(scene())" $P --model runs/regression --scene F --report why.html
neurosym reproduce counting $P --out tables
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import attrs
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

import neurosym as ns

HERE = Path(__file__).parent


class NumberHead(nn.Module):
    """The module that gives the read-out its one logit, from a TMN's head token."""

    def __init__(self, spec: ns.ModuleSpec, *, width: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, call: ns.Call, workspace: Tensor) -> Tensor:
        return F.softplus(self.layers(workspace[:, 0]))


class Number(ns.Readout):
    """Regression: to say 4 for 3 is less wrong than to say 9."""

    def parse(self, given: object, declared: ns.Type) -> int:
        if not str(given).isdecimal():
            raise ns.RecordError(f"expected a whole number, found {given!r}")
        return int(str(given))

    def target(self, value: object, declared: ns.Type) -> NDArray[np.float32]:
        return np.array([value], np.float32)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return F.smooth_l1_loss(logits, targets, reduction="none", beta=0.2).sum(-1)

    def correct(self, logits: Tensor, targets: Tensor) -> Tensor:
        return (logits.round() == targets).all(-1)

    def decode(self, logits: Tensor, declared: ns.Type, step: ns.Step) -> ns.Decoded:
        nearest = round(estimate := float(logits))
        return ns.Decoded(nearest, confidence=1 - 2 * abs(estimate - nearest))

    def describe(self, value: object, layout: ns.TokenLayout) -> str:
        return f"{value} of {layout.count}"


class NoisyTokens(ns.Task):
    """Another task's loss on jittered object tokens, which are what a detector would give."""

    def __init__(self, inner: ns.Task, *, noise: float = 0.05) -> None:
        self.inner, self.needs, self.noise = inner, inner.needs, noise

    def loss(self, model: ns.Model, batch: ns.Batch) -> ns.LossOutput:
        tokens = batch.inputs["features"]
        inputs = batch.inputs | {"features": tokens + self.noise * torch.randn_like(tokens)}
        return self.inner.loss(model, batch._replace(inputs=inputs))


class Checked(ns.Executor):
    """The network's answer, with no confidence where the exact semantics give another."""

    title = "the network, checked by the symbolic executor"

    def __init__(self, registries: ns.Registries) -> None:
        self.executors = registries.executors["neural"](), registries.executors["symbolic"]()

    def run(self, batch: ns.EncodedBatch, *, steps: bool) -> list[ns.Execution | ns.RecordError]:
        results = (executor.run(batch, steps=steps) for executor in self.executors)
        return [self.checked(*pair) for pair in zip(*results, strict=True)]

    def checked(
        self, neural: ns.Execution | ns.RecordError, exact: ns.Execution | ns.RecordError
    ) -> ns.Execution | ns.RecordError:
        if isinstance(neural, ns.RecordError) or isinstance(exact, ns.RecordError):
            return neural
        wanted = ("no", "yes")[exact.answer] if isinstance(exact.answer, bool) else exact.answer
        if neural.answer == wanted:
            return neural
        return attrs.evolve(neural, confidence=0.0, warnings=[f"the exact answer is {wanted}"])


class GoodEnough(ns.Callback):
    """Stops a run once its validation accuracy reaches a goal."""

    def __init__(self, *, goal: float = 0.98) -> None:
        self.goal = goal

    def on_validation(self, run: ns.RunState, accuracy: float) -> None:
        if accuracy >= self.goal:
            run.stop()


def preset(task: str) -> ns.TrainConfig:
    changes = {"language": "clevr-numbers", "library": "with-numbers", "supervision": "noisy-steps"}
    return ns.load_config("clevr-objects").updated(changes | {"validate_every": 250})


def counting_cells(selection: ns.Selection) -> Iterator[ns.Cell]:
    test = ns.Evaluation(size=selection.test_size)
    kinds: Sequence[tuple[str, str | None]] = ("counting", "count"), ("all", None)
    for row in selection.chosen(["clevr-objects", "regression"]):
        if (model := selection.find(row, "")) is None:
            raise ns.NeurosymError(f"{row} is neither a preset nor a trained model")
        model = selection.apply(model) if isinstance(model, ns.TrainConfig) else model
        for column, kind in kinds:
            yield ns.Cell(row=row, column=column, model=model, test=test, question_type=kind)


def register(registries: ns.Registries) -> None:
    registries.languages.add("clevr-numbers", HERE / "language.toml")
    registries.libraries.add("with-numbers", HERE / "library.toml")
    registries.kinds.add("number-head", NumberHead)
    registries.readouts.add("number", Number)
    registries.tasks.add("noisy-steps", partial(NoisyTokens, registries.tasks["steps"]()))
    registries.executors.add("checked", partial(Checked, registries))
    registries.callbacks.add("good-enough", GoodEnough)
    registries.presets.add("regression", preset)
    table = ns.Experiment(
        title="Counts as classes or numbers", corner="model", cells=counting_cells
    )
    registries.tables.add("counting", table)
