"""The plain executor, one example and one step at a time. The batched one must agree with it."""

from collections.abc import Iterator, Mapping, Sequence

import torch

from neurosym.engine import values
from neurosym.engine.module import Rows
from neurosym.engine.plan import Plan
from neurosym.engine.runner import Outcome, Runner
from neurosym.engine.values import Value
from neurosym.support.errors import NeurosymError


def run_one_by_one(
    plans: Sequence[Plan], runner: Runner, device: torch.device, given: Mapping[int, Value] = {}
) -> Iterator[Outcome]:
    """``given`` has outputs, without a batch axis, that replace those of the steps."""
    for plan in plans:
        for example in plan.examples:
            done: list[Outcome] = []
            for target, refs, code in zip(plan.targets, plan.inputs, plan.codes, strict=True):
                rows = Rows(torch.tensor([(example, *code)], device=device), [(example, code[0])])
                inputs = [values.select(done[source].output, field) for source, field in refs]
                done.append(runner.run(target, rows, inputs))
                if target.role == "step" and (step := code[0]) in given:
                    done[-1] = _replaced(done[-1], given[step], step)
            yield from done


def _replaced(outcome: Outcome, value: Value, step: int) -> Outcome:
    output = values.as_batch(value)
    expected, found = values.layout(outcome.output), values.layout(output)
    if found != expected:
        raise NeurosymError(f"its output is {expected}, not {found}", at=f"step {step}")
    outcome.call.recorded.clear()
    return outcome._replace(output=output)
