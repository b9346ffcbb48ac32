"""The symbolic executor: the exact value of every step."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from neurosym.language.program import Program
from neurosym.support.errors import ExecutionError

Semantics: TypeAlias = Mapping[str, Callable[..., object]]
"""A function for each operation, called as ``function(scene, *arguments, *inputs)``.

It raises `ExecutionError` where it has no value, and returns a NamedTuple for a record type.
"""


def execute(program: Program, semantics: Semantics, scene: object) -> tuple[object, ...]:
    """The value of each step of ``program`` on ``scene``. The last one is the answer."""
    return tuple(step_values(program, semantics, scene))


def step_values(
    program: Program, semantics: Semantics, scene: object, given: Mapping[int, object] = {}
) -> Iterator[object]:
    """Yield them up to any step that fails. A step in ``given`` takes that value, unrun."""
    values: list[object] = []
    for index, step in enumerate(program.steps):
        inputs = [
            values[source] if field is None else getattr(values[source], field)
            for source, field in step.inputs
        ]
        try:
            if index in given:
                values.append(given[index])
            elif step.operation in semantics:
                values.append(semantics[step.operation](scene, *step.arguments, *inputs))
            else:
                raise ExecutionError("this operation has no symbolic semantics")
        except ExecutionError as error:
            error.places.insert(0, f"step {index} ({step.label})")
            raise
        yield values[-1]
