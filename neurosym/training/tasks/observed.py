"""A network also learns from endless questions about what another model sees in its images."""

import itertools
import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from random import Random

import attrs
import numpy as np
import torch

from neurosym.data.batching import Batch, Preprocess, Row
from neurosym.data.domain import ObservedScenes, QuestionsAbout
from neurosym.data.examples import Arrays, Example
from neurosym.data.streams import Stream
from neurosym.model.loading import load
from neurosym.model.losses import network_loss
from neurosym.model.model import Model
from neurosym.model.preprocessing import Preprocessor
from neurosym.nn.loss import LossOutput
from neurosym.nn.probabilistic.concepts import Concepts
from neurosym.nn.probabilistic.observer import ConceptObserver
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError, located, plural
from neurosym.support.progress import progress_bar
from neurosym.training.tasks.network import AnswerTask

logger = logging.getLogger(__name__)
_AN_IMAGE = 6  # questions in a batch of pretraining


class ObservedSceneTask(AnswerTask):
    """Generated questions have a loss on every step, and those of the files on their answers.

    Args:
        teacher: A model of the probabilistic kinds, with the same encoder. The scenes that it sees
            in the training images are taken for true.
        generated: How many generated questions come with each of the files', about its image.
        pretraining: For so many first steps, there are only generated ones.
        mosaics: How many more images to make up, each of the stored tokens of two real ones. A few
            hundred scenes are soon learned by heart.
        step_weight: The weight of a step's loss, where an answer's has 1.
    """

    def __init__(
        self,
        *,
        teacher: str = "gqa",
        generated: int = 1,
        pretraining: int = 0,
        mosaics: int = 0,
        step_weight: float = 1.0,
        damp_repeats: float = 0.0,
        implied: float = 0.0,
    ) -> None:
        super().__init__(damp_repeats=damp_repeats, implied=implied)
        require_within("generated", generated, 0)
        require_within("pretraining", pretraining, 0)
        require_within("mosaics", mosaics, 0)
        require_within("step_weight", step_weight, 0)
        self._mosaics, self._step_weight = mosaics, step_weight
        self._teacher, self._generated, self._pretraining = teacher, generated, pretraining

    @property
    def supervises_steps(self) -> bool:
        return True

    def stream(self, model: Model, examples: Sequence[Example], seed: int) -> Stream:
        if not isinstance(domain := model.domain, ObservedScenes):
            raise NeurosymError("its domain cannot ask about what a model sees", at="supervision")
        images = list({each.subject: each for each in examples}.values())
        images += _mosaics(images, self._mosaics, Random(seed))
        scenes = self._scenes(model, domain, images)
        logger.info(f"and on what {self._teacher} sees in {plural(len(scenes), 'image')}")
        return _WithGenerated(
            given=super().stream(model, examples, seed),
            images=images,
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
        return network_loss(model.readouts, outputs, batch.targets, inputs, self._step_weight)

    @torch.no_grad()
    def _scenes(
        self, model: Model, domain: ObservedScenes, examples: Sequence[Example]
    ) -> dict[str, object]:
        with torch.random.fork_rng(devices=[]):
            teacher = load(self._teacher, device="cpu")
        if not isinstance(concepts := teacher.network.stem, Concepts):
            raise NeurosymError("a teacher's stem must be one of concepts", at=self._teacher)
        if teacher.spec.encoder != model.spec.encoder:
            raise NeurosymError("a teacher must have the model's own encoder", at=self._teacher)
        observer = partial(ConceptObserver, concepts, teacher.network.vocabulary.answers)
        with progress_bar() as bar, located(self._teacher):
            return {
                example.subject: domain.observed_scene(observer(teacher.encode([example]).inputs))
                for example in bar.track(examples, description="observing")
            }


@attrs.frozen(kw_only=True, eq=False)
class _WithGenerated:
    given: Stream
    images: Sequence[Example]
    scenes: Mapping[str, object]
    questions_about: QuestionsAbout
    answers: Collection[str]
    generated: int
    pretraining: int
    seed: int

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        rng, pretraining = Random(f"{self.seed} {step}"), step < self.pretraining
        group = _AN_IMAGE if pretraining else 1 + self.generated
        examples: list[Example] = []
        for given in self.given(step, -(-size // group)):
            own = [] if pretraining else [given]
            # The given one fills in, if too little was seen to ask about.
            ample = itertools.chain(
                own,
                self._about(rng.choice(self.images) if pretraining else given, rng),
                itertools.repeat(given),
            )
            examples += itertools.islice(ample, group)
        return examples[:size]

    def _about(self, given: Example, rng: Random) -> Iterator[Example]:
        for each in self.questions_about(self.scenes[given.subject], rng):
            if each.answer in self.answers:
                yield attrs.evolve(each, image=given.image, features=given.features)


def _mosaics(images: Sequence[Example], count: int, rng: Random) -> list[Example]:
    sources = [each.features for each in images if each.features]
    if count and not sources:
        raise NeurosymError("they are made of stored features", at="setting mosaics")
    return [
        attrs.evolve(
            images[0],
            subject=f"mosaic {number}",
            features=partial(_mosaic, rng.choices(sources, k=2), rng.getrandbits(32)),
        )
        for number in range(count)
    ]


def _mosaic(sources: Sequence[Callable[[], Arrays]], seed: int) -> Arrays:
    """Each token is that of one of two images, at random."""
    one, other = (read() for read in sources)
    count = min(len(one["features"]), len(other["features"]))
    from_other = np.random.default_rng(seed).integers(2, size=count)
    rows = np.arange(count) + from_other * len(one["features"])
    return {name: np.concatenate([one[name], other[name]])[rows] for name in one}


def _row(preprocess: Preprocessor, example: Example, rng: np.random.Generator | None) -> Row:
    return preprocess(example, rng, ("answers",) if example.scene is None else ("answers", "steps"))
