"""Printing and saving results."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import neurosym as ns
from neurosym.data.examples import Prediction, Sources
from neurosym.data.images import IMAGE_SUFFIXES
from neurosym.data.metrics import Scores, Tally
from neurosym.support.errors import NeurosymError, first_few, plural
from neurosym.support.progress import log, progress_bar
from neurosym.support.writing import write_records

T = TypeVar("T")

_MODEL_FILES = "run.json", "checkpoint.json", "metrics.jsonl", "store.json", "index.jsonl"


def require_replaceable(out: Path, *inputs: Path | None) -> None:
    precious = out.name in _MODEL_FILES or out.suffix.lower() in {
        ".safetensors",
        ".bin",
        *IMAGE_SUFFIXES,
    }
    if out.exists() and (precious or out.resolve() in {each.resolve() for each in inputs if each}):
        raise NeurosymError("is one of the inputs, or of their kind; write to another file", at=out)


def save_predictions(predictions: Iterable[Prediction], out: Path, sources: Sources) -> int:
    """Write the file, and return the exit code."""
    require_replaceable(out, sources.questions, sources.scenes)
    errors: list[str] = []
    total = 0

    def records() -> Iterator[object]:
        nonlocal total
        for prediction in counted(predictions):
            total += 1
            if prediction.error is not None:
                errors.append(prediction.error)
            yield prediction.to_json()

    write_records(out, records())
    log(f"wrote {plural(total, 'prediction')} to {out}")
    return report_errors(errors)


def counted(results: Iterable[T], doing: str = "answering") -> Iterator[T]:
    with progress_bar() as bar:
        yield from bar.track(results, description=doing)


def report_errors(errors: list[str]) -> int:
    """Log the first errors, and return the exit code."""
    if errors:
        log(f"{first_few(errors)}\n{plural(len(errors), 'record')} could not run")
    return 1 if errors else 0


def log_objects(answer: "ns.Answer") -> None:
    if answer.objects:
        log("objects: " + ", ".join(f"{name} ({i})" for i, name in enumerate(answer.objects)))


def print_answer(answer: "ns.Answer", *, steps: bool = True) -> None:
    """The program with each step's value, any warnings, and last the answer alone."""
    lines = [f"s{index} = {step}" for index, step in enumerate(answer.program.steps)]
    width = max(map(len, lines))
    for index, line in enumerate(lines if steps else ()):
        mark = "  <- the true scene first differs here" * (index == answer.first_disagreement)
        print(f"  {line:<{width}}  {answer.describe(index)}{mark}", flush=True)
    for warning in answer.warnings:
        log(f"warning: {warning}")
    print(answer.answer)


def print_scores(title: str, scores: Scores) -> None:
    rows: Mapping[str, Tally] = {**scores.by_type, "overall": scores.overall}
    width = max(map(len, rows))
    print(title)
    for name, tally in rows.items():
        print(f"  {name:<{width}}  {tally.accuracy:7.2%}  {tally.correct:,} of {tally.total:,}")
    for name, value in scores.measures.items():
        print(f"  {name:<{width}}  {value:7.4f}")
