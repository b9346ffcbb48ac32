"""A network learns from answers, or from the symbolic value of every step as well."""

from collections.abc import Mapping

import torch.nn.functional as F
from torch import Tensor

from neurosym.data.batching import NO_TARGET, Batch
from neurosym.data.regions import showing_tokens
from neurosym.engine.network import Readings
from neurosym.language.signatures import CLASS_READOUT
from neurosym.model.model import Model
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput


class AnswerTask(Task):
    def loss(self, model: Model, batch: Batch) -> LossOutput:
        inputs, targets = batch.encoded(model.encoder), batch.targets
        if "steps" in self.needs:
            logits, steps, penalty = model.network(inputs, batch.programs, steps=True)
        else:
            logits, steps, penalty = model.network(inputs, batch.programs), {}, 0.0
        total = penalty + F.cross_entropy(logits, targets["answers"], reduction="sum")
        for readout, readings in steps.items():
            total = total + _step_loss(readout, readings, targets, inputs)
        accuracy = (logits.argmax(-1) == targets["answers"]).float().mean()
        return LossOutput(total / len(batch.programs), accuracy)


class StepTask(AnswerTask):
    needs = "inputs", "answers", "steps"


def _step_loss(
    readout: str, readings: Readings, targets: Mapping[str, Tensor], inputs: Mapping[str, Tensor]
) -> Tensor | float:
    logits, examples, steps = readings
    if readout == CLASS_READOUT:
        classes = targets["classes"][examples, steps]
        return F.cross_entropy(logits, classes, ignore_index=NO_TARGET, reduction="sum")
    if readout not in ("object", "set"):
        return 0.0
    members = targets["members"][examples, steps].float()
    if "regions" in targets:
        shows = showing_tokens(targets["regions"], inputs)[examples, : members.shape[1]]
        members = (members[..., None] * shows).amax(1)
    members = F.pad(members, (0, logits.shape[1] - members.shape[1]))
    if readout == "object":
        return F.cross_entropy(logits, members, reduction="sum")
    return F.binary_cross_entropy_with_logits(logits, members, reduction="sum")
