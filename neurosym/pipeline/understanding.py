"""From examples that have only their text to examples with programs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import attrs

from neurosym.data.answers import spell
from neurosym.data.domain import Domain
from neurosym.data.examples import Example, Invalid
from neurosym.language.language import Language
from neurosym.language.parsers import ParsedQuestion, QuestionParser
from neurosym.support.errors import NeurosymError, RecordError, brief, located, plural

if TYPE_CHECKING:
    from neurosym.pipeline.model import Model


class Understood(NamedTuple):
    example: Example | Invalid
    unknown_words: tuple[str, ...] = ()


def understand(
    examples: Sequence[Example | Invalid], model: "Model", parser: QuestionParser | None
) -> list[Understood]:
    """Parse the examples that need it. One that fails comes back as an `Invalid`."""
    parser = parser or model.parser

    def needs_parsing(example: Example) -> bool:
        return not (example.program or model.routine) and example.question is not None

    def parsed(waiting: Sequence[Example]) -> list[Understood]:
        try:
            with located(waiting[0].place):
                if parser is None:
                    raise RecordError("it has no program, and the model has no question parser")
                return _parse(waiting, parser, model.language, model.domain)
        except RecordError as error:
            if len(waiting) == 1:
                return [Understood(Invalid(id=waiting[0].id, error=str(error)))]
            return [result for each in waiting for result in parsed([each])]

    waiting = [each for each in examples if isinstance(each, Example) and needs_parsing(each)]
    results = dict(zip(map(id, waiting), parsed(waiting) if waiting else (), strict=True))
    return [results.get(id(each), Understood(each)) for each in examples]


def _parse(
    examples: Sequence[Example], parser: QuestionParser, language: Language, domain: Domain
) -> list[Understood]:
    questions = [example.question or "" for example in examples]
    if not all(question.strip() for question in questions):
        raise RecordError("the question is empty")
    results = parser.parse(questions)
    if len(results) != len(questions):
        raise NeurosymError(
            f"the parser gave {len(results)} results for {plural(len(questions), 'question')}"
        )
    if not all(isinstance(each, ParsedQuestion) for each in results):
        raise NeurosymError(f"a parser must give ParsedQuestions, but it gave {brief(results)}")
    programs = language.parse_all(result.program for result in results)
    understood = []
    for example, program, result in zip(examples, programs, results, strict=True):
        if isinstance(program, RecordError):
            error = f"{example.place}, the parser's program: {program}"
            understood.append(Understood(Invalid(id=example.id, error=error)))
            continue
        answers = language.schema.types[program.result_type].values
        example = attrs.evolve(
            example,
            program=program,
            answer=example.answer and spell(example.answer, answers),
            category=example.category or domain.category(program),
        )
        understood.append(Understood(example, tuple(result.unknown_words)))
    return understood
