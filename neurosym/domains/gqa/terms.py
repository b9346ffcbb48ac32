"""From the steps of any spelling to one checked program, whose order gives no answer away."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from neurosym.data.terms import Term
from neurosym.domains.gqa.words import tidy
from neurosym.language.builder import MAX_DEPTH, MAX_STEPS, ProgramBuilder, too_many_steps
from neurosym.language.english import singular
from neurosym.language.program import Ref, Step
from neurosym.language.signatures import Schema
from neurosym.support.errors import ProgramError, RecordError

_CHOICES = ("choose", "choose_attr", "choose_n")


@contextmanager
def at_step(index: int) -> Iterator[None]:
    try:
        yield
    except RecordError as error:
        if not isinstance(error, ProgramError):
            raise ProgramError(error.cause, at=f"step {index}") from None
        error.places.insert(0, f"step {index}")
        raise


def assemble(terms: Sequence[Term], builder: ProgramBuilder) -> None:
    """Check the terms as the file numbers them, and then add them in their final form."""
    if len(terms) > MAX_STEPS:
        raise too_many_steps()
    draft = ProgramBuilder(builder.schema)
    for index, term in enumerate(terms):
        with at_step(index):
            operation = builder.schema.operation(term.operation)
            arguments = _arguments(operation, term.arguments, builder.schema)
            draft.call(operation, *map(Ref, term.inputs), arguments=arguments)
    written = draft.build().steps
    steps = [_about_whole_scene(step, written) for step in written]
    if any(step.operation == "choose_subj" for step in steps):
        order = _neutral_order(steps)
    else:
        read = {source.step for step in steps for source in step.inputs} | {len(steps) - 1}
        order = [i for i, step in enumerate(steps) if i in read or not _is_scene(step)]
    added: dict[int, Ref] = {}
    for index in order:
        step = steps[index]
        inputs = [added[source.step] for source in step.inputs]
        added[index] = builder.call(step.operation, *inputs, arguments=step.arguments)


def _arguments(operation: str, given: Sequence[str], schema: Schema) -> list[str]:
    words = [tidy(word) for word in given]
    types = schema.operations[operation].arguments
    for slot, (word, type_name) in enumerate(zip(words, types, strict=False)):
        if not word:
            raise ProgramError(f"the {type_name} of {operation} is empty")
        if type_name == "Name":  # as in Meta Module Network's files
            words[slot] = singular(word)
    if operation.startswith("choose"):  # GQA lists the right option first
        words[-2:] = sorted(words[-2:])
    return words


def _is_scene(step: Step) -> bool:
    return (step.operation, step.arguments) == ("select", ("scene",))


def _about_whole_scene(step: Step, steps: Sequence[Step]) -> Step:
    if len(step.inputs) != 1 or not _is_scene(steps[step.inputs[0].step]):
        return step
    if step.operation in ("query", "verify"):
        return step._replace(operation=f"{step.operation}_f", inputs=())
    if step.operation in _CHOICES:
        return step._replace(operation="choose_f", arguments=step.arguments[-2:], inputs=())
    return step


def _neutral_order(steps: list[Step]) -> list[int]:
    """Sort the inputs of each ``choose_subj`` in place, and list the steps as they are needed.

    GQA puts the branch of the right answer first.
    """
    levels: list[int] = []
    for step in steps:
        levels.append(max((levels[source.step] + 1 for source in step.inputs), default=0))
    if max(levels) > MAX_DEPTH:
        raise ProgramError(f"the program is nested deeper than the limit of {MAX_DEPTH}")

    def needed(index: int, found: dict[int, None]) -> dict[int, None]:
        if index not in found:
            for source in steps[index].inputs:
                needed(source.step, found)
            found[index] = None
        return found

    def wording(source: Ref) -> list[str]:
        return [steps[index].label for index in needed(source.step, {})]

    for index, step in enumerate(steps):
        if step.operation == "choose_subj":
            steps[index] = step._replace(inputs=tuple(sorted(step.inputs, key=wording)))
    return list(needed(len(steps) - 1, {}))
