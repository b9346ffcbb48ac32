"""An answer, with every step that led to it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
from torch import Tensor

from neurosym.engine.trace import Trace
from neurosym.language.program import Program, Ref
from neurosym.pipeline.inquiry import Execution, Inquiry, StepValue
from neurosym.pipeline.model import Executor
from neurosym.pipeline.sight import as_set
from neurosym.support.bounds import require_within
from neurosym.support.errors import ExecutionError, located
from neurosym.support.writing import replacing_file

if TYPE_CHECKING:
    from neurosym.report.page import Page

_NESTING_SHOWN = 5


class Answer:
    """What `Model.ask` gives. A notebook displays it as its report.

    Attributes:
        answer: The answer.
        probability: What the network gives it. None if the symbolic executor answered.
        question: The question, unless a program was given.
        program: The program that ran.
        objects: The names of the objects that the model saw. ``values`` index these.
        values: Each step's value: a class, an object, a frozenset of objects, or None.
        warnings: Why to doubt it, such as an unknown word, or a "the" that fits two objects.
        trace: The network's outputs and attention. None if the symbolic executor answered.
        first_disagreement: The first step whose value is not the true scene's, if one was given.
    """

    def __init__(self, inquiry: Inquiry, executor: Executor, doubts: Sequence[str] = ()) -> None:
        self._inquiry, self._doubts = inquiry, tuple(doubts)
        self.question: str | None = inquiry.example.question
        self.program: Program = inquiry.program
        self.objects: tuple[str, ...] = tuple(inquiry.sight.names)
        self.trace: Trace | None = inquiry.trace() if executor == "neural" else None
        self.probability: float | None = None
        if self.trace is None:
            values, error = inquiry.execute_on_sight(guessing=True)
            if error:
                raise error
        else:
            values = inquiry.read(self.trace)
            logits, last = self.trace.steps[-1].logits, values[-1]
            if isinstance(logits, Tensor) and isinstance(last, str):
                answer_ids = inquiry.model.network.vocabulary.answer_ids
                self.probability = float(logits.softmax(0)[answer_ids[last]])
        self.values: tuple[StepValue, ...] = tuple(values)
        self.answer: str = self.describe(len(values) - 1)

        self._truth = inquiry.execute_on_truth()
        self._agreement = inquiry.agreement(values, self._truth.values)
        self.first_disagreement: int | None = (
            None if all(self._agreement) else self._agreement.index(False)
        )
        self._failure = self._find_failure()
        self.warnings: tuple[str, ...] = (*self._doubts, *self._failure.values())

    def describe(self, step: int) -> str:
        """A step's value in words."""
        value = self.values[step]
        if value is None or isinstance(value, str):
            return value or ""
        return self._inquiry.sight.in_words(as_set(value))

    def replace(self, step: int, value: object) -> "Answer":
        """Give one step another value, and run the rest. Earlier replacements of its kind stay.

        Args:
            step: Its index in the program.
            value: One like those in ``values``, which the symbolic executor goes on from; or an
                output like those in ``trace``, which the network goes on from.
        """
        inquiry = self._inquiry
        require_within("step", step, 0, len(self.program))
        if isinstance(value, Tensor) or (isinstance(value, tuple) and hasattr(value, "_fields")):
            changed = attrs.evolve(inquiry, outputs={**inquiry.outputs, step: value}, values={})
            return Answer(changed, "neural", self._doubts)
        with located(f"step {step}"):
            values = {**inquiry.values, step: inquiry.symbolic(step, value)}
        return Answer(attrs.evolve(inquiry, outputs={}, values=values), "symbolic", self._doubts)

    def html(self) -> str:
        """The report: one page, which needs no other file and runs no script."""
        return self._page().html()

    def save_report(self, path: str | Path) -> None:
        text = self.html()
        with replacing_file(Path(path)) as file:
            file.write(text)

    def _repr_html_(self) -> str:
        return self._page().framed()

    def __repr__(self) -> str:
        return f"<Answer {self.answer!r}>"

    def _find_failure(self) -> dict[int, str]:
        """The network answers anything, so the executor tells whether the question makes sense."""
        inquiry, tried = self._inquiry, Execution([], None)
        if self._truth.error and not inquiry.values:
            tried = self._truth
        elif (
            inquiry.sight.scene is not None
            and inquiry.model.domain.semantics
            and not inquiry.outputs
        ):
            tried = inquiry.execute_on_sight(guessing=False)
        if not isinstance(tried.error, ExecutionError):
            return {}
        step = len(tried.values)
        where = f"step {step}, {_nested(self.program, step, _NESTING_SHOWN)}"
        return {step: f"{where}: {tried.error.cause}, so the answer is a guess"}

    def _page(self) -> "Page":
        from neurosym.pipeline.reporting import Findings, page  # only a report needs jinja2

        return page(
            self, self._inquiry, Findings(self._truth.values, self._agreement, self._failure)
        )


def _nested(program: Program, index: int, depth: int) -> str:
    step = program.steps[index]
    inputs = (
        _nested(program, ref.step, depth - 1) if depth else str(Ref(ref.step))
        for ref in step.inputs
    )
    return f"{step.label}({', '.join(inputs)})"
