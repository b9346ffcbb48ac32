"""What a network did on one example, step by step."""

from collections.abc import Iterable, Mapping, Sequence

import attrs
from torch import Tensor

from neurosym.engine.runner import Outcome
from neurosym.engine.values import Value, row
from neurosym.language.program import Program, Step


@attrs.frozen(kw_only=True, eq=False)
class StepTrace:
    """One step's results. No tensor here has a batch axis.

    Attributes:
        step: The program's step.
        module: The name of the module that ran it.
        output: What the module returned.
        logits: The read-out of that output, if its type has one.
        recorded: What the module passed to `Call.record`.
    """

    step: Step
    module: str
    output: Value
    logits: Value | None
    recorded: Mapping[str, Tensor]

    @property
    def attention(self) -> Tensor | None:
        """What the module recorded under this name, such as ``(head, token, token)`` weights."""
        return self.recorded.get("attention")


@attrs.frozen(kw_only=True, eq=False)
class Trace:
    """A program and the results of each of its steps. The last step's logits are the answer's."""

    program: Program
    steps: tuple[StepTrace, ...]


def assemble_traces(programs: Sequence[Program], outcomes: Iterable[Outcome]) -> list[Trace]:
    ran: dict[tuple[int, int], tuple[Outcome, int]] = {}
    logits: dict[tuple[int, int], Value] = {}
    for outcome in outcomes:
        places = zip(outcome.call.examples.tolist(), outcome.call.steps.tolist(), strict=True)
        for position, place in enumerate(places):
            if outcome.target.role == "step":
                ran[place] = outcome, position
            else:
                logits[place] = row(outcome.output, position)

    def step_trace(example: int, index: int) -> StepTrace:
        outcome, position = ran[example, index]
        return StepTrace(
            step=programs[example].steps[index],
            module=outcome.target.name,
            output=row(outcome.output, position),
            logits=logits.get((example, index)),
            recorded={name: value[position] for name, value in outcome.call.recorded.items()},
        )

    return [
        Trace(program=program, steps=tuple(step_trace(example, i) for i in range(len(program))))
        for example, program in enumerate(programs)
    ]
