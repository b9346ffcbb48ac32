"""Tasks: the ways of learning."""

import abc
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from neurosym.data.batching import Batch, Preprocess, Row
from neurosym.data.domain import Domain
from neurosym.data.examples import Arrays, Example
from neurosym.data.metrics import Tally
from neurosym.data.streams import Shuffled, Stream
from neurosym.model.model import Model
from neurosym.model.preprocessing import Preprocessor
from neurosym.nn.loss import LossOutput
from neurosym.support.errors import located


class Task(abc.ABC):
    """A way of learning: its batches, its loss and its validation.

    A config's ``supervision`` names one, and ``supervision_settings`` fills its constructor's
    keyword-only parameters. The trainer adds the modules' penalties to every task's loss.

    Attributes:
        trains: Which of ``"encoder"``, ``"network"`` and ``"parser"`` learn. A parser starts anew.
        needs: What each example must bring. ``"inputs"`` is whatever the model reads. With
            ``"answers"`` and ``"steps"``, a batch has those targets. There are also
            ``"scenes"`` and ``"images"``.
        needs_programs: False if a question of the files may have only its text.
    """

    trains: Collection[str] = ("encoder", "network")
    needs: Collection[str] = ("inputs", "answers")
    needs_programs: bool = True

    @property
    def supervises_steps(self) -> bool:
        """Whether the read-outs learn to show the values of steps, and not only answers."""
        return "steps" in self.needs

    def more_words(self, model: Model, examples: Sequence[Example], seed: int) -> Collection[str]:
        """Words that a new parser should know, besides those of the files' ``examples``."""
        return ()

    def stream(self, model: Model, examples: Sequence[Example], seed: int) -> Stream:
        """What to train on, given those examples of the files that are not held out."""
        return Shuffled(examples, seed)

    def targets(self, example: Example, domain: Domain) -> Arrays:
        """More of an example's targets, by name. Raises `RecordError` for an unusable one."""
        return {}

    def preprocessor(self, model: Model) -> Preprocess:
        """What makes an example's row. It is sent to worker processes, so keep the model out."""
        return partial(self._row, model.preprocessor)

    @abc.abstractmethod
    def loss(self, model: Model, batch: Batch) -> LossOutput:
        """The mean over a batch, which is on the model's device."""

    def validate(self, model: Model, examples: Sequence[Example]) -> Tally:
        """The score on some validation examples, by which the best checkpoint is chosen."""
        return model.evaluate(examples, batch_size=len(examples)).overall

    def _row(self, usual: Preprocessor, example: Example, rng: np.random.Generator | None) -> Row:
        row = usual(example, rng, self.needs)
        with located(example.place):
            return row._replace(targets={**row.targets, **self.targets(example, usual.domain)})
