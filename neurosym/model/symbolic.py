"""Answers from scenes, with no network. Nothing here imports torch."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from neurosym.data.answers import spell
from neurosym.data.domain import SymbolicSemantics
from neurosym.data.examples import Example, Invalid, Prediction
from neurosym.language.interpreter import step_values
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.support.errors import NeurosymError, RecordError


class ExactValues(NamedTuple):
    """The steps' targets, up to the step that met the ``error`` if there is one.

    A last step that has no target is still the answer, and so has its own value here.
    """

    values: list[object]
    error: RecordError | None = None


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
    try:
        for value in step_values(program, semantics, scene, replaced):
            target, is_answer = domain.step_target(value), len(values) == len(program) - 1
            values.append(value if target is None and is_answer else target)
    except RecordError as error:
        return ExactValues(values, error)
    return ExactValues(values)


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
        values, error = exact_values(domain, example.program, example.scene)
        if error:
            error.places.insert(0, example.place)
            yield Prediction(example=example, error=str(error))
        elif example.program:
            answers = language.schema.types[example.program.result_type].values
            yield Prediction(example=example, answer=spell(values[-1], answers))
