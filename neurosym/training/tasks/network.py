"""A network learns from answers, or from the symbolic value of every step as well."""

from neurosym.data.batching import Batch
from neurosym.model.losses import network_loss
from neurosym.model.model import Model
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput


class AnswerTask(Task):
    """Each answer gets the loss of its type's read-out."""

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        inputs = batch.encoded(model.encoder)
        outputs = model.network.outputs(inputs, batch.programs, steps="steps" in self.needs)
        return network_loss(model.readouts, outputs, batch.targets, inputs)


class StepTask(AnswerTask):
    """So does every earlier step, against its value on the true scene."""

    needs = "inputs", "answers", "steps"
