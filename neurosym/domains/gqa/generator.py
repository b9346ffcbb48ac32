"""An endless supply of scene graphs, each with questions whose answers are balanced."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import NamedTuple

from neurosym.data.answers import spell
from neurosym.data.balancing import UnfitError, balanced_questions
from neurosym.data.examples import Example
from neurosym.domains.gqa.drafts import SIDES, Draft
from neurosym.domains.gqa.metrics import category_of, structure_of
from neurosym.domains.gqa.scene import LEFT_OF, RIGHT_OF, SceneGraph
from neurosym.domains.gqa.scene_sampler import (
    ATTRIBUTES,
    CATEGORIES,
    FACTS,
    NAMES,
    RELATIONS,
    SMALL_WORLD,
    sample_scene,
)
from neurosym.domains.gqa.templates import TEMPLATES, Template
from neurosym.domains.gqa.terms import assemble
from neurosym.domains.gqa.world import World
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.support.errors import ExecutionError

ANSWERS = (
    *CATEGORIES,
    *(value for table in (ATTRIBUTES, SIDES, FACTS) for each in table.values() for value in each),
)
WORDS = (
    *(*ANSWERS, *NAMES, *ATTRIBUTES, *FACTS, *RELATIONS, LEFT_OF, RIGHT_OF),
    *(f"same {kind}" for kind in ATTRIBUTES),
)
_GOALS, _TRIES_A_GOAL = 200, 8


class Question(NamedTuple):
    text: str
    steps: Sequence[Mapping[str, object]]
    program: Program
    answer: str
    template: Template

    def example(self, id: str, subject: str, scene: SceneGraph) -> Example:
        return Example(
            id=id,
            question=self.text,
            program=self.program,
            answer=self.answer,
            category=category_of(self.program, None, self.template.semantic),
            subject=subject,
            scene=scene,
        )

    def to_json(self, image: str) -> dict[str, object]:
        """GQA's own layout."""
        return {
            "imageId": image,
            "question": self.text,
            "answer": self.answer,
            "isBalanced": True,
            "types": {
                "structural": structure_of(self.program),
                "semantic": self.template.semantic,
                "detailed": self.template.ask.__name__,
            },
            "semantic": self.steps,
            "semanticStr": "->".join(
                f"{step['operation']}: {step['argument']} {step['dependencies'] or ''}".strip()
                for step in self.steps
            ),
        }


def generate_scenes(
    language: Language, rng: Random, *, questions: int
) -> Iterator[tuple[SceneGraph, list[Question]]]:
    """Yield scenes with up to ``questions`` questions each.

    A goal is a template, and its yes or no. Other answers are balanced by symmetry.
    """
    fill = partial(_question, language, SMALL_WORLD, rng)
    return balanced_questions(partial(sample_scene, rng), partial(_draw_goal, rng), fill, questions)


def questions_about(
    language: Language, world: World, scene: SceneGraph, rng: Random
) -> Iterator[Question]:
    """Up to some hundreds. A goal that the scene cannot meet is dropped."""
    for _ in range(_GOALS):
        goal = _draw_goal(rng)
        for _ in range(_TRIES_A_GOAL):
            with suppress(UnfitError):
                yield _question(language, world, rng, goal, scene)
                break


def _question(
    language: Language, world: World, rng: Random, goal: tuple[Template, bool], scene: SceneGraph
) -> Question:
    template, wanted = goal
    draft = Draft(world, scene, rng)
    try:
        text = template.ask(draft)
    except ExecutionError:
        raise UnfitError from None
    if template.closed and draft.values[-1] != wanted:
        raise UnfitError
    assemble(draft.terms, builder := language.builder())
    return Question(text, draft.steps, builder.build(), spell(draft.values[-1]), template)


def _draw_goal(rng: Random) -> tuple[Template, bool]:
    (template,) = rng.choices(TEMPLATES, [each.weight for each in TEMPLATES])
    return template, rng.random() < 0.5
