"""Step supervision, for a training loop of one's own."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor

from neurosym.data.batching import stacked
from neurosym.engine.network import Network, Readings, StepLogits
from neurosym.language.program import Program
from neurosym.model.losses import step_targets, steps_loss
from neurosym.model.readout import Readouts
from neurosym.model.registries import Registries
from neurosym.support.errors import NeurosymError

_usual_registries = functools.cache(Registries)


def step_loss(
    network: Network,
    logits: StepLogits,
    programs: Sequence[Program],
    values: Sequence[Sequence[object]],
    *,
    registries: Registries | None = None,
) -> Tensor:
    """The loss of every step, the last included, plus the modules' penalties: a mean over programs.

    Args:
        network: The network that gave the logits.
        logits: From ``network(inputs, programs, steps=True)``.
        programs: Those programs.
        values: Each program's true step values, as `execute` gives them. An object is the index of
            its token. A step whose value is None has no loss.
        registries: Needed for read-outs that no installed package registers.
    """
    if list(map(len, programs)) != list(map(len, values)) or len(programs) != len(logits.answers):
        raise NeurosymError("expected a program for each row, and a value for each of its steps")
    schema, device = network.language.schema, logits.answers.device
    readouts = Readouts(schema, network.vocabulary, (registries or _usual_registries()).readouts)
    rows = [step_targets(readouts, *each) for each in zip(programs, values, strict=True)]
    targets = {name: each.to(device) for name, each in stacked(rows).items()}

    last = torch.tensor([len(program) - 1 for program in programs], device=device)
    answers = Readings(logits.answers, torch.arange(len(programs), device=device), last)
    readings = [(schema.types[programs[0].result_type].readout or "", answers)]
    total = logits.penalty
    for name, each in (*readings, *logits.steps.items()):
        total = total + steps_loss(readouts, name, each, targets)
    return total / len(programs)
