"""A program as a sequence of choices, from its last step down to its first ones.

Each choice fills a hole of one type with an operation or an argument, and an operation opens a
hole for each of its arguments and inputs. So any sequence of allowed choices is well typed.
"""

import copy
import math
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from neurosym.language.builder import MAX_DEPTH, ProgramBuilder
from neurosym.language.program import Program, Ref
from neurosym.language.signatures import CLASS_READOUT, Schema
from neurosym.support.errors import NeurosymError, ProgramError

MAX_CHOICES = MAX_DEPTH


class Symbol(NamedTuple):
    """A hole, named by its type, or a choice, named by its operation or word."""

    role: Literal["step", "argument"]
    name: str


class Turn(NamedTuple):
    """A hole, and the choice that opened it, as indices into `Choices`."""

    hole: int
    parent: int


START = Turn(hole=0, parent=0)


class Choices:
    """Every hole and choice of a language. Hole 0 is the answer's, and choice 0 stands for none.

    ``words`` are the arguments on offer where a type leaves them open. A program ends in a class,
    or in a type among the ``results``.
    """

    def __init__(self, schema: Schema, words: Iterable[str], results: Container[str] = ()) -> None:
        self.schema = schema
        words = list(words)
        outputs = {name: each.output for name, each in schema.operations.items()}
        answering = [
            name
            for name, out in outputs.items()
            if schema.types[out].readout == CLASS_READOUT or out in results
        ]
        fillers = {Symbol("step", ""): answering or list(outputs)}
        for signature in schema.operations.values():
            for name in signature.arguments:
                declared = schema.types[name]
                fitting = [w for w in words if declared.literal == "word" or w.isdecimal()]
                fillers[Symbol("argument", name)] = list(declared.values or fitting)
            for name in signature.inputs:
                fillers[Symbol("step", name)] = [each for each in outputs if outputs[each] == name]

        self.holes = {hole: index for index, hole in enumerate(fillers)}
        offered = [Symbol(hole.role, name) for hole, names in fillers.items() for name in names]
        self.symbols = list(dict.fromkeys([Symbol("step", ""), *offered]))
        self.indices = {symbol: index for index, symbol in enumerate(self.symbols)}
        self.allowed = [
            [self.indices[Symbol(hole.role, name)] for name in names]
            for hole, names in fillers.items()
        ]
        self.opened = [self._holes_of(symbol) for symbol in self.symbols]
        self.hole_costs = [math.inf] * len(self.holes)
        for _ in self.holes:  # each pass settles at least one hole
            self.hole_costs = [
                min(map(self._cost, each), default=math.inf) for each in self.allowed
            ]
        self.costs = [self._cost(choice) for choice in range(len(self.symbols))]
        if self.hole_costs[START.hole] > MAX_CHOICES:
            raise NeurosymError(f"no program of {schema.name} can be written as a tree")

    def of(self, symbols: Iterable[Symbol]) -> list[tuple[Turn, int]]:
        """The choices that derive a program, from its symbols in the order of `top_down`."""
        made: list[tuple[Turn, int]] = []
        derivation = Derivation(self)
        for symbol in symbols:
            choice = self.indices.get(symbol)
            if choice not in self.allowed[derivation.turn.hole]:
                raise ProgramError(f"a question parser cannot write {symbol.name} here")
            if len(made) == MAX_CHOICES:
                raise ProgramError(f"a question parser writes at most {MAX_CHOICES} symbols")
            made.append((derivation.turn, choice))
            derivation.choose(choice)
        return made

    def allowed_table(self) -> list[list[bool]]:
        """``(hole, choice)``."""
        return [
            [each in own for each in range(len(self.symbols))] for own in map(set, self.allowed)
        ]

    def _cost(self, choice: int) -> float:
        """The fewest choices that it takes to finish what this one starts, itself included."""
        return 1 + sum(self.hole_costs[hole] for hole in self.opened[choice])

    def _holes_of(self, symbol: Symbol) -> list[int]:
        if symbol.role == "argument" or not symbol.name:
            return []
        signature = self.schema.operations[symbol.name]
        arguments = [self.holes[Symbol("argument", name)] for name in signature.arguments]
        return arguments + [self.holes[Symbol("step", name)] for name in signature.inputs]


class Derivation:
    """A program in the making."""

    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self._open = [START]
        self._made: list[str] = []

    @property
    def finished(self) -> bool:
        return not self._open

    @property
    def turn(self) -> Turn:
        return self._open[-1] if self._open else START

    @property
    def next_turn(self) -> Turn:
        """The one that waits until the current hole has been filled to its end."""
        return self._open[-2] if len(self._open) > 1 else START

    def options(self) -> Sequence[int]:
        """The choices that fit the next hole, and leave room to finish."""
        owed = sum(self._choices.hole_costs[turn.hole] for turn in self._open[:-1])
        room = MAX_CHOICES - len(self._made) - owed
        return [
            each
            for each in self._choices.allowed[self.turn.hole]
            if self._choices.costs[each] <= room
        ]

    def choose(self, choice: int, word: str | None = None) -> None:
        """An argument's choice may stand for another ``word``, such as one that was copied."""
        self._made.append(word or self._choices.symbols[choice].name)
        self._open[-1:] = [Turn(hole, choice) for hole in reversed(self._choices.opened[choice])]

    def after(self, choice: int) -> "Derivation":
        """A copy that has made one more choice."""
        other = copy.copy(self)
        other._open, other._made = self._open.copy(), self._made.copy()
        other.choose(choice)
        return other

    def program(self) -> Program:
        builder = ProgramBuilder(self._choices.schema)
        names = iter(self._made)

        def step() -> Ref:
            signature = builder.schema.operations[operation := next(names)]
            arguments = [next(names) for _ in signature.arguments]
            return builder.call(operation, *[step() for _ in signature.inputs], arguments=arguments)

        step()
        return builder.build()


def top_down(program: Program) -> Iterator[Symbol]:
    """A step that is read twice comes twice."""
    waiting = [Ref(len(program) - 1)]
    while waiting:
        index, field = waiting.pop()
        if field is not None:
            raise ProgramError("a question parser cannot write steps with several outputs")
        step = program.steps[index]
        yield Symbol("step", step.operation)
        yield from (Symbol("argument", str(argument)) for argument in step.arguments)
        waiting += reversed(step.inputs)
