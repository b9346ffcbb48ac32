"""Balanced questions: the answer is drawn first, and waits for a scene that can give it."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

from neurosym.language.program import Program

_TRIES_A_QUESTION = 10


class UnfitError(Exception):
    """The choices made so far lead to no sensible question."""


class _Question(Protocol):
    @property
    def program(self) -> Program: ...


SceneT = TypeVar("SceneT")
GoalT = TypeVar("GoalT")
QuestionT = TypeVar("QuestionT", bound=_Question)


def balanced_questions(
    draw_scene: Callable[[], SceneT],
    draw_goal: Callable[[], GoalT],
    fill: Callable[[GoalT, SceneT], QuestionT],
    questions: int,
) -> Iterator[tuple[SceneT, list[QuestionT]]]:
    """Endless scenes, each with up to that many different ``questions``.

    A goal is a template and its answer. One for which ``fill`` raises `UnfitError` is tried
    again, on later scenes too, so hard answers are as frequent as easy ones.
    """
    waiting = deque(draw_goal() for _ in range(questions))
    while True:
        scene = draw_scene()
        asked: dict[Program, QuestionT] = {}
        for _ in range(questions * _TRIES_A_QUESTION):
            waiting.rotate()
            try:
                question = fill(waiting[0], scene)
            except UnfitError:
                continue
            if question.program not in asked:
                asked[question.program], waiting[0] = question, draw_goal()
                if len(asked) == questions:
                    break
        if asked:
            yield scene, list(asked.values())
