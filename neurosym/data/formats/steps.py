"""Programs as JSON: a list of steps that name their inputs by position."""

from neurosym.data.formats.records import as_int, as_list, as_record, lookup
from neurosym.language.builder import ProgramBuilder
from neurosym.language.language import Language
from neurosym.language.program import Program, Ref
from neurosym.support.errors import ProgramError, RecordError, brief


def read_steps(steps: list[object], language: Language) -> Program:
    builder = language.builder()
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
            "inputs": [source.step for source in step.inputs],
            "value_inputs": list(step.arguments),
        }
        for step in program.steps
    ]


def _add_step(value: object, builder: ProgramBuilder) -> None:
    step = as_record(value)
    operation = lookup(step, "function", "type")
    if not isinstance(operation, str):
        raise ProgramError(f'expected an operation under "function" or "type", found {brief(step)}')
    inputs = lookup(step, "inputs")
    arguments = lookup(step, "value_inputs") or lookup(step, "side_inputs") or []
    sources = [] if inputs is None else as_list(inputs, "inputs")
    builder.call(
        operation,
        *[Ref(as_int(source, "inputs")) for source in sources],
        arguments=[str(argument) for argument in as_list(arguments, "value_inputs")],
    )
