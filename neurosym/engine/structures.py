"""Structures: which earlier outputs each step's module is given."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from neurosym.language.program import Program, Ref

Structure: TypeAlias = Callable[[Program], Sequence[tuple[Ref, ...]]]
"""A pure function that gives, for each step, the earlier outputs that its module reads."""


def tree(program: Program) -> Sequence[tuple[Ref, ...]]:
    """Follow the program's own graph."""
    return [step.inputs for step in program.steps]


def stack(program: Program) -> Sequence[tuple[Ref, ...]]:
    """Thread one value through the steps, in program order."""
    return [(Ref(index - 1),) if index else () for index in range(len(program))]


def last(program: Program) -> Sequence[tuple[Ref, ...]]:
    """Join nothing, so that the last step's module answers alone."""
    return [()] * len(program)
