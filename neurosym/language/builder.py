"""The one check that every program passes, whatever form it came in."""

import functools
from collections.abc import Sequence

from neurosym.language.program import Argument, Program, Ref, Step
from neurosym.language.signatures import Schema
from neurosym.support.errors import ProgramError, plural, suggestion

MAX_STEPS = 10_000
MAX_DEPTH = 200

# A dataset has millions of steps but few distinct ones, so equal steps share one object.
_shared_step = functools.lru_cache(maxsize=2**16)(Step)


class ProgramBuilder:
    """Assembles a `Program` step by step, and refuses a step that does not check.

    Get one from `Language.builder`.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._steps: list[Step] = []

    def call(self, operation: str, *inputs: Ref, arguments: Sequence[Argument] = ()) -> Ref:
        """Add a step, and return its output for later steps to read."""
        if len(self._steps) == MAX_STEPS:
            raise too_many_steps()
        name = self.schema.operation(str(operation))  # a lowering may well pass Lark's tokens
        signature = self.schema.operations[name]
        _check_count(name, "argument", signature.arguments, len(arguments))
        _check_count(name, "input", signature.inputs, len(inputs))
        for slot, expected in enumerate(signature.inputs):
            if (found := self.type_of(inputs[slot])) != expected:
                which = "its input" if len(inputs) == 1 else f"input {slot + 1} of {len(inputs)}"
                raise ProgramError(f"{name} takes {expected}, but {which} is {found}")
        values = tuple(map(self.schema.argument, arguments, signature.arguments))
        self._steps.append(_shared_step(name, values, inputs, signature.output))
        return Ref(len(self._steps) - 1)

    def field(self, record: Ref, name: str) -> Ref:
        """One of the outputs of a step that has several."""
        if record.field is not None:
            raise ProgramError(f"{record.field} is itself a field; only a step's output has any")
        selected = Ref(record.step, name)
        self.type_of(selected)
        return selected

    def type_of(self, ref: Ref) -> str:
        if not 0 <= ref.step < len(self._steps):
            raise ProgramError(_unreadable(ref.step, reader=len(self._steps)))
        name = self._steps[ref.step].type
        if ref.field is None:
            return name
        fields = self.schema.types[name].fields
        if ref.field not in fields:
            raise ProgramError(f"{name} has no field {ref.field}{suggestion(ref.field, fields)}")
        return fields[ref.field]

    def build(self) -> Program:
        if not self._steps:
            raise ProgramError("the program has no steps")
        return Program(tuple(self._steps))


def too_many_steps() -> ProgramError:
    return ProgramError(f"the program is over the limit of {MAX_STEPS:,} nodes")


def _check_count(operation: str, noun: str, expected: tuple[str, ...], found: int) -> None:
    if found != len(expected):
        types = f" ({', '.join(expected)})" if expected else ""
        raise ProgramError(
            f"{operation} takes {plural(len(expected), noun)}{types}, but is given {found}"
        )


def _unreadable(step: int, reader: int) -> str:
    if step < 0:
        return f"it reads step {step}, but steps are numbered from 0"
    if step == reader:
        return "it reads its own output, a cycle; a step may read only earlier steps"
    return (
        f"it reads step {step}, a forward reference or a cycle; a step may read only earlier steps"
    )
