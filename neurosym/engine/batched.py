"""The batching executor: steps of different programs that share a module run in one call.

Outputs are dealt out and concatenated, never written into a shared buffer: each such write would
cost a copy of the whole buffer in the backward pass.
"""

import itertools
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from neurosym.engine import values
from neurosym.engine.plan import Plan
from neurosym.engine.runner import Outcome, Runner
from neurosym.engine.schedule import Group, Parcel, schedule
from neurosym.engine.values import Value


def run_batched(plans: Sequence[Plan], runner: Runner, device: torch.device) -> Iterator[Outcome]:
    groups = schedule(plans)
    indices = _upload([each for group in groups for each in _index_lists(group)], device)
    inbox: dict[int, list[Value]] = {}
    for group in groups:
        rows = next(indices).view(group.size, -1)
        orders = [None if feed.order is None else next(indices) for feed in group.feeds]
        deals = {field: next(indices) for field in group.parcels}
        received = [
            [v for number in feed.parcels for v in inbox.pop(number)] for feed in group.feeds
        ]
        if any(len(each) > 1 and len(set(map(values.layout, each))) > 1 for each in received):
            yield from _run_by_shape(group, rows, received, runner, inbox)
            continue
        inputs = [values.concatenate(each) for each in received]
        inputs = [
            v if o is None else values.take(v, o) for v, o in zip(inputs, orders, strict=True)
        ]
        yield (outcome := runner.run(group.target, rows, inputs))
        for field, parcels in group.parcels.items():
            output, partial = values.select(outcome.output, field), _partial(parcels, group)
            inbox.update((parcel.number, [output]) for parcel in parcels)
            if partial:
                dealt = values.split(
                    values.take(output, deals[field]), [len(p.rows) for p in partial]
                )
                inbox.update((p.number, [piece]) for p, piece in zip(partial, dealt, strict=True))


def _partial(parcels: Sequence[Parcel], group: Group) -> list[Parcel]:
    """The others are the whole output as it is, which needs no copy."""
    everything = list(range(group.size))
    return [parcel for parcel in parcels if parcel.rows != everything]


def _index_lists(group: Group) -> Iterator[list[int]]:
    yield group.table
    yield from (feed.order for feed in group.feeds if feed.order is not None)
    for parcels in group.parcels.values():
        yield [row for parcel in _partial(parcels, group) for row in parcel.rows]


def _upload(lists: Sequence[list[int]], device: torch.device) -> Iterator[Tensor]:
    """In one transfer, which the host does not wait for."""
    flat = torch.from_numpy(np.fromiter(itertools.chain.from_iterable(lists), np.int64))
    flat = (
        flat.pin_memory().to(device, non_blocking=True)
        if device.type == "cuda"
        else flat.to(device)
    )
    return iter(flat.split_with_sizes([len(each) for each in lists]))


def _run_by_shape(
    group: Group,
    rows: Tensor,
    received: Sequence[list[Value]],
    runner: Runner,
    inbox: dict[int, list[Value]],
) -> Iterator[Outcome]:
    """A group's inputs turn out to differ in shape, so it makes a call for each shape."""
    columns: list[list[Value]] = []
    for feed, pieces in zip(group.feeds, received, strict=True):
        singles = [single for piece in pieces for single in values.singles(piece)]
        columns.append(singles if feed.order is None else [singles[at] for at in feed.order])
    alike: dict[Hashable, list[int]] = {}
    for row, inputs in enumerate(zip(*columns, strict=True)):
        alike.setdefault(tuple(map(values.layout, inputs)), []).append(row)

    outputs: dict[int, Value] = {}
    for chosen in alike.values():
        joined = [values.concatenate([column[row] for row in chosen]) for column in columns]
        picked = torch.stack([rows[row] for row in chosen])
        yield (outcome := runner.run(group.target, picked, joined))
        outputs.update(zip(chosen, values.singles(outcome.output), strict=True))
    for field, parcels in group.parcels.items():
        for number, wanted in parcels:
            inbox[number] = [values.select(outputs[row], field) for row in wanted]
