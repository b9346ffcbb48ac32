"""The symbolic executor: the exact value of every step."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from neurosym.language.program import Program
from neurosym.support.errors import ExecutionError

Semantics: TypeAlias = Mapping[str, Callable[..., object]]
"""A function for each operation, called as ``function(scene, *arguments, *inputs)``.

It raises `ExecutionError` where it has no value, and returns a NamedTuple for a record type.
"""


def execute(program: Program, semantics: Semantics, scene: object) -> tuple[object, ...]:
    """The value of each step of ``program`` on ``scene``. The last one is the answer."""
    values: list[object] = []
    for index, step in enumerate(program.steps):
        inputs = [
            values[source] if field is None else getattr(values[source], field)
            for source, field in step.inputs
        ]
        try:
            if step.operation not in semantics:
                raise ExecutionError("this operation has no symbolic semantics")
            values.append(semantics[step.operation](scene, *step.arguments, *inputs))
        except ExecutionError as error:
            error.places.insert(0, f"step {index} ({step.label})")
            raise
    return tuple(values)
