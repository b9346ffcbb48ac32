"""From examples that have only their text to examples with programs."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import attrs

from neurosym.data.answers import given_answer
from neurosym.data.examples import Example, Invalid
from neurosym.language.language import Language
from neurosym.language.parsers import ParsedQuestion, QuestionParser
from neurosym.language.program import Program
from neurosym.model.preprocessing import Preprocessor
from neurosym.support.chunks import each_or_error
from neurosym.support.errors import NeurosymError, RecordError, brief, plural


class ParsedExample(NamedTuple):
    example: Example | Invalid
    unknown_words: tuple[str, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        skipped = ", ".join(self.unknown_words)
        return (f"the parser does not know, and so skipped: {skipped}",) if skipped else ()


def parse_examples(
    examples: Sequence[Example | Invalid], parser: QuestionParser | None, preprocessor: Preprocessor
) -> list[ParsedExample]:
    """Parse the examples that need it. One that fails comes back as an `Invalid`."""
    results = [ParsedExample(each) for each in examples]
    waiting = {
        index: each
        for index, each in enumerate(examples)
        if isinstance(each, Example)
        and not (each.program or preprocessor.routine or each.question is None)
    }
    questions = [each.question or "" for each in waiting.values()]
    parsed = each_or_error(partial(_parse, parser, preprocessor.language), questions)
    for (index, example), result in zip(waiting.items(), parsed, strict=True):
        if isinstance(result, RecordError):
            result.places.insert(0, example.place)
            results[index] = ParsedExample(Invalid(id=example.id, error=str(result)))
            continue
        program, unknown_words = result
        declared = preprocessor.language.schema.types[program.result_type]
        category = example.category or preprocessor.domain.category(program)
        answer = given_answer(example.answer, declared)
        example = attrs.evolve(example, program=program, answer=answer, category=category)
        results[index] = ParsedExample(example, unknown_words)
    return results


def _parse(
    parser: QuestionParser | None, language: Language, questions: Sequence[str]
) -> list[tuple[Program, tuple[str, ...]] | RecordError]:
    if parser is None:
        raise RecordError("it has no program, and the model has no question parser")
    if not all(question.strip() for question in questions):
        raise RecordError("the question is empty")
    results = parser.parse(questions)
    if len(results) != len(questions):
        asked = plural(len(questions), "question")
        raise NeurosymError(f"the parser gave {len(results)} results for {asked}")
    if not all(isinstance(each, ParsedQuestion) for each in results):
        raise NeurosymError(f"a parser must give ParsedQuestions, but it gave {brief(results)}")
    programs = language.parse_all(result.program for result in results)
    return [
        (program, tuple(result.unknown_words))
        if isinstance(program, Program)
        else RecordError(str(program), at="the parser's program")
        for program, result in zip(programs, results, strict=True)
    ]
