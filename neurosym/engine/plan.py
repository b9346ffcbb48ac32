"""From a program to the module calls that run it."""

from collections.abc import Mapping, Sequence, Set
from typing import Literal, NamedTuple, TypeAlias

from neurosym.engine.blueprint import Blueprint
from neurosym.engine.structures import Structure
from neurosym.engine.vocabulary import NO_WORD, UNKNOWN_WORD
from neurosym.language.program import Argument, Program, Ref
from neurosym.language.signatures import Schema
from neurosym.support.errors import ProgramError

Role: TypeAlias = Literal["stem", "step", "reading", "answer"]


class Target(NamedTuple):
    """A module, the job that it is called for, and `Call.tokens_read`."""

    role: Role
    name: str
    tokens_read: int | None = None


class Plan(NamedTuple):
    """The calls of one program, as parallel lists, and the examples that run it.

    ``inputs`` refer to earlier calls. ``codes`` are `Call`'s rows, without the example.
    """

    examples: list[int]
    targets: list[Target]
    inputs: list[tuple[Ref, ...]]
    codes: list[tuple[int, ...]]


class Savings(NamedTuple):
    """Which modules are `Shortcuts.repeatable`, and each read-out's `Shortcuts.tokens_read`."""

    repeatable: Set[str]
    tokens_read: Mapping[str, int | None]


class Planner:
    """Binds steps to a blueprint's modules, and wires them by a structure."""

    def __init__(self, schema: Schema, blueprint: Blueprint, structure: Structure) -> None:
        self._structure = structure
        self._vocabulary = blueprint.vocabulary
        self._slots = max(1, *(len(each.arguments) for each in schema.operations.values()))
        self._turns: dict[str, list[Target]] = {}
        for name, part in blueprint.modules.items():
            for operation in part.operations:
                self._turns.setdefault(operation, []).append(Target("step", name))
        self._readouts = {
            name: Target("reading", declared.readout)
            for name, declared in schema.types.items()
            if declared.readout in blueprint.readouts
        }

    def plan(
        self, program: Program, examples: list[int], *, read_steps: bool, savings: Savings | None
    ) -> Plan:
        """With ``savings``, only the answer is sure to be computed."""
        targets, codes = [], []
        for index, (operation, arguments, _, _) in enumerate(program.steps):
            if (turns := self._turns.get(operation)) is None:
                raise ProgramError(f"the network has no module for {operation}", at=f"step {index}")
            targets.append(turns[index % len(turns)])
            codes.append(
                (index, self._vocabulary.operation_ids[operation], *self._coded(arguments))
            )
        plan = Plan(examples, targets, list(self._structure(program)), codes)
        readout = self.readout(program)
        if savings:
            targets[-1] = Target("step", targets[-1].name, savings.tokens_read.get(readout))
            if _may_waste(plan.inputs):
                plan = _without_waste(plan, program, savings.repeatable)

        readings = [(len(plan.targets) - 1, Target("answer", readout))]
        for index, step in enumerate(program.steps[:-1] if read_steps else ()):
            if step.type in self._readouts:
                readings.append((index, self._readouts[step.type]))
        for index, target in readings:
            plan.targets.append(target)
            plan.inputs.append((Ref(index),))
            plan.codes.append(plan.codes[index])
        return plan

    def readout(self, program: Program) -> str:
        if program.result_type not in self._readouts:
            raise ProgramError(f"the network has no read-out for a result of {program.result_type}")
        return self._readouts[program.result_type].name

    def _coded(self, arguments: Sequence[Argument]) -> list[int]:
        code: list[int] = []
        for each in arguments:
            word = self._vocabulary.word_ids.get(str(each), UNKNOWN_WORD)
            code += word, each if isinstance(each, int) else 0
        return code + [NO_WORD, 0] * (self._slots - len(arguments))


def _may_waste(wiring: Sequence[tuple[Ref, ...]]) -> bool:
    """A quick look for unread calls, or for equal ones, which in a tree start from equal leaves."""
    read = {source for refs in wiring for source, _ in refs}
    return wiring.count(()) > 1 or len(read) < len(wiring) - 1


def _without_waste(plan: Plan, program: Program, repeatable: Set[str]) -> Plan:
    """Only the calls that the last one needs, and each repeatable one only once."""
    last = len(plan.targets) - 1
    needed = {last}
    for index in range(last, 0, -1):
        if index in needed:
            needed.update([source for source, _ in plan.inputs[index]])

    kept = Plan(plan.examples, [], [], [])
    known: dict[object, int] = {}
    moved: dict[int, int] = {}
    for index in sorted(needed):
        target, code = plan.targets[index], plan.codes[index]
        refs = tuple([Ref(moved[source], field) for source, field in plan.inputs[index]])
        # The codes would not do, since all unknown words share one.
        step = program.steps[index]
        identity = (
            (target, refs, step.operation, step.arguments) if target.name in repeatable else index
        )
        moved[index] = known.setdefault(identity, len(known))
        if moved[index] == len(kept.targets):
            kept.targets.append(target)
            kept.inputs.append(refs)
            kept.codes.append(code)
    return kept
