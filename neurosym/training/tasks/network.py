"""A network learns from answers, or from the symbolic value of every step as well."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neurosym.data.batching import Batch
from neurosym.data.domain import ImpliedExamples
from neurosym.data.examples import Example
from neurosym.data.streams import ByImage, Stream, Weighted
from neurosym.model.losses import network_loss
from neurosym.model.model import Model
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError


class AnswerTask(Task):
    """Each answer gets the loss of its type's read-out. The settings are for training on files.

    Args:
        damp_repeats: GQA asks for one fact in many wordings, which is then learned by heart. With
            1, all the examples of one image that have the same open answer count as one.
        implied: The share of the training that is on examples which the given ones imply.
        questions_per_image: Draw up to so many of one image together, since they share work.
    """

    def __init__(
        self, *, damp_repeats: float = 0.0, implied: float = 0.0, questions_per_image: int = 1
    ) -> None:
        require_within("damp_repeats", damp_repeats, 0)
        require_within("implied", implied, 0, 1)
        require_positive(questions_per_image=questions_per_image)
        if questions_per_image > 1 and (damp_repeats or implied):
            raise NeurosymError("questions_per_image goes with neither damp_repeats nor implied")
        self._damping, self._implied, self._together = damp_repeats, implied, questions_per_image

    def stream(self, model: Model, examples: Sequence[Example], seed: int) -> Stream:
        if self._together > 1:
            return ByImage(examples, seed, self._together)
        if not (self._damping or self._implied):
            return super().stream(model, examples, seed)
        implied = _implied(model, examples) if self._implied else []
        weights = np.concatenate(
            [
                (1 - self._implied) * self._shares(model, examples),
                self._implied * self._shares(model, implied),
            ]
        )
        return Weighted([*examples, *implied], weights / weights.sum(), seed)

    def _shares(self, model: Model, examples: Sequence[Example]) -> NDArray[np.float64]:
        types = model.language.schema.types
        facts = [
            (each.subject, each.answer)
            if each.program and not types[each.program.result_type].values
            else index
            for index, each in enumerate(examples)
        ]
        counts = Counter(facts)
        weights = np.array([counts[each] for each in facts], float) ** -self._damping
        return np.asarray(weights / weights.sum())

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        inputs = batch.encoded(model.encoder)
        outputs = model.network.outputs(inputs, batch.programs, steps="steps" in self.needs)
        return network_loss(model.readouts, outputs, batch.targets, inputs)


class StepTask(AnswerTask):
    """So does every earlier step, against its value on the true scene."""

    needs = "inputs", "answers", "steps"


def _implied(model: Model, examples: Sequence[Example]) -> list[Example]:
    """Each once, and none that is already given."""
    if not isinstance(domain := model.domain, ImpliedExamples):
        raise NeurosymError("its domain's examples imply no others", at="setting implied")
    given = {(each.subject, each.program) for each in examples}
    implied = {
        (each.subject, each.program, each.answer): each
        for example in examples
        for each in domain.implied_examples(model.language, example)
        if (each.subject, each.program) not in given
        and each.answer in model.network.vocabulary.answer_ids
    }
    return list(implied.values())
