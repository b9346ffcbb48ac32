"""An endless supply of scenes, each with questions whose answers are balanced."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from neurosym.domains.clevr.descriptions import Descriptions
from neurosym.domains.clevr.families import Family
from neurosym.domains.clevr.scene import ATTRIBUTES, Scene
from neurosym.domains.clevr.templates import Filling, UnfitError
from neurosym.language.language import Language
from neurosym.language.program import Program

_MANY = 3  # counts are balanced as 0, 1, 2 and more; most scenes allow no large one
_TRIES_A_QUESTION = 10


class Question(NamedTuple):
    program: Program
    answer: object
    family: str


class _Order(NamedTuple):
    """A template, and the answer that it must get. Attribute values are balanced by symmetry."""

    family: str
    template: Program
    attributes: dict[str, str]
    answer: int | None

    def accepts(self, answer: object) -> bool:
        return not isinstance(answer, int) or min(answer, _MANY) == self.answer


def generate_scenes(
    language: Language,
    families: Sequence[Family],
    sample: Callable[[Random], Scene],
    rng: Random,
    *,
    questions: int,
) -> Iterator[tuple[Scene, list[Question]]]:
    """Yield scenes with up to ``questions`` questions each.

    A question's answer is drawn before its details are. An order that one scene cannot fill waits
    for a later one, so hard answers are as frequent as easy ones.
    """
    waiting = deque(_draw_order(families, rng) for _ in range(questions))
    while True:
        scene = sample(rng)
        described = Descriptions(scene, rng)
        asked: dict[Program, Question] = {}
        for _ in range(questions * _TRIES_A_QUESTION):
            waiting.rotate()
            order = waiting[0]
            try:
                filling = Filling(order.template, order.attributes, scene, described, rng)
            except UnfitError:
                continue
            if (
                order.accepts(filling.answer)
                and (program := filling.program(language)) not in asked
            ):
                asked[program] = Question(program, filling.answer, order.family)
                waiting[0] = _draw_order(families, rng)
                if len(asked) == questions:
                    break
        if asked:
            yield scene, list(asked.values())


def _draw_order(families: Sequence[Family], rng: Random) -> _Order:
    (family,) = rng.choices(families, [each.weight for each in families])
    template = rng.choice(family.templates)
    choices = {"Bool": 2, "Integer": _MANY + 1}.get(template.result_type)
    attributes = dict(zip("ab", rng.sample(list(ATTRIBUTES), 2), strict=True))
    return _Order(family.name, template, attributes, rng.randrange(choices) if choices else None)
