"""The batching executor: steps of different programs that share a module run in one call.

Outputs are split and concatenated, never written into a shared buffer: each such write would
cost a copy of the whole buffer in the backward pass.
"""

import itertools
from collections.abc import Hashable, Iterator, Sequence

import torch
from torch import Tensor

from neurosym.engine import values
from neurosym.engine.devices import uploaded
from neurosym.engine.module import Rows
from neurosym.engine.nodes import merged
from neurosym.engine.plan import Plan
from neurosym.engine.runner import Outcome, Runner
from neurosym.engine.schedule import Group, Slice, schedule
from neurosym.engine.values import Value


def run_batched(plans: Sequence[Plan], runner: Runner, device: torch.device) -> Iterator[Outcome]:
    groups = schedule(merged(plans))
    indices = _upload([each for group in groups for each in _index_lists(group)], device)
    waiting: dict[int, list[Value]] = {}
    for group in groups:
        table = next(indices).view(group.size, -1)
        rows = Rows(table, group.places(), None if group.uses is None else next(indices))
        orders = [None if gather.order is None else next(indices) for gather in group.gathers]
        slice_rows = {field: next(indices) for field in group.slices}
        received = [
            [v for number in gather.slices for v in waiting.pop(number)] for gather in group.gathers
        ]
        if any(len(each) > 1 and len(set(map(values.layout, each))) > 1 for each in received):
            yield from _run_by_shape(group, rows, received, runner, waiting)
            continue
        inputs = [values.concatenate(each) for each in received]
        inputs = [
            v if o is None else values.take(v, o) for v, o in zip(inputs, orders, strict=True)
        ]
        yield (outcome := runner.run(group.target, rows, inputs))
        for field, slices in group.slices.items():
            output, partial = values.select(outcome.output, field), _partial(slices, group)
            waiting.update((each.number, [output]) for each in slices)
            if partial:
                pieces = values.split(
                    values.take(output, slice_rows[field]), [len(p.rows) for p in partial]
                )
                waiting.update(
                    (p.number, [piece]) for p, piece in zip(partial, pieces, strict=True)
                )


def _partial(slices: Sequence[Slice], group: Group) -> list[Slice]:
    """The others are the whole output as it is, which needs no copy."""
    everything = list(range(group.size))
    return [each for each in slices if each.rows != everything]


def _index_lists(group: Group) -> Iterator[list[int]]:
    yield group.table
    if group.uses is not None:
        yield group.uses
    yield from (gather.order for gather in group.gathers if gather.order is not None)
    for slices in group.slices.values():
        yield [row for each in _partial(slices, group) for row in each.rows]


def _upload(lists: Sequence[list[int]], device: torch.device) -> Iterator[Tensor]:
    """In one transfer, which the host does not wait for."""
    flat = uploaded(itertools.chain.from_iterable(lists), device)
    return iter(flat.split_with_sizes([len(each) for each in lists]))


def _run_by_shape(
    group: Group,
    rows: Rows,
    received: Sequence[list[Value]],
    runner: Runner,
    waiting: dict[int, list[Value]],
) -> Iterator[Outcome]:
    """A group's inputs turn out to differ in shape, so it makes a call for each shape."""
    columns: list[list[Value]] = []
    for gather, pieces in zip(group.gathers, received, strict=True):
        singles = [single for piece in pieces for single in values.singles(piece)]
        columns.append(singles if gather.order is None else [singles[at] for at in gather.order])
    alike: dict[Hashable, list[int]] = {}
    for row, inputs in enumerate(zip(*columns, strict=True)):
        alike.setdefault(tuple(map(values.layout, inputs)), []).append(row)

    outputs: dict[int, Value] = {}
    for chosen in alike.values():
        joined = [values.concatenate([column[row] for row in chosen]) for column in columns]
        yield (outcome := runner.run(group.target, rows.only(chosen), joined))
        outputs.update(zip(chosen, values.singles(outcome.output), strict=True))
    for field, slices in group.slices.items():
        for number, wanted in slices:
            waiting[number] = [values.select(outputs[row], field) for row in wanted]
