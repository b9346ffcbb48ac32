"""From a program to the module calls that run it."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from typing import Literal, NamedTuple, TypeAlias

from neurosym.engine.blueprint import Blueprint
from neurosym.engine.structures import Structure
from neurosym.engine.vocabulary import NO_WORD, UNKNOWN_WORD
from neurosym.language.program import Argument, Program, Ref
from neurosym.language.signatures import Schema
from neurosym.support.errors import ProgramError

Role: TypeAlias = Literal["stem", "step", "reading", "answer"]
_REMEMBERED = 8192


class Target(NamedTuple):
    """A module, the job that it is called for, and `Call.tokens_read`."""

    role: Role
    name: str
    tokens_read: int | None = None


class Plan(NamedTuple):
    """The calls of one program, as parallel lists, and the examples that run it.

    Attributes:
        image: If not None, the plans that have the same one may share calls.
        inputs: References to earlier calls.
        codes: `Call`'s rows, without the example.
        identities: What a repeatable call is told, and None for any other.
    """

    examples: list[int]
    image: int | None
    targets: Sequence[Target]
    inputs: Sequence[tuple[Ref, ...]]
    codes: list[tuple[int, ...]]
    identities: list[Hashable | None]


class Savings(NamedTuple):
    """What a plan may leave out.

    Attributes:
        repeatable: The modules that are `Shortcuts.repeatable`.
        tokens_read: Each read-out's `Shortcuts.tokens_read`.
    """

    repeatable: Set[str]
    tokens_read: Mapping[str, int | None]


class _Shape(NamedTuple):
    """All of a program but its arguments, and what is wanted of it."""

    operations: tuple[str, ...]
    types: tuple[str, ...]
    wiring: tuple[tuple[Ref, ...], ...]
    read_steps: bool
    only_needed: bool
    tokens_read: int | None


class _Calls(NamedTuple):
    """What all plans of one shape have in common. ``steps`` are the calls' places in a program."""

    steps: list[int]
    targets: list[Target]
    inputs: list[tuple[Ref, ...]]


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

    def __getstate__(self) -> dict[str, object]:
        return {name: each for name, each in vars(self).items() if not hasattr(each, "cache_info")}

    def plan(
        self,
        program: Program,
        examples: list[int],
        image: int | None,
        *,
        read_steps: bool,
        savings: Savings | None,
    ) -> Plan:
        """With ``savings``, only what is read out is sure to be computed."""
        operations, arguments, _, types = zip(*program.steps, strict=True)
        readout, prunes = self.readout(program), savings is not None and not read_steps
        tokens_read = savings.tokens_read.get(readout) if savings and prunes else None
        wiring = tuple(map(tuple, self._structure(program)))
        calls = self._calls(_Shape(operations, types, wiring, read_steps, prunes, tokens_read))

        # The codes would not do as identities, since all unknown words share one.
        told, code = list(zip(operations, arguments, strict=True)), self._code
        repeatable = savings.repeatable if savings else ()
        identities: list[Hashable | None] = [
            told[step] if role == "step" and name in repeatable else None
            for step, (role, name, _) in zip(calls.steps, calls.targets, strict=True)
        ]
        codes = [(step, *code(told[step])) for step in calls.steps]
        return Plan(examples, image, calls.targets, calls.inputs, codes, identities)

    def readout(self, program: Program) -> str:
        if program.result_type not in self._readouts:
            raise ProgramError(f"the network has no read-out for a result of {program.result_type}")
        return self._readouts[program.result_type].name

    @functools.cached_property
    def _calls(self) -> Callable[[_Shape], _Calls]:
        return functools.lru_cache(_REMEMBERED)(self._new_calls)

    @functools.cached_property
    def _code(self) -> Callable[[tuple[str, tuple[Argument, ...]]], tuple[int, ...]]:
        return functools.lru_cache(_REMEMBERED)(self._new_code)

    def _new_calls(self, shape: _Shape) -> _Calls:
        modules = []
        for step, operation in enumerate(shape.operations):
            if (turns := self._turns.get(operation)) is None:
                raise ProgramError(f"the network has no module for {operation}", at=f"step {step}")
            modules.append(turns[step % len(turns)])
        modules[-1] = Target("step", modules[-1].name, shape.tokens_read)

        last = len(modules) - 1
        steps = _needed(shape.wiring) if shape.only_needed else list(range(last + 1))
        inputs = [shape.wiring[step] for step in steps]
        if len(steps) <= last:
            places = {step: place for place, step in enumerate(steps)}
            inputs = [
                tuple(Ref(places[source], field) for source, field in each) for each in inputs
            ]
        calls = _Calls(steps, [modules[step] for step in steps], inputs)

        readings = [(len(steps) - 1, Target("answer", self._readouts[shape.types[last]].name))]
        for step, result in enumerate(shape.types[:last] if shape.read_steps else ()):
            if result in self._readouts:
                readings.append((step, self._readouts[result]))
        for place, target in readings:
            calls.steps.append(steps[place])
            calls.targets.append(target)
            calls.inputs.append((Ref(place),))
        return calls

    def _new_code(self, told: tuple[str, tuple[Argument, ...]]) -> tuple[int, ...]:
        operation, arguments = told
        code = [self._vocabulary.operation_ids[operation]]
        for each in arguments:
            word = self._vocabulary.word_ids.get(str(each), UNKNOWN_WORD)
            code += word, each if isinstance(each, int) else 0
        return *code, *[NO_WORD, 0] * (self._slots - len(arguments))


def _needed(wiring: Sequence[tuple[Ref, ...]]) -> list[int]:
    """The last step, and those that it depends on."""
    needed = {len(wiring) - 1}
    for step in range(len(wiring) - 1, 0, -1):
        if step in needed:
            needed.update([source for source, _ in wiring[step]])
    return sorted(needed)
