"""Programs in records. A step's input is a position, or ``{"step": 2, "field": "left"}``."""

from neurosym.data.formats.records import (
    as_int,
    as_list,
    as_record,
    is_parallel_lists,
    lookup,
    unprinted,
)
from neurosym.language.builder import ProgramBuilder
from neurosym.language.language import Language
from neurosym.language.program import Program, Ref
from neurosym.language.tokens import add_tokens
from neurosym.support.errors import ProgramError, RecordError, brief


def read_any_form(given: object, language: Language) -> Program:
    """From text, or from a list of steps or of tokens."""
    if isinstance(program := unprinted(given), str):
        return language.parse(program)
    if not (isinstance(program, list) or is_parallel_lists(program)):
        raise RecordError(f"a program is text or a list of steps, found {brief(given)}")
    steps, builder = as_list(program, "the program"), language.builder()
    if all(isinstance(each, str) for each in steps):
        add_tokens(map(str, steps), builder)
        return builder.build()
    for index, step in enumerate(steps):
        try:
            _add_step(step, builder)
        except RecordError as error:
            raise ProgramError(error.cause, at=f"step {index}") from None
    return builder.build()


def write_steps(program: Program) -> list[dict[str, object]]:
    return [
        {
            "function": step.operation,
            "inputs": [ref.step if ref.field is None else ref._asdict() for ref in step.inputs],
            "value_inputs": list(step.arguments),
        }
        for step in program.steps
    ]


def _add_step(value: object, builder: ProgramBuilder) -> None:
    step = as_record(value)
    operation = lookup(step, "function", "type")
    if operation is None and "op" in step:
        advice = "give the dataset's own, which NS-CL keeps as program_raw"
        raise ProgramError(f'a step with an "op" is in NS-CL\'s form, which is not read; {advice}')
    if not isinstance(operation, str):
        raise ProgramError(f'expected an operation under "function" or "type", found {brief(step)}')
    inputs = lookup(step, "inputs")
    arguments = lookup(step, "value_inputs", "side_inputs") or step.get("side_inputs") or []
    sources = [] if inputs is None else as_list(inputs, "inputs")
    builder.call(
        operation,
        *map(_read_input, sources),
        arguments=[str(argument) for argument in as_list(arguments, "value_inputs")],
    )


def _read_input(source: object) -> Ref:
    if not isinstance(source, dict):
        return Ref(as_int(source, "inputs"))
    field = lookup(source, "field")
    return Ref(as_int(lookup(source, "step"), "inputs"), None if field is None else str(field))
