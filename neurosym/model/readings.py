"""A question may mean several programs. What it takes for granted helps to choose among them."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import attrs

from neurosym.data.examples import Example, Prediction
from neurosym.language.parsers import ScoredProgram
from neurosym.language.program import Program
from neurosym.support.chunks import each_or_error
from neurosym.support.errors import RecordError

Run: TypeAlias = Callable[[Sequence[Example]], Sequence[Prediction | RecordError]]

# How much less often people ask about a thing that is not there, or say "the" of several.
_PLAUSIBILITY: Mapping[str, float] = {"no value": 0.005, "loose description": 0.3}
_WORTH_RUNNING = 1e-3  # of the likeliest program's probability


@attrs.frozen(kw_only=True)
class QuestionReading:
    """One thing that a question may mean.

    Attributes:
        program: That meaning.
        answer: What the program gives.
        probability: Among the readings that were tried, given the question and the image.
        paraphrase: The program in plain English, where an `Answer` has that.
    """

    program: Program
    answer: str
    probability: float
    paraphrase: str | None = None

    def __str__(self) -> str:
        return f"{self.paraphrase or f'{self.program}.'} The answer is then {self.answer}."


def weighed_readings(
    questions: Sequence[tuple[Example, Sequence[ScoredProgram]]], run: Run
) -> list[list[QuestionReading]]:
    """Each question's programs that can run, the likeliest first."""
    tried = [
        attrs.evolve(example, program=program, answer=None)
        for example, programs in questions
        for program, _ in programs
    ]
    results = iter(each_or_error(run, tried))
    return [_weighed([(each, next(results)) for each in programs]) for _, programs in questions]


def plausible(programs: Sequence[ScoredProgram]) -> list[ScoredProgram]:
    return [p for p in programs if p.probability >= _WORTH_RUNNING * programs[0].probability]


def support(answer: str, readings: Sequence[QuestionReading]) -> float:
    return sum(each.probability for each in readings if each.answer == answer)


def best_first(readings: Sequence[QuestionReading]) -> list[QuestionReading]:
    """The best is the likeliest one that gives the likeliest answer."""
    return sorted(readings, key=lambda each: -support(each.answer, readings))


def _weighed(
    results: Sequence[tuple[ScoredProgram, Prediction | RecordError]],
) -> list[QuestionReading]:
    readings = []
    for (program, weight), result in results:
        if isinstance(result, Prediction) and result.answer is not None:
            for name in result.evidence.keys() & _PLAUSIBILITY.keys():
                weight *= _PLAUSIBILITY[name]
            readings.append(
                QuestionReading(program=program, answer=result.answer, probability=weight)
            )
    total = sum(each.probability for each in readings) or 1
    readings.sort(key=lambda each: -each.probability)
    return [attrs.evolve(each, probability=each.probability / total) for each in readings]
