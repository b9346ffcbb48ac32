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
_DRILLS = 0.5
_LONGEST = 26  # steps, as in CLEVR
_DULL = 0.3  # so many are kept of the questions with a loose description, or a count of 0


@attrs.frozen(kw_only=True)
class HumansGenerator(ExampleGenerator):
    """``people`` is the share of a scene's questions that are not CLEVR's own."""

    people: float

    @property
    def symmetric(self) -> bool:
        return False  # to people, a sphere is round and a cube is not

    def scenes(self, seed: str) -> Iterator[tuple[Scene, list[Question]]]:
        rng = Random(f"people {seed}")
        theirs = round(self.people * self.questions_per_scene)
        usual = self.questions_per_scene - theirs
        fewer = attrs.evolve(self, questions_per_scene=max(usual, 1))
        for scene, asked in ExampleGenerator.scenes(fewer, seed):
            writer = QuestionWriter(self.language, rng, scene.objects)
            yield scene, [*asked[:usual], *(_question(writer, scene) for _ in range(theirs))]


def _question(writer: QuestionWriter, scene: Scene) -> Question:
    while True:
        template = writer.drill() if writer.rng.random() < _DRILLS else writer.template()
        truth = writer.rng.random() < 0.5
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
