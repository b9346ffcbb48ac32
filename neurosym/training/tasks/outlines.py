"""A routine's ``encode`` learns to find shapes, from drawings whose outlines are known."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from neurosym.data.batching import Batch, Preprocess, Row
from neurosym.data.examples import Example
from neurosym.data.metrics import Tally
from neurosym.data.transforms.noise import Noise
from neurosym.model.model import Model
from neurosym.model.preprocessing import Preprocessor
from neurosym.model.task import Task
from neurosym.nn.loss import LossOutput
from neurosym.nn.routines.glimpses.finder import LearnedInk
from neurosym.support.errors import NeurosymError


class OutlineTask(Task):
    """It reads no answers. A third of the images get each kind of noise, up to these amounts."""

    trains = ("network",)
    needs = ("inputs",)

    def __init__(self, *, gaussian: float = 0.07, salt_and_pepper: float = 0.07) -> None:
        self._most = Noise(gaussian=gaussian, salt_and_pepper=salt_and_pepper)

    def preprocessor(self, model: Model) -> Preprocess:
        return partial(_noisy_row, model.preprocessor, self._most)

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        finders = [each for each in model.network.modules() if isinstance(each, LearnedInk)]
        if not finders or "shapes" not in batch.inputs:
            raise NeurosymError("it needs a module of the kind learned-ink, and the view outlines")
        return finders[0].loss(batch.inputs["stimuli"][:, 0], batch.inputs["shapes"])

    @torch.no_grad()
    def validate(self, model: Model, examples: Sequence[Example]) -> Tally:
        """How well a glimpse from a random start covers its shape, in thousandths."""
        overlap = self.loss(model.eval(), model.batch(examples)).accuracy
        return Tally(round(1000 * len(examples) * float(overlap)), 1000 * len(examples))


def _noisy_row(
    usual: Preprocessor, most: Noise, example: Example, rng: np.random.Generator | None
) -> Row:
    row = usual(example, rng)
    if rng is None:
        return row
    kind, share = rng.integers(3), rng.random()
    noise = Noise(
        gaussian=share * most.gaussian * (kind == 1),
        salt_and_pepper=share * most.salt_and_pepper * (kind == 2),
    )
    stimuli = noise(np.asarray(row.inputs["stimuli"], np.float32), rng).astype(np.float32)
    return row._replace(inputs={**row.inputs, "stimuli": stimuli})
