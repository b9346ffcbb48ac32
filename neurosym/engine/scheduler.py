"""The batching executor: steps of different programs that share a module run in one call.

A task is one node of one plan, for all the examples that run that plan. Tasks whose inputs are
ready wait in groups that agree in module, arity and input shapes. The next group to run is the
one with the longest way still to go, which lets the others fill up meanwhile.

Outputs are split and concatenated, never written into a shared buffer: each such write would
cost a copy of the whole buffer in the backward pass.
"""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
import torch
from torch import Tensor

from neurosym.engine import values
from neurosym.engine.plan import Outcome, Plan, Runner, Target
from neurosym.engine.values import Value


def run_batched(plans: Sequence[Plan], runner: Runner, device: torch.device) -> list[Outcome]:
    tasks = _tasks(plans, device)
    queue = _Queue(tasks)
    outcomes = []
    while group := queue.pop():
        first = tasks[group[0]]
        rows = [tasks[index].rows for index in group]
        inputs = [
            _gather(queue.source(*tasks[index].inputs[slot]) for index in group)
            for slot in range(len(first.inputs))
        ]
        outcome = runner.run(first.target, torch.cat(rows), inputs)
        outcomes.append(outcome)
        queue.finish(group, _Output(outcome.output, [tasks[index].size for index in group]))
    return outcomes


class _Task(NamedTuple):
    target: Target
    inputs: list[tuple[int, str | None]]
    rows: Tensor
    size: int


def _tasks(plans: Sequence[Plan], device: torch.device) -> list[_Task]:
    # Every index that the pass needs goes to the device in this one table.
    table = [
        (example, step, *code)
        for plan in plans
        for step, code in enumerate(plan.codes)
        for example in plan.examples
    ]
    sizes = [len(plan.examples) for plan in plans for _ in plan.codes]
    rows = torch.from_numpy(np.array(table, np.int64)).to(device).split_with_sizes(sizes)

    tasks: list[_Task] = []
    first_row = 0
    for plan in plans:
        first, size = len(tasks), len(plan.examples)
        for target, step, refs in plan.nodes:
            inputs = [(first + source, field) for source, field in refs]
            tasks.append(_Task(target, inputs, rows[first_row + step], size))
        first_row += len(plan.codes)
    return tasks


class _Output:
    """What one call returned, or a field of it. It is cut up only if someone reads a part."""

    def __init__(self, value: Value, sizes: Sequence[int]) -> None:
        self.value = value
        self.sizes = sizes
        self.layout = values.layout(value)
        self._fields: dict[str, _Output] = {}
        self._pieces: Sequence[Value] = ()

    def field(self, name: str) -> "_Output":
        if name not in self._fields:
            self._fields[name] = _Output(values.select(self.value, name), self.sizes)
        return self._fields[name]

    def pieces(self, positions: list[int]) -> list[Value]:
        if len(positions) == len(self.sizes) and positions == list(range(len(positions))):
            return [self.value]
        self._pieces = self._pieces or values.split(self.value, self.sizes)
        return [self._pieces[position] for position in positions]


_Source: TypeAlias = tuple[_Output, int]
"""An output, and a task's position among those that made it."""


def _gather(sources: Iterable[_Source]) -> Value:
    pieces: list[Value] = []
    for output, run in itertools.groupby(sources, key=lambda source: source[0]):
        pieces += output.pieces([position for _, position in run])
    return values.concatenate(pieces)


@attrs.define
class _Group:
    tasks: list[int] = attrs.field(factory=list)
    urgency: int = 0


class _Queue:
    """Tracks which tasks are ready, and hands them out in groups."""

    def __init__(self, tasks: Sequence[_Task]) -> None:
        self._tasks = tasks
        self._readers: list[list[int]] = [[] for _ in tasks]
        self._missing = [len(task.inputs) for task in tasks]
        self._way_to_go = [0] * len(tasks)
        self._done: dict[int, _Source] = {}
        self._ready: dict[Hashable, _Group] = {}
        for index in reversed(range(len(tasks))):
            way = self._way_to_go[index] + 1
            for source, _ in tasks[index].inputs:
                self._readers[source].append(index)
                if way > self._way_to_go[source]:
                    self._way_to_go[source] = way
        for index, missing in enumerate(self._missing):
            if not missing:
                self._push(index)

    def pop(self) -> list[int]:
        if not self._ready:
            return []
        return self._ready.pop(max(self._ready, key=lambda key: self._ready[key].urgency)).tasks

    def finish(self, group: Sequence[int], output: _Output) -> None:
        for position, index in enumerate(group):
            self._done[index] = output, position
            for reader in self._readers[index]:
                self._missing[reader] -= 1
                if not self._missing[reader]:
                    self._push(reader)

    def source(self, task: int, field: str | None) -> _Source:
        output, position = self._done[task]
        return output if field is None else output.field(field), position

    def _push(self, index: int) -> None:
        task = self._tasks[index]
        key = task.target, *[self.source(*each)[0].layout for each in task.inputs]
        group = self._ready.get(key) or self._ready.setdefault(key, _Group())
        group.tasks.append(index)
        group.urgency = max(group.urgency, self._way_to_go[index])
