"""Step values for training, where a step that the graph cannot decide must not cost the example."""

import contextlib

from neurosym.domains.gqa.scene import SceneGraph
from neurosym.domains.gqa.semantics import SEMANTICS
from neurosym.language.program import Program
from neurosym.support.errors import ExecutionError

_UNDECIDED = "<undecided>"  # no answer, so its step gets no loss


def step_values(program: Program, scene: SceneGraph) -> list[object]:
    """An undecided set of objects is empty: the graph shows no object to be in it."""
    values: list[object] = []
    for step in program.steps:
        inputs = [values[source.step] for source in step.inputs]
        value: object = frozenset() if step.type == "Objects" else _UNDECIDED
        if step.operation in SEMANTICS and _UNDECIDED not in inputs:
            with contextlib.suppress(ExecutionError):
                value = SEMANTICS[step.operation](scene, *step.arguments, *inputs)
        values.append(value)
    return values
