"""From files to examples, and from an example to its arrays, for one model."""

import functools
import itertools
import logging
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from neurosym.data.answer_limits import limit_inputs
from neurosym.data.batching import Row
from neurosym.data.boxes import scene_boxes
from neurosym.data.domain import Domain, PixelScenes
from neurosym.data.examples import Arrays, Example, Invalid, Sources
from neurosym.data.joins import ImageKey, SceneIndex, trailing_number
from neurosym.data.modality import Modality
from neurosym.data.text import Text, text_inputs
from neurosym.engine.vocabulary import Vocabulary
from neurosym.explain.tokens import as_set
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.model.losses import answer_targets, step_targets
from neurosym.model.readout import Readouts
from neurosym.support.errors import NeurosymError, RecordError, located, plural

logger = logging.getLogger(__name__)


@attrs.frozen(kw_only=True)
class Preprocessor:
    """All of a model that its data needs. It has no weights, so it is cheap to give to a worker.

    Attributes:
        answerable: The names of the read-outs for which the network has a module.
        routine: The program for examples that have none.
        text: What the network reads whole, if anything.
    """

    domain: Domain
    language: Language
    vocabulary: Vocabulary
    readouts: Readouts
    answerable: frozenset[str]
    modality: Modality
    routine: Program | None
    text: Text | None = None

    def read(self, sources: Sources, needs: Collection[str]) -> Iterator[Example | Invalid]:
        used = self.modality.select(sources, self.domain, needs)
        more = (attrs.evolve(used, questions=each) for each in used.more_questions)
        examples: Iterator[Example | Invalid] = itertools.chain(
            self.domain.read(used, self.language),
            (example for each in more for example in self.domain.read(each, self.language)),
        )
        if sources.scenes and used.images and not used.scenes:
            examples = self._with_scenes_to_number_objects(examples, sources.scenes)
        return (
            self.with_scene_in_image(each) if isinstance(each, Example) else each
            for each in examples
        )

    def with_scene_in_image(self, example: Example) -> Example:
        domain, scene = self.domain, example.scene
        if scene is not None and example.image and isinstance(domain, PixelScenes):
            with suppress(RecordError):  # a broken image fails where it is used
                return attrs.evolve(example, scene=domain.scene_in(scene, example.image))
        return example

    def program_of(self, example: Example) -> Program:
        if (program := example.program or self.routine) is None:
            raise RecordError("it has no program, and the model has no routine")
        return program

    def __call__(
        self, example: Example, rng: np.random.Generator | None = None, needs: Collection[str] = ()
    ) -> Row:
        """It has the targets of the answer and of the steps, if ``needs`` names those."""
        with located(example.place):
            program = self.program_of(example)
            text = self.text and text_inputs(self.text, example.question, program, self.vocabulary)
            inputs = self.modality.inputs(example, self.domain, rng)
            targets = self._targets(example, program, inputs, needs)
        limits = limit_inputs(self.domain, program, self.vocabulary)
        return Row(inputs, program, targets, {**(text or {}), **limits})

    def _targets(
        self, example: Example, program: Program, inputs: Arrays, needs: Collection[str]
    ) -> Arrays:
        targets: dict[str, NDArray[np.generic]] = {}
        on_objects = "steps" in needs
        if "answers" in needs:
            if example.answer is None:
                raise RecordError("it has no answer to train on")
            targets.update(answer_targets(self.readouts, program, example.answer))
            name = self.readouts.types[result := program.result_type].readout
            if name not in self.answerable:
                cause = f"the network has no read-out for a result of {result}"
                raise RecordError(f"{cause}; its library's [readouts] need a kind for {name}")
            if self.readouts.over_objects(result):
                self._require_objects(example, program, inputs)
                on_objects = on_objects or self.modality.kind == "images"
        if "steps" in needs:
            values = map(self.domain.step_target, self.domain.step_values(program, example.scene))
            targets.update(step_targets(self.readouts, program, list(values)))
        if on_objects and not self.modality.reads_scene_of(example):
            targets["boxes"] = scene_boxes(self.domain, example.scene, self.modality.aspect).numpy()
        return targets

    def _require_objects(self, example: Example, program: Program, inputs: Arrays) -> None:
        if "image" not in inputs:
            count = len(inputs["features"]) if "features" in inputs else None
        elif example.scene is None:
            raise RecordError("its answer is among a scene's objects; give that with --scenes")
        else:
            count = len(scene_boxes(self.domain, example.scene, self.modality.aspect))
        last = max(as_set(self.readouts.parse(example.answer, program.result_type)), default=-1)
        if count is not None and last >= count:
            raise RecordError(f"its answer has object {last}, of only {plural(count, 'object')}")

    def _with_scenes_to_number_objects(
        self, examples: Iterator[Example | Invalid], path: Path
    ) -> Iterator[Example | Invalid]:
        """A model that looks at images opens the scenes only if an answer may be an object."""

        @functools.cache
        def scenes() -> SceneIndex | None:
            try:
                return SceneIndex(path, self.domain.read_scene)
            except NeurosymError as error:
                logger.warning(error)
                return None

        for each in examples:
            if isinstance(each, Example) and isinstance(image := each.image, Path):
                wanted = each.program is None or self.readouts.over_objects(
                    each.program.result_type
                )
                if wanted and (index := scenes()):
                    with suppress(RecordError):
                        key = ImageKey(image.name, trailing_number(image.stem))
                        each = attrs.evolve(each, scene=index.find(key))
            yield each
