"""From examples that have only their text to examples with programs."""

from collections.abc import Sequence
from functools import partial

import attrs

from neurosym.data.answers import given_answer
from neurosym.data.domain import InputWarnings
from neurosym.data.examples import Example, Invalid
from neurosym.language.language import Language
from neurosym.language.parsers import (
    ParsedQuestion,
    QuestionParser,
    Ranking,
    RankingParser,
    ScoredProgram,
)
from neurosym.language.program import Program
from neurosym.model.calibration import Evidence, surprisal
from neurosym.model.preprocessing import Preprocessor
from neurosym.model.readings import (
    QuestionReading,
    Run,
    best_first,
    plausible,
    support,
    weighed_readings,
)
from neurosym.support.chunks import each_or_error
from neurosym.support.errors import NeurosymError, RecordError, brief, plural

_UNKNOWN_WORDS = "the parser does not know, and so guessed at or skipped"
_READINGS = 4
_MISREADING = 0.03  # how much less likely a program is for a sign that it misreads its question


@attrs.frozen
class ParsedExample:
    """``readings`` are there only if several were tried."""

    example: Example | Invalid
    unknown_words: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    readings: Sequence[QuestionReading] = ()
    evidence: Evidence = attrs.field(factory=dict)


def parse_examples(
    examples: Sequence[Example | Invalid],
    parser: QuestionParser | None,
    preprocessor: Preprocessor,
    run: Run | None = None,
) -> list[ParsedExample]:
    """Parse the examples that need it. One that fails comes back as an `Invalid`.

    With a way to ``run`` them, a question's likely programs are all tried.
    """
    results = [ParsedExample(each) for each in examples]
    waiting = {
        index: each
        for index, each in enumerate(examples)
        if isinstance(each, Example)
        and not (each.program or preprocessor.routine or each.question is None)
    }
    questions = [each.question or "" for each in waiting.values()]
    ranked = each_or_error(partial(rankings, parser, preprocessor.language, _READINGS), questions)
    doubtful = {
        index: (example, [_discounted(each, example, preprocessor) for each in programs])
        for (index, example), result in zip(waiting.items(), ranked, strict=True)
        if isinstance(result, Ranking) and len(programs := plausible(result.programs)) > 1
    }
    readings = {}
    if run:
        tried = weighed_readings(list(doubtful.values()), run)
        readings = dict(zip(doubtful, map(best_first, tried), strict=True))
    for (index, example), result in zip(waiting.items(), ranked, strict=True):
        if isinstance(result, RecordError):
            result.places.insert(0, example.place)
            results[index] = ParsedExample(Invalid(id=example.id, error=str(result)))
            continue
        candidates = doubtful[index][1] if index in doubtful else result.programs
        own = readings.get(index, ())
        best = own[0] if own else max(candidates, key=lambda each: each.probability)
        results[index] = _parsed(example, best.program, result, own, preprocessor)
    return results


def rankings(
    parser: QuestionParser | None, language: Language, count: int, questions: Sequence[str]
) -> list[Ranking | RecordError]:
    """Checked against the language. A parser that cannot rank is taken to be sure."""
    if parser is None:
        raise RecordError("it has no program, and the model has no question parser")
    if not all(question.strip() for question in questions):
        raise RecordError("the question is empty")
    results: Sequence[Ranking | ParsedQuestion]
    wanted: type[Ranking | ParsedQuestion]
    if isinstance(parser, RankingParser):
        results, wanted = parser.rank(questions, count), Ranking
    else:
        results, wanted = parser.parse(questions), ParsedQuestion
    if len(results) != len(questions):
        asked = plural(len(questions), "question")
        raise NeurosymError(f"the parser gave {len(results)} results for {asked}")
    if not all(isinstance(each, wanted) for each in results):
        raise NeurosymError(f"a parser must give {wanted.__name__}s, but it gave {brief(results)}")
    return [_checked(each, language) for each in results]


def _checked(result: Ranking | ParsedQuestion, language: Language) -> Ranking | RecordError:
    scored = result.programs if isinstance(result, Ranking) else [(result.program, 1.0)]
    programs = language.parse_all(program for program, _ in scored)
    valid = [
        ScoredProgram(program, probability)
        for program, (_, probability) in zip(programs, scored, strict=True)
        if isinstance(program, Program)
    ]
    if not valid:
        return RecordError(str(next(iter(programs), "there is none")), at="the parser's program")
    return Ranking(valid, tuple(result.unknown_words))


def _signs(program: Program, example: Example, preprocessor: Preprocessor) -> list[str]:
    """That the program is not what the example asks."""
    domain, schema = preprocessor.domain, preprocessor.language.schema
    if not isinstance(domain, InputWarnings):
        return []
    return list(domain.question_warnings(example.question or "", program, schema))


def _discounted(
    scored: ScoredProgram, example: Example, preprocessor: Preprocessor
) -> ScoredProgram:
    signs = _signs(scored.program, example, preprocessor)
    return ScoredProgram(scored.program, scored.probability * _MISREADING ** len(signs))


def _parsed(
    example: Example,
    program: Program,
    ranking: Ranking,
    readings: Sequence[QuestionReading],
    preprocessor: Preprocessor,
) -> ParsedExample:
    domain, schema = preprocessor.domain, preprocessor.language.schema
    unknown = ranking.unknown_words
    example = attrs.evolve(
        example,
        program=program,
        answer=given_answer(example.answer, schema.types[program.result_type]),
        category=example.category or domain.category(program),
    )
    guessed = [f"{_UNKNOWN_WORDS}: {', '.join(unknown)}"] * bool(unknown)
    beyond = isinstance(domain, InputWarnings) and domain.beyond_language(example.question or "")
    signs = [beyond] if beyond else _signs(program, example, preprocessor)
    evidence = {
        "question": 1.0,
        "parser": surprisal(sum(each.probability for each in ranking.programs)),
        "unlikely reading": surprisal(dict(ranking.programs)[program]),
        "other readings": surprisal(support(readings[0].answer, readings) if readings else 1),
        "unknown word": len(unknown),
        "beyond the language" if beyond else "misread": len(signs),
        **{f"step {step.label}": 1.0 for step in program.steps if step.inputs},
    }
    return ParsedExample(example, unknown, (*guessed, *signs), readings, evidence)
