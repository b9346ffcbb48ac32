"""From true values to targets, and from targets and logits to a loss, through the read-outs."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from neurosym.data.batching import padded
from neurosym.data.boxes import showing_tokens
from neurosym.data.examples import Arrays
from neurosym.engine.network import Outputs, Readings
from neurosym.language.program import Program
from neurosym.model.readout import Readout, Readouts
from neurosym.nn.loss import LossOutput
from neurosym.support.errors import NeurosymError, RecordError, brief


def answer_targets(readouts: Readouts, program: Program, answer: str) -> Arrays:
    readout, declared = readouts.of_answer(program.result_type), readouts.types[program.result_type]
    target = readout.target(readout.parse(answer, declared), declared)
    if target is None or (declared.values and answer not in declared.values):
        raise RecordError(f"{brief(answer)} is not an answer of {program.result_type}")
    return {f"answer.{declared.readout}": target}


def step_targets(readouts: Readouts, program: Program, values: Sequence[object]) -> Arrays:
    """A step whose value is None has no target."""
    known = np.zeros(len(program), bool)
    columns: dict[str, list[NDArray[np.generic] | None]] = {}
    for index, (step, value) in enumerate(zip(program.steps, values, strict=False)):
        readout, declared = readouts.of(step.type), readouts.types[step.type]
        target = None if readout is None or value is None else readout.target(value, declared)
        if target is not None:
            columns.setdefault(f"steps.{declared.readout}", [None] * len(known))[index] = target
            known[index] = True
    return {"known": known} | {name: padded(column) for name, column in columns.items()}


def network_loss(
    readouts: Readouts,
    outputs: Outputs,
    targets: Mapping[str, Tensor],
    inputs: Mapping[str, Tensor],
    step_weight: float = 1.0,
) -> LossOutput:
    """The answers' loss, that of any earlier steps, and the penalty, as a mean over the batch."""
    shows = showing_tokens(targets["boxes"], inputs) if "boxes" in targets else None
    total, right = outputs.penalty, []
    for name, (logits, examples, _) in outputs.answers.items():
        if f"answer.{name}" not in targets:
            raise NeurosymError('the batch has no answers; add "answers" to what the task needs')
        readout = readouts.by_name[name]
        wanted = _by_token(readout, targets[f"answer.{name}"][examples], logits, examples, shows)
        total = total + _row_losses(readout, logits, wanted).sum()
        right.append(readout.correct(logits, wanted))
    for name, readings in outputs.steps.items():
        total = total + step_weight * steps_loss(readouts, name, readings, targets, shows)
    correct = torch.cat(right)
    return LossOutput(total / len(correct), correct.float().mean())


def steps_loss(
    readouts: Readouts,
    name: str,
    readings: Readings,
    targets: Mapping[str, Tensor],
    shows: Tensor | None = None,
) -> Tensor | float:
    """Summed over those of one read-out's steps that have a target."""
    if (table := targets.get(f"steps.{name}")) is None:
        return 0.0
    readout, (logits, examples, steps) = readouts.by_name[name], readings
    # A table ends with the longest program that has such a target; later steps have none.
    wanted, known = (
        each[examples, steps.clamp(max=each.shape[1] - 1)] for each in (table, targets["known"])
    )
    losses = _row_losses(readout, logits, _by_token(readout, wanted, logits, examples, shows))
    return losses.where(known, 0.0).sum()


def _row_losses(readout: Readout, logits: Tensor, targets: Tensor) -> Tensor:
    """A loss that is already a mean would be given the wrong weight, unseen."""
    if (losses := readout.loss(logits, targets)).shape != logits.shape[:1]:
        cause = f"expected a loss for each of {len(logits)} rows, found shape {tuple(losses.shape)}"
        raise NeurosymError(cause, at=f"{type(readout).__name__}.loss")
    return losses


def _by_token(
    readout: Readout, targets: Tensor, logits: Tensor, examples: Tensor, shows: Tensor | None
) -> Tensor:
    if not readout.over_objects:
        return targets
    if shows is not None:
        shown = shows[examples, : targets.shape[1]]
        targets = (targets[:, : shown.shape[1], None] * shown).amax(1)
    return F.pad(targets, (0, logits.shape[1] - targets.shape[1]))
