"""A network learns from answers, or from the symbolic value of every step as well."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from neurosym.data.batching import Batch
from neurosym.data.examples import Example
from neurosym.data.streams import Stream, Weighted
from neurosym.model.losses import network_loss
from neurosym.model.model import Model
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput
from neurosym.support.bounds import require_within


class AnswerTask(Task):
    """Each answer gets the loss of its type's read-out.

    Args:
        damp_repeats: GQA asks for one fact in many wordings, which is then learned by heart. With
            1, all the examples of one image that have the same open answer count as one.
    """

    def __init__(self, *, damp_repeats: float = 0.0) -> None:
        require_within("damp_repeats", damp_repeats, 0)
        self._damping = damp_repeats

    def stream(self, model: Model, examples: Sequence[Example], seed: int) -> Stream:
        if not self._damping:
            return super().stream(model, examples, seed)
        types = model.language.schema.types
        facts = [
            (each.subject, each.answer)
            if each.program and not types[each.program.result_type].values
            else index
            for index, each in enumerate(examples)
        ]
        counts = Counter(facts)
        weights = np.array([counts[each] for each in facts], float) ** -self._damping
        return Weighted(examples, weights / weights.sum(), seed)

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        inputs = batch.encoded(model.encoder)
        outputs = model.network.outputs(inputs, batch.programs, steps="steps" in self.needs)
        return network_loss(model.readouts, outputs, batch.targets, inputs)


class StepTask(AnswerTask):
    """So does every earlier step, against its value on the true scene."""

    needs = "inputs", "answers", "steps"
