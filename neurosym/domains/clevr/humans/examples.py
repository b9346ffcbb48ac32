"""Generated scenes, with questions such as people ask beside CLEVR's own."""

from collections.abc import Iterator
from random import Random

import attrs

from neurosym.data.balancing import UnfitError
from neurosym.data.wording import Rule
from neurosym.domains.clevr.examples import ExampleGenerator
from neurosym.domains.clevr.generator import Question
from neurosym.domains.clevr.humans.semantics import SEMANTICS
from neurosym.domains.clevr.humans.wording import QuestionWriter
from neurosym.domains.clevr.scene import Scene
from neurosym.language.interpreter import step_values
from neurosym.support.errors import ExecutionError

_TRIES = 8  # at a template, which some scenes cannot fill at all
_LONGEST = 26  # steps, as in CLEVR
_DULL = 0.3  # so many are kept of the questions with a loose description, or a count of 0


@attrs.frozen(kw_only=True)
class HumansGenerator(ExampleGenerator):
    """Each of a scene's questions is replaced, with the probability ``people``."""

    people: float

    def scenes(self, seed: str) -> Iterator[tuple[Scene, list[Question]]]:
        rng = Random(f"people {seed}")
        for scene, asked in super().scenes(seed):
            writer = QuestionWriter(self.language, rng, scene.objects)
            yield (
                scene,
                [_question(writer, scene) if rng.random() < self.people else q for q in asked],
            )


def _question(writer: QuestionWriter, scene: Scene) -> Question:
    while True:
        template, truth = writer.template(), writer.rng.random() < 0.5
        for _ in range(_TRIES):
            try:
                return _filled(writer, template, truth, scene)
            except (UnfitError, ExecutionError):
                continue


def _filled(writer: QuestionWriter, template: Rule, truth: bool, scene: Scene) -> Question:
    text, program = writer.question(template)
    values, guesses = zip(*step_values(program, SEMANTICS, scene), strict=True)
    answer = values[-1]
    dull = any(guesses) or (program.result_type == "Integer" and not answer)
    if len(program) > _LONGEST or answer is (not truth) or (dull and writer.rng.random() > _DULL):
        raise UnfitError
    return Question(program, answer, "people", text)
