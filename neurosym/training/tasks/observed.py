"""A network also learns from endless questions about what another model sees in its images."""

import itertools
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from random import Random

import attrs
import numpy as np
import torch

from neurosym.data.batching import Batch, Preprocess, Row
from neurosym.data.domain import ObservedScenes, QuestionsAbout
from neurosym.data.examples import Example
from neurosym.data.streams import Stream
from neurosym.model.loading import load
from neurosym.model.losses import network_loss
from neurosym.model.model import Model
from neurosym.model.preprocessing import Preprocessor
from neurosym.nn.loss import LossOutput
from neurosym.nn.probabilistic.concepts import Concepts
from neurosym.nn.probabilistic.observer import ConceptObserver
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError, plural
from neurosym.support.progress import progress_bar
from neurosym.training.tasks.network import AnswerTask

logger = logging.getLogger(__name__)


class ObservedSceneTask(AnswerTask):
    """Generated questions have a loss on every step, and those of the files on their answers.

    Args:
        teacher: A model of the probabilistic kinds, with the same encoder. The scenes that it sees
            in the training images are taken for true.
        generated: How many generated questions come with each of the files', about its image.
        pretraining: For so many first steps, there are only generated ones.
    """

    def __init__(
        self,
        *,
        teacher: str = "gqa",
        generated: int = 5,
        pretraining: int = 0,
        damp_repeats: float = 0.0,
    ) -> None:
        super().__init__(damp_repeats=damp_repeats)
        require_positive(generated=generated)
        require_within("pretraining", pretraining, 0)
        self._teacher, self._generated, self._pretraining = teacher, generated, pretraining

    def stream(self, model: Model, examples: Sequence[Example], seed: int) -> Stream:
        if not isinstance(domain := model.domain, ObservedScenes):
            raise NeurosymError("its domain cannot ask about what a model sees", at="supervision")
        scenes = self._scenes(model, domain, {each.subject: each for each in examples})
        logger.info(
            f"and on questions about what {self._teacher} sees in {plural(len(scenes), 'image')}"
        )
        return _WithGenerated(
            given=super().stream(model, examples, seed),
            scenes=scenes,
            questions_about=domain.questions_about(model.language, list(scenes.values())),
            answers=frozenset(model.network.vocabulary.answers),
            generated=self._generated,
            pretraining=self._pretraining,
            seed=seed,
        )

    def preprocessor(self, model: Model) -> Preprocess:
        return partial(_row, model.preprocessor)

    def loss(self, model: Model, batch: Batch) -> LossOutput:
        inputs = batch.encoded(model.encoder)
        outputs = model.network.outputs(inputs, batch.programs, steps=True)
        return network_loss(model.readouts, outputs, batch.targets, inputs)

    @torch.no_grad()
    def _scenes(
        self, model: Model, domain: ObservedScenes, examples: Mapping[str, Example]
    ) -> dict[str, object]:
        with torch.random.fork_rng(devices=[]):
            teacher = load(self._teacher, device="cpu")
        if not isinstance(concepts := teacher.network.stem, Concepts):
            raise NeurosymError("a teacher's stem must be one of concepts", at=self._teacher)
        if teacher.spec.encoder != model.spec.encoder:
            raise NeurosymError("a teacher must have the model's own encoder", at=self._teacher)
        observer = partial(ConceptObserver, concepts, teacher.network.vocabulary.answers)
        with progress_bar() as bar:
            return {
                subject: domain.observed_scene(observer(teacher.encode([example]).inputs))
                for subject, example in bar.track(examples.items(), description="observing")
            }


@attrs.frozen(kw_only=True, eq=False)
class _WithGenerated:
    given: Stream
    scenes: Mapping[str, object]
    questions_about: QuestionsAbout
    answers: Collection[str]
    generated: int
    pretraining: int
    seed: int

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        rng, group = Random(f"{self.seed} {step}"), 1 + self.generated
        examples: list[Example] = []
        for given in self.given(step, -(-size // group)):
            own = [given] if step >= self.pretraining else []
            # The given one fills in, if too little was seen to ask about.
            ample = itertools.chain(own, self._about(given, rng), itertools.repeat(given))
            examples += itertools.islice(ample, group)
        return examples[:size]

    def _about(self, given: Example, rng: Random) -> Iterator[Example]:
        for each in self.questions_about(self.scenes[given.subject], rng):
            if each.answer in self.answers:
                yield attrs.evolve(each, image=given.image, features=given.features)


def _row(preprocess: Preprocessor, example: Example, rng: np.random.Generator | None) -> Row:
    return preprocess(example, rng, ("answers",) if example.scene is None else ("answers", "steps"))
