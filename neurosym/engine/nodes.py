"""The calls of a whole batch as one graph, in which equal calls on one image are one node."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from neurosym.engine.plan import Plan, Target


class Nodes(NamedTuple):
    """Parallel lists, which are quicker to build and read than an object for each node.

    Attributes:
        inputs: Earlier nodes, each with the field that is read of it.
        examples: Those that a node has a row for.
        uses: For how many of the programs' steps each of its rows stands.
    """

    targets: list[Target]
    codes: list[tuple[int, ...]]
    inputs: list[list[tuple[int, str | None]]]
    examples: list[list[int]]
    uses: list[int]


def merged(plans: Sequence[Plan]) -> Nodes:
    targets, codes, inputs, examples, uses = nodes = Nodes([], [], [], [], [])
    by_image: dict[int, dict[Hashable, int]] = {}
    for plan in plans:
        known = {} if plan.image is None else by_image.setdefault(plan.image, {})
        own: list[int] = []
        for target, refs, code, identity in zip(
            plan.targets, plan.inputs, plan.codes, plan.identities, strict=True
        ):
            node = new = len(targets)
            sources = [(own[source], field) for source, field in refs]
            if identity is not None:
                node = known.setdefault((target, identity, *sources), new)
            own.append(node)
            if node != new:
                uses[node] += 1
                continue
            targets.append(target)
            codes.append(code)
            inputs.append(sources)
            examples.append(plan.examples)
            uses.append(1)
    return nodes
