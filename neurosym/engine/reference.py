"""The plain executor, one example and one step at a time. The scheduler must agree with it."""

from collections.abc import Sequence

import torch

from neurosym.engine.plan import Outcome, Plan, Runner
from neurosym.engine.values import select


def run_one_by_one(plans: Sequence[Plan], runner: Runner, device: torch.device) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for plan in plans:
        for example in plan.examples:
            done: list[Outcome] = []
            for node in plan.nodes:
                rows = torch.tensor([(example, node.step, *plan.codes[node.step])], device=device)
                inputs = [select(done[source].output, field) for source, field in node.inputs]
                done.append(runner.run(node.target, rows, inputs))
            outcomes += done
    return outcomes
