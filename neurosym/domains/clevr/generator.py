"""An endless generator of scenes, each with questions whose answers are balanced."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import attrs

from neurosym.data.balancing import UnfitError, balanced_questions
from neurosym.domains.clevr.descriptions import Descriptions
from neurosym.domains.clevr.families import Family
from neurosym.domains.clevr.scene import ATTRIBUTES, Scene
from neurosym.domains.clevr.scene_sampler import MOST_OBJECTS
from neurosym.domains.clevr.templates import Filling
from neurosym.domains.clevr.wording import in_english
from neurosym.language.language import Language
from neurosym.language.program import Program


@attrs.frozen(kw_only=True)
class Difficulty:
    """CLEVR's by default.

    Attributes:
        phrases: The most steps of a template.
        filters: The most filters of a noun phrase.
        objects: The most objects of a scene.
        weights: For some families, in place of their own.
    """

    phrases: int = sys.maxsize
    filters: int = len(ATTRIBUTES)
    objects: int = MOST_OBJECTS
    weights: dict[str, int] = attrs.field(factory=dict, hash=False)

    @property
    def many(self) -> int:
        """Counts are balanced as 0, 1, ... and this or more. Most scenes allow no large one."""
        return self.objects // 3


class Question(NamedTuple):
    program: Program
    answer: object
    family: str
    text: str = ""

    def in_english(self, rng: Random) -> str:
        return self.text or in_english(self.program, rng)


class _Goal(NamedTuple):
    """A template, and the answer that it must get. Attribute values are balanced by symmetry."""

    family: str
    template: Program
    attributes: dict[str, str]
    answer: int | None
    many: int

    def accepts(self, answer: object) -> bool:
        return not isinstance(answer, int) or min(answer, self.many) == self.answer


def generate_scenes(
    language: Language,
    families: Sequence[Family],
    sample: Callable[[Random], Scene],
    rng: Random,
    *,
    questions: int,
    difficulty: Difficulty,
) -> Iterator[tuple[Scene, list[Question]]]:
    """Yield scenes with up to ``questions`` questions each."""

    def draw_scene() -> tuple[Scene, Descriptions]:
        scene = sample(rng)
        return scene, Descriptions(scene, rng, difficulty.filters)

    def fill(goal: _Goal, seen: tuple[Scene, Descriptions]) -> Question:
        filling = Filling(goal.template, goal.attributes, *seen, rng)
        if not goal.accepts(filling.answer):
            raise UnfitError
        return Question(filling.program(language), filling.answer, goal.family)

    draw_goal = partial(_draw_goal, _within(families, difficulty), difficulty.many, rng)
    for (scene, _), asked in balanced_questions(draw_scene, draw_goal, fill, questions):
        yield scene, asked


def _within(families: Sequence[Family], difficulty: Difficulty) -> Sequence[Family]:
    """Their short templates, or all if none is short."""
    short = [
        Family(family.name, difficulty.weights.get(family.name, family.weight), templates)
        for family in families
        if (templates := [each for each in family.templates if len(each) <= difficulty.phrases])
    ]
    return short or families


def _draw_goal(families: Sequence[Family], many: int, rng: Random) -> _Goal:
    (family,) = rng.choices(families, [each.weight for each in families])
    template = rng.choice(family.templates)
    choices = {"Bool": 2, "Integer": many + 1}.get(template.result_type)
    attributes = dict(zip("ab", rng.sample(list(ATTRIBUTES), 2), strict=True))
    answer = rng.randrange(choices) if choices else None
    return _Goal(family.name, template, attributes, answer, many)
