"""The plain executor, one example and one step at a time. The scheduler must agree with it."""

from collections.abc import Mapping, Sequence

import torch

from neurosym.engine import values
from neurosym.engine.plan import Outcome, Plan, Runner
from neurosym.engine.values import Value
from neurosym.support.errors import NeurosymError


def run_one_by_one(
    plans: Sequence[Plan], runner: Runner, device: torch.device, given: Mapping[int, Value] = {}
) -> list[Outcome]:
    """``given`` has outputs, without a batch axis, that replace those of the steps."""
    outcomes: list[Outcome] = []
    for plan in plans:
        for example in plan.examples:
            done: list[Outcome] = []
            for node in plan.nodes:
                rows = torch.tensor([(example, node.step, *plan.codes[node.step])], device=device)
                inputs = [
                    values.select(done[source].output, field) for source, field in node.inputs
                ]
                done.append(runner.run(node.target, rows, inputs))
                if node.target.role == "step" and node.step in given:
                    done[-1] = _replaced(done[-1], given[node.step], node.step)
            outcomes += done
    return outcomes


def _replaced(outcome: Outcome, value: Value, step: int) -> Outcome:
    output = values.as_batch(value)
    expected, found = values.layout(outcome.output), values.layout(output)
    if found != expected:
        raise NeurosymError(f"its output is {expected}, not {found}", at=f"step {step}")
    outcome.call.recorded.clear()
    return outcome._replace(output=output)
