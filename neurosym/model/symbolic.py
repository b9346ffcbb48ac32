"""Answers from scenes, with no network. Nothing here imports torch."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from neurosym.data.answers import spell
from neurosym.data.domain import SymbolicSemantics
from neurosym.data.examples import Example, Invalid, Prediction
from neurosym.language.interpreter import step_values
from neurosym.language.language import Language
from neurosym.language.program import Program, Ref
from neurosym.support.errors import NeurosymError, RecordError

_NESTING_SHOWN = 5


class ExactValues(NamedTuple):
    """The steps' targets, up to the step that met the ``error`` if there is one.

    A last step that has no target is still the answer, and so has its own value here.
    ``guesses`` has the reason for each step that was one.
    """

    values: list[object]
    error: RecordError | None = None
    guesses: Mapping[int, str] = {}

    def warnings(self, program: Program) -> tuple[str, ...]:
        return tuple(self.doubts(program).values())

    def doubts(self, program: Program) -> dict[int, str]:
        """A warning for each step that was a guess, or had no value."""
        reasons = dict(self.guesses)
        if self.error:
            reasons[len(self.values)] = f"{self.error.cause}, so the answer is a guess"
        return {step: f"{step_place(program, step)}: {why}" for step, why in reasons.items()}


def exact_values(
    domain: SymbolicSemantics,
    program: Program | None,
    scene: object,
    *,
    guessing: bool = False,
    replaced: Mapping[int, object] = {},
) -> ExactValues:
    if program is None or scene is None:
        return ExactValues([], RecordError("the symbolic executor needs a program and a scene"))
    semantics = {**domain.semantics, **domain.guesses} if guessing else domain.semantics
    values: list[object] = []
    guesses: dict[int, str] = {}
    try:
        for step, (value, reason) in enumerate(step_values(program, semantics, scene, replaced)):
            target, is_answer = domain.step_target(value), step == len(program) - 1
            if reason:
                guesses[step] = reason
            values.append(value if target is None and is_answer else target)
    except RecordError as error:
        return ExactValues(values, error, guesses)
    return ExactValues(values, None, guesses)


def step_place(program: Program, index: int) -> str:
    """A step's number, and enough of what leads to it to find it in the question."""
    return f"step {index}, {_nested(program, index, _NESTING_SHOWN)}"


def _nested(program: Program, index: int, depth: int) -> str:
    step = program.steps[index]
    inputs = (
        _nested(program, ref.step, depth - 1) if depth else str(Ref(ref.step))
        for ref in step.inputs
    )
    return f"{step.label}({', '.join(inputs)})"


def require_semantics(domain: SymbolicSemantics, language: Language) -> None:
    if not domain.semantics:
        raise NeurosymError(f"the domain of {language.name} has no symbolic semantics")


def solve(
    examples: Iterable[Example | Invalid], language: Language, domain: SymbolicSemantics
) -> Iterator[Prediction]:
    """Answer each example from its true scene."""
    require_semantics(domain, language)
    for example in examples:
        if isinstance(example, Invalid):
            yield Prediction(example=example, error=example.error)
            continue
        exact = exact_values(domain, example.program, example.scene)
        if error := exact.error:
            error.places.insert(0, example.place)
            yield Prediction(example=example, error=str(error))
        elif example.program:
            answers = language.schema.types[example.program.result_type].values
            answer, warnings = spell(exact.values[-1], answers), exact.warnings(example.program)
            yield Prediction(example=example, answer=answer, warnings=warnings)
