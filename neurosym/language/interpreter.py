"""The symbolic executor: the exact value of every step."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

import attrs

from neurosym.language.program import Program
from neurosym.support.errors import ExecutionError

Semantics: TypeAlias = Mapping[str, Callable[..., object]]
"""A function for each operation, called as ``function(scene, *arguments, *inputs)``.

It raises `ExecutionError` where it has no value, and returns a NamedTuple for a record type.
"""


@attrs.frozen
class Guess:
    """What a function of `Semantics` may return where a question leaves its value in doubt.

    The program goes on with the ``value``, and its answer gets the ``reason`` as a warning.
    """

    value: object
    reason: str


def execute(program: Program, semantics: Semantics, scene: object) -> tuple[object, ...]:
    """The value of each step of ``program`` on ``scene``. The last one is the answer."""
    return tuple(value for value, _ in step_values(program, semantics, scene))


def step_values(
    program: Program, semantics: Semantics, scene: object, given: Mapping[int, object] = {}
) -> Iterator[tuple[object, str]]:
    """Yield them up to any step that fails, each with the reason why it is a `Guess`, if it is.

    A step in ``given`` takes that value, unrun.
    """
    values: list[object] = []
    for index, step in enumerate(program.steps):
        inputs = [
            values[source] if field is None else getattr(values[source], field)
            for source, field in step.inputs
        ]
        try:
            if index in given:
                value = given[index]
            elif step.operation in semantics:
                value = semantics[step.operation](scene, *step.arguments, *inputs)
            else:
                raise ExecutionError("this operation has no symbolic semantics")
        except ExecutionError as error:
            error.places.insert(0, f"step {index} ({step.label})")
            raise
        value, reason = (value.value, value.reason) if isinstance(value, Guess) else (value, "")
        values.append(value)
        yield value, reason
