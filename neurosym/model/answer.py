"""An answer, with every step that led to it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import attrs

from neurosym.engine.trace import Trace
from neurosym.explain.page import Page
from neurosym.language.program import Program
from neurosym.model.readings import QuestionReading
from neurosym.support.writing import replacing_file

StepValue: TypeAlias = str | int | frozenset[int] | None
"""A class, an object's index, a set of such indices, or None for a step without a value."""


@attrs.define(kw_only=True, eq=False, repr=False, slots=False)
class Answer:
    """What `Model.ask` gives. A notebook displays it as its report.

    Attributes:
        answer: The answer, as `Model.predict` gives it, except that objects have their names.
        confidence: The probability that it is right, judged by parser, detector and executor.
        probability: The executor's part in that. The symbolic executor gives none.
        question: The question, unless a program was given.
        program: The program that ran.
        paraphrase: How the question was read, in plain English, if the domain can say.
        runner_up: Another likely reading of the question, which has another answer.
        objects: The names of the objects that the model saw. ``values`` index these.
        values: Each step's value: a class, an object, a frozenset of objects, or None. Another
            read-out has values of its own.
        warnings: Why to doubt it, such as an unknown word, or a "the" that fits two objects.
        trace: The network's outputs and attention, if the network answered.
        first_disagreement: The first step whose value is not the true scene's, if one was given.
    """

    answer: str
    probability: float | None
    question: str | None
    program: Program
    objects: tuple[str, ...]
    values: tuple[StepValue, ...]
    warnings: tuple[str, ...]
    trace: Trace | None
    first_disagreement: int | None
    _descriptions: Sequence[str]
    _rerun: Callable[[int, object], "Answer"]
    _page: Callable[["Answer"], Page]
    confidence: float | None = None
    paraphrase: str | None = None
    runner_up: QuestionReading | None = None

    def describe(self, step: int) -> str:
        """A step's value in words."""
        return self._descriptions[step]

    def replace(self, step: int, value: object) -> "Answer":
        """Give one step another value, and run the rest. Earlier replacements of its kind stay.

        Args:
            step: Its index in the program.
            value: One like those in ``values``, which the symbolic executor goes on from; or an
                output like those in ``trace``, which the network goes on from.
        """
        return self._rerun(step, value)

    def html(self) -> str:
        """The report: one page, which needs no other file and runs no script."""
        return self._page(self).html()

    def save_report(self, path: str | Path) -> None:
        text = self.html()
        with replacing_file(Path(path)) as file:
            file.write(text)

    def _repr_html_(self) -> str:
        return self._page(self).framed()

    def __repr__(self) -> str:
        return f"<Answer {self.answer!r}>"
