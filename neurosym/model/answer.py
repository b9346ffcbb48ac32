"""An answer, with every step that led to it."""

from pathlib import Path

import attrs
from torch import Tensor

from neurosym.engine.trace import Trace
from neurosym.language.program import Program
from neurosym.model.inspection import Findings, Inspection, StepValue
from neurosym.model.reporting import page
from neurosym.support.bounds import require_within
from neurosym.support.errors import located
from neurosym.support.writing import replacing_file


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

    def __init__(self, inspection: Inspection, found: Findings) -> None:
        self._inspection, self._found = inspection, found
        self.question: str | None = inspection.example.question
        self.program: Program = inspection.program
        self.objects: tuple[str, ...] = tuple(inspection.perception.names)
        self.trace: Trace | None = found.trace
        self.probability: float | None = found.probability
        self.values: tuple[StepValue, ...] = tuple(found.values)
        self.answer: str = self.describe(-1)
        self.first_disagreement = None if all(found.agreement) else found.agreement.index(False)
        self.warnings: tuple[str, ...] = (*inspection.warnings, *found.failures.values())

    def describe(self, step: int) -> str:
        """A step's value in words."""
        return self._inspection.describe(self.values[step])

    def replace(self, step: int, value: object) -> "Answer":
        """Give one step another value, and run the rest. Earlier replacements of its kind stay.

        Args:
            step: Its index in the program.
            value: One like those in ``values``, which the symbolic executor goes on from; or an
                output like those in ``trace``, which the network goes on from.
        """
        inspection = self._inspection
        require_within("step", step, 0, len(self.program))
        if isinstance(value, Tensor) or (isinstance(value, tuple) and hasattr(value, "_fields")):
            outputs = {**inspection.outputs, step: value}
            changed = attrs.evolve(inspection, executor="neural", outputs=outputs, values={})
        else:
            with located(f"step {step}"):
                values = {**inspection.values, step: inspection.symbolic(step, value)}
            changed = attrs.evolve(inspection, executor="symbolic", outputs={}, values=values)
        return Answer(changed, changed.run())

    def html(self) -> str:
        """The report: one page, which needs no other file and runs no script."""
        return page(self._inspection, self._found).html()

    def save_report(self, path: str | Path) -> None:
        text = self.html()
        with replacing_file(Path(path)) as file:
            file.write(text)

    def _repr_html_(self) -> str:
        return page(self._inspection, self._found).framed()

    def __repr__(self) -> str:
        return f"<Answer {self.answer!r}>"
