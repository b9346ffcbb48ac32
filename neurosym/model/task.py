"""A way of learning."""

import abc
from collections.abc import Collection, Sequence
from functools import partial

from neurosym.data.batching import Batch, Preprocess
from neurosym.data.examples import Example
from neurosym.data.metrics import Tally
from neurosym.data.modality import Need
from neurosym.model.model import Model
from neurosym.nn.loss import LossOutput


class Task(abc.ABC):
    """A way of learning: its batches, its loss and its validation.

    Attributes:
        trains: The parts of the model that learn, among encoder, network and parser.
        needs: What each example must bring.
    """

    trains: Collection[str] = ("encoder", "network")
    needs: Collection[Need] = ("inputs", "answers")

    def preprocessor(self, model: Model) -> Preprocess:
        """What makes an example into a row of a batch. It may run in a worker process."""
        return partial(model.preprocessor, needs=self.needs)

    @abc.abstractmethod
    def loss(self, model: Model, batch: Batch) -> LossOutput:
        """The mean over a batch, which is on the model's device."""

    def validate(self, model: Model, examples: Sequence[Example]) -> Tally:
        return model.evaluate(examples, batch_size=len(examples)).overall
