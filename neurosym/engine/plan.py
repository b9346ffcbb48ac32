"""From a program to the module calls that run it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from torch import Tensor, nn

from neurosym.engine.blueprint import Blueprint
from neurosym.engine.module import Call
from neurosym.engine.structures import Structure
from neurosym.engine.values import Value, leaves
from neurosym.engine.vocabulary import NO_WORD, UNKNOWN_WORD
from neurosym.language.program import Program, Ref, Step
from neurosym.language.signatures import Schema
from neurosym.support.errors import NeurosymError, ProgramError

Role: TypeAlias = Literal["stem", "step", "reading", "answer"]


class Target(NamedTuple):
    """A module, and the job that it is called for."""

    role: Role
    name: str


class Node(NamedTuple):
    """One call for one step. ``inputs`` refer to earlier nodes."""

    target: Target
    step: int
    inputs: tuple[Ref, ...]


class Plan(NamedTuple):
    """The calls of one program, and the examples that run it.

    Node ``i`` is step ``i``, and read-outs follow. ``codes`` has a step's part of a `Call`'s rows.
    """

    examples: list[int]
    nodes: list[Node]
    codes: list[tuple[int, ...]]


class Outcome(NamedTuple):
    target: Target
    call: Call
    output: Value


class Runner(NamedTuple):
    """Makes the calls of one forward pass, in whatever grouping an executor chooses."""

    module: Callable[[Target], nn.Module]
    inputs: Mapping[str, Tensor]
    tracing: bool

    def run(self, target: Target, rows: Tensor, inputs: Sequence[Value]) -> Outcome:
        call = Call(rows, self.inputs, self.tracing)
        try:
            output = self.module(target)(call, *inputs)
        except Exception as error:
            shapes = [tuple(getattr(leaf, "shape", ())) for each in inputs for leaf in leaves(each)]
            error.add_note(f"raised by the module {target.name}, on inputs of shapes {shapes}")
            raise
        for leaf in leaves(output):
            if not isinstance(leaf, Tensor) or leaf.shape[:1] != (len(call),):
                found = tuple(leaf.shape) if isinstance(leaf, Tensor) else type(leaf).__name__
                raise NeurosymError(
                    f"expected tensors or a NamedTuple of them with a first axis of {len(call)}, "
                    f"but it returned {found}",
                    at=f"module {target.name}",
                )
        return Outcome(target, call, output)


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

    def plan(self, program: Program, examples: list[int], *, read_steps: bool) -> Plan:
        wiring = self._structure(program)
        nodes = [
            Node(self._target(index, step), index, inputs)
            for index, (step, inputs) in enumerate(zip(program.steps, wiring, strict=True))
        ]
        last = len(program) - 1
        nodes.append(Node(Target("answer", self.readout(program)), last, (Ref(last),)))
        if read_steps:
            nodes += [
                Node(self._readouts[step.type], index, (Ref(index),))
                for index, step in enumerate(program.steps[:last])
                if step.type in self._readouts
            ]
        return Plan(examples, nodes, [self._code(step) for step in program.steps])

    def readout(self, program: Program) -> str:
        if program.result_type not in self._readouts:
            raise ProgramError(f"the network has no read-out for a result of {program.result_type}")
        return self._readouts[program.result_type].name

    def _target(self, index: int, step: Step) -> Target:
        if step.operation not in self._turns:
            raise ProgramError(
                f"the network has no module for {step.operation}", at=f"step {index}"
            )
        turns = self._turns[step.operation]
        return turns[index % len(turns)]

    def _code(self, step: Step) -> tuple[int, ...]:
        code: tuple[int, ...] = (self._vocabulary.operation_ids[step.operation],)
        for argument in step.arguments:
            word = self._vocabulary.word_ids.get(str(argument), UNKNOWN_WORD)
            code += (word, argument if isinstance(argument, int) else 0)
        return code + (NO_WORD, 0) * (self._slots - len(step.arguments))
