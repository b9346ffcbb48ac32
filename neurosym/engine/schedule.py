"""Which steps of a batch run together, in what order, and where their outputs go.

A task is one node of one plan, for all the examples that run that plan. Tasks whose inputs are
ready wait in queues by module and arity. A queue that can grow no more runs first. Otherwise it is
the one with the longest way still to go, discounted by how much it is about to grow. All of this is
settled before any module runs, so that every index goes to the device at once.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from neurosym.engine.plan import Plan, Target


class Parcel(NamedTuple):
    """Some ``rows`` of a group's output, or of one field of it, for one later group's input."""

    number: int
    rows: list[int]


class Feed(NamedTuple):
    """One input of a group: these parcels, joined, and then their rows put in ``order``."""

    parcels: list[int]
    order: list[int] | None


class Group(NamedTuple):
    """One call. ``table`` is its `Call`'s rows, flat, and ``parcels`` are by field."""

    target: Target
    size: int
    table: list[int]
    feeds: list[Feed]
    parcels: dict[str | None, list[Parcel]]


class _Tasks:
    """Parallel lists, which are quicker to build and read than an object for each task."""

    def __init__(self, plans: Sequence[Plan]) -> None:
        self.targets = [target for plan in plans for target in plan.targets]
        self.codes = [code for plan in plans for code in plan.codes]
        self.examples = [plan.examples for plan in plans for _ in plan.targets]
        self.inputs = [refs for plan in plans for refs in plan.inputs]
        self.firsts: list[int] = []  # the task that a plan's references count from
        for plan in plans:
            self.firsts += [len(self.firsts)] * len(plan.targets)


def schedule(plans: Sequence[Plan]) -> list[Group]:
    tasks = _Tasks(plans)
    groups: list[Group] = []
    places: list[tuple[int, range]] = [(0, range(0))] * len(tasks.targets)
    parcel_count = 0
    for members in _in_order(tasks):
        table: list[int] = []
        size = 0
        for task in members:
            for example in tasks.examples[task]:
                table.append(example)
                table += tasks.codes[task]
            places[task] = len(groups), range(size, size := size + len(tasks.examples[task]))

        feeds = []
        for slot in range(len(tasks.inputs[members[0]])):
            sources, order = _sources(tasks, members, slot, places)
            numbers = range(parcel_count, parcel_count := parcel_count + len(sources))
            for number, ((maker, field), rows) in zip(numbers, sources.items(), strict=True):
                groups[maker].parcels.setdefault(field, []).append(Parcel(number, rows))
            feeds.append(Feed(list(numbers), order))
        groups.append(Group(tasks.targets[members[0]], size, table, feeds, {}))
    return groups


def _sources(
    tasks: _Tasks, members: Sequence[int], slot: int, places: Sequence[tuple[int, range]]
) -> tuple[dict[tuple[int, str | None], list[int]], list[int] | None]:
    """The rows that one input needs of each group and field, and how to sort them once joined."""
    wanted: dict[tuple[int, str | None], list[int]] = {}
    spans: list[tuple[list[int], int, int]] = []
    in_order = True
    for task in members:
        source, field = tasks.inputs[task][slot]
        maker, rows = places[tasks.firsts[task] + source]
        taken = wanted.setdefault((maker, field), [])
        if taken and taken is not spans[-1][0]:
            in_order = False
        spans.append((taken, len(taken), len(rows)))
        taken += rows
    if in_order:
        return wanted, None
    starts, total = {}, 0
    for taken in wanted.values():
        starts[id(taken)], total = total, total + len(taken)
    return wanted, [starts[id(taken)] + at + i for taken, at, count in spans for i in range(count)]


@attrs.define(eq=False)
class _Queue:
    """The tasks of one module and arity.

    Attributes:
        left: How many have yet to run.
        ready: Those whose inputs are there.
        way_to_go: The longest chain of calls that waits for one of those.
        coming: How many of their inputs are ready to be made in other queues.
    """

    left: int = 0
    ready: list[int] = attrs.field(factory=list)
    way_to_go: int = 0
    coming: int = 0

    def priority(self) -> tuple[bool, float]:
        count = len(self.ready)
        return count == self.left, self.way_to_go * count / (count + self.coming)


def _in_order(tasks: _Tasks) -> Iterator[list[int]]:
    missing = list(map(len, tasks.inputs))
    by_kind: dict[tuple[Target, int], _Queue] = defaultdict(_Queue)
    queues = [by_kind[kind] for kind in zip(tasks.targets, missing, strict=True)]
    readers: list[list[int]] = [[] for _ in queues]
    way_to_go = [0] * len(queues)
    for task in reversed(range(len(queues))):
        queues[task].left += 1
        for source, _ in tasks.inputs[task]:
            source += tasks.firsts[task]
            readers[source].append(task)
            if way_to_go[source] <= way_to_go[task]:
                way_to_go[source] = way_to_go[task] + 1

    def make_ready(task: int) -> None:
        queue = queues[task]
        queue.ready.append(task)
        if way_to_go[task] > queue.way_to_go:
            queue.way_to_go = way_to_go[task]
        for reader in readers[task]:
            queues[reader].coming += queues[reader] is not queue

    for task in [task for task, count in enumerate(missing) if not count]:
        make_ready(task)
    while waiting := [queue for queue in by_kind.values() if queue.ready]:
        queue = max(waiting, key=_Queue.priority)
        members, queue.ready, queue.way_to_go = queue.ready, [], 0
        queue.left -= len(members)
        yield members
        for task in members:
            for reader in readers[task]:
                queues[reader].coming -= queues[reader] is not queue
                missing[reader] -= 1
                if not missing[reader]:
                    make_ready(reader)
