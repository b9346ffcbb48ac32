"""Printing results."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

import neurosym as ns
from neurosym.data.calibration_metrics import as_percentage
from neurosym.data.examples import Prediction
from neurosym.data.metrics import Scores, Tally
from neurosym.support.errors import first_few, plural, printable
from neurosym.support.progress import progress_bar

logger = logging.getLogger(__name__)
T = TypeVar("T")

_WARNINGS_SHOWN = 10


def counted(results: Iterable[T], doing: str = "answering") -> Iterator[T]:
    with progress_bar() as bar:
        yield from bar.track(results, description=doing)


def logging_warnings(predictions: Iterable[Prediction]) -> Iterator[Prediction]:
    """Passes them on, and then logs their commonest warnings."""
    counts = Counter[str]()
    for prediction in predictions:
        counts.update(prediction.warnings)
        yield prediction
    for warning, count in counts.most_common(_WARNINGS_SHOWN):
        logger.warning(f"in {plural(count, 'answer')}, {warning}")
    if len(counts) > _WARNINGS_SHOWN:
        logger.warning(f"and {len(counts) - _WARNINGS_SHOWN:,} more, which predict writes in full")


def report_errors(errors: list[str]) -> int:
    """Log the first errors, and return the exit code."""
    if errors:
        logger.info(f"{first_few(errors)}\n{plural(len(errors), 'record')} could not run")
    return 1 if errors else 0


def print_answer(answer: "ns.Answer", *, steps: bool = True) -> None:
    """The reading, the program with each step's value, any doubts, and last the answer alone."""
    if answer.paraphrase:
        _show(f"read as: {answer.paraphrase}")
    lines = [f"s{index} = {step}" for index, step in enumerate(answer.program.steps)]
    width = max(map(len, lines))
    for index, line in enumerate(lines if steps else ()):
        mark = "  <- the true scene first differs here" * (index == answer.first_disagreement)
        _show(f"  {line:<{width}}  {answer.describe(index)}{mark}")
    if answer.runner_up:
        _show(f"or perhaps ({answer.runner_up.probability:.0%}): {answer.runner_up}")
    if answer.confidence is not None and steps:
        _show(f"confidence: {as_percentage(answer.confidence)}")
    for warning in answer.warnings:
        logger.warning(warning)
    _show(answer.answer)


def print_scores(title: str, scores: Scores) -> None:
    rows: Mapping[str, Tally] = {**scores.by_type, "overall": scores.overall}
    width = max(map(len, [*rows, *scores.measures]))
    _show(title)
    for name, tally in rows.items():
        _show(f"  {name:<{width}}  {tally.accuracy:7.2%}  {tally.correct:,} of {tally.total:,}")
    for name, value in scores.measures.items():
        _show(f"  {name:<{width}}  {value:7.4f}")


def _show(line: str) -> None:
    print(printable(line), flush=True)
