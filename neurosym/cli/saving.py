"""Writing results, and never over a user's data."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from neurosym.cli.output import counted, logging_warnings, report_errors
from neurosym.data.examples import Prediction, Sources
from neurosym.data.images import IMAGE_SUFFIXES
from neurosym.support.errors import NeurosymError, plural
from neurosym.support.writing import write_records

logger = logging.getLogger(__name__)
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
        for prediction in logging_warnings(counted(predictions)):
            total += 1
            if prediction.error is not None:
                errors.append(prediction.error)
            yield _row(prediction)

    write_records(out, records())
    logger.info(f"wrote {plural(total, 'prediction')} to {out}")
    return report_errors(errors)


def _row(prediction: Prediction) -> dict[str, object]:
    row: dict[str, object] = {**prediction.to_json()}
    if prediction.confidence is not None:
        row["confidence"] = round(float(prediction.confidence), 3)
    if prediction.warnings:
        row["warnings"] = prediction.warnings
    return row
