"""Exact-match accuracy."""

from collections import Counter
from collections.abc import Iterable, Mapping

import attrs

from neurosym.data.examples import Example, Prediction


@attrs.frozen
class Tally:
    """How many answers were right."""

    correct: int
    total: int

    @property
    def accuracy(self) -> float:
        return self.correct / self.total if self.total else 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.correct + other.correct, self.total + other.total)

    def to_json(self) -> dict[str, float]:
        return {"accuracy": self.accuracy, "correct": self.correct, "total": self.total}


@attrs.frozen(kw_only=True)
class Scores:
    """Accuracy overall and by question type. ``errors`` are of records that count as wrong.

    ``measures`` holds a domain's own metrics, and those of the answers' confidence.
    """

    overall: Tally
    by_type: Mapping[str, Tally]
    errors: tuple[str, ...] = ()
    measures: Mapping[str, float] = attrs.field(factory=dict)

    @property
    def accuracy(self) -> float:
        return self.overall.accuracy

    def to_json(self) -> dict[str, object]:
        by_type = {name: tally.to_json() for name, tally in self.by_type.items()}
        counts = {**self.overall.to_json(), "errors": len(self.errors)}
        return {**counts, **self.measures, "by_type": by_type}


def exact_match(predictions: Iterable[Prediction]) -> Scores:
    correct, total, errors = Counter[str](), Counter[str](), []
    for prediction in predictions:
        example = prediction.example
        total[example.category] += 1
        if prediction.error is not None:
            errors.append(prediction.error)
        elif isinstance(example, Example) and example.answer is None:
            errors.append(f"{example.place}: it has no answer to compare with")
        elif isinstance(example, Example):
            correct[example.category] += prediction.answer == example.answer
    return Scores(
        overall=Tally(correct.total(), total.total()),
        by_type={name: Tally(correct[name], total[name]) for name in sorted(total) if name},
        errors=tuple(errors),
    )
