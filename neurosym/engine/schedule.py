"""Which steps of a batch run together, in what order, and where their outputs go.

A node is one call of one plan, for all the examples that run that plan. Nodes whose inputs are
ready wait in queues by module and arity. A queue that can grow no more runs first. Otherwise it is
the one with the longest way still to go, discounted by how much it is about to grow. All of this is
settled before any module runs, so that every index goes to the device at once.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from neurosym.engine.nodes import Nodes
from neurosym.engine.plan import Target


class Slice(NamedTuple):
    """Some ``rows`` of a group's output, or of one field of it, for one later group's input."""

    number: int
    rows: list[int]


class Gather(NamedTuple):
    """One input of a group: these slices, joined, and then their rows put in ``order``."""

    slices: list[int]
    order: list[int] | None


class Group(NamedTuple):
    """One call. ``table`` is its `Call`'s rows, flat, and ``slices`` are by field.

    ``uses`` has for how many steps each row stands, unless that is one for all.
    """

    target: Target
    size: int
    table: list[int]
    uses: list[int] | None
    gathers: list[Gather]
    slices: dict[str | None, list[Slice]]

    def places(self) -> list[tuple[int, int]]:
        """Each row's example and step."""
        width = len(self.table) // self.size
        return list(zip(self.table[::width], self.table[1::width], strict=True))


def schedule(nodes: Nodes) -> list[Group]:
    groups: list[Group] = []
    places: list[tuple[int, range]] = [(0, range(0))] * len(nodes.targets)
    slice_count = 0
    for members in _in_order(nodes):
        table: list[int] = []
        size = 0
        for node in members:
            for example in nodes.examples[node]:
                table.append(example)
                table += nodes.codes[node]
            places[node] = len(groups), range(size, size := size + len(nodes.examples[node]))

        gathers = []
        for slot in range(len(nodes.inputs[members[0]])):
            sources, order = _sources(nodes, members, slot, places)
            numbers = range(slice_count, slice_count := slice_count + len(sources))
            for number, ((maker, field), rows) in zip(numbers, sources.items(), strict=True):
                groups[maker].slices.setdefault(field, []).append(Slice(number, rows))
            gathers.append(Gather(list(numbers), order))
        uses = [nodes.uses[node] for node in members for _ in nodes.examples[node]]
        target, shared = nodes.targets[members[0]], sum(uses) > size
        groups.append(Group(target, size, table, uses if shared else None, gathers, {}))
    return groups


def _sources(
    nodes: Nodes, members: Sequence[int], slot: int, places: Sequence[tuple[int, range]]
) -> tuple[dict[tuple[int, str | None], list[int]], list[int] | None]:
    """The rows that one input needs of each group and field, and how to sort them once joined."""
    wanted: dict[tuple[int, str | None], list[int]] = {}
    spans: list[tuple[list[int], int, int]] = []
    in_order = True
    for node in members:
        source, field = nodes.inputs[node][slot]
        maker, rows = places[source]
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
    """The nodes of one module and arity.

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


def _in_order(nodes: Nodes) -> Iterator[list[int]]:
    missing = list(map(len, nodes.inputs))
    by_kind: dict[tuple[Target, int], _Queue] = defaultdict(_Queue)
    queues = [by_kind[kind] for kind in zip(nodes.targets, missing, strict=True)]
    readers: list[list[int]] = [[] for _ in queues]
    way_to_go = [0] * len(queues)
    for node in reversed(range(len(queues))):
        queues[node].left += 1
        for source, _ in nodes.inputs[node]:
            readers[source].append(node)
            if way_to_go[source] <= way_to_go[node]:
                way_to_go[source] = way_to_go[node] + 1

    def make_ready(node: int) -> None:
        queue = queues[node]
        queue.ready.append(node)
        if way_to_go[node] > queue.way_to_go:
            queue.way_to_go = way_to_go[node]
        for reader in readers[node]:
            queues[reader].coming += queues[reader] is not queue

    for node in [node for node, count in enumerate(missing) if not count]:
        make_ready(node)
    while waiting := [queue for queue in by_kind.values() if queue.ready]:
        queue = max(waiting, key=_Queue.priority)
        members, queue.ready, queue.way_to_go = queue.ready, [], 0
        queue.left -= len(members)
        yield members
        for node in members:
            for reader in readers[node]:
                queues[reader].coming -= queues[reader] is not queue
                missing[reader] -= 1
                if not missing[reader]:
                    make_ready(reader)
