"""Those of GQA's metrics that need nothing but the questions file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

import attrs

from neurosym.data.examples import Example, Prediction
from neurosym.data.metrics import Scores, Tally, exact_match
from neurosym.domains.gqa.words import tidy
from neurosym.language.program import Program

UNBALANCED = "unbalanced"
"""The category of the questions that no accuracy counts."""

_STRUCTURES = {
    "exist": "verify",
    **dict.fromkeys(("and", "or"), "logical"),
    **dict.fromkeys(("same", "different", "common", "choose_subj"), "compare"),
}


@attrs.frozen(kw_only=True, eq=False)
class GqaExample(Example):
    """An example with what the metrics need.

    Attributes:
        group: Its global group, such as "color".
        entailed: The ids of the other questions whose answers follow from its own.
    """

    group: str | None = None
    entailed: tuple[str, ...] = ()


def structure_of(program: Program) -> str:
    """GQA's structural type, which follows from the last operation."""
    last = program.steps[-1].operation
    verb = last.partition("_")[0]
    return _STRUCTURES.get(last) or _STRUCTURES.get(verb, verb)


def category_of(program: Program | None, structural: str | None, semantic: str | None) -> str:
    """Both types in one word, such as ``query/rel``. Only GQA's own files give the second.

    It is empty for a question that has yet to be parsed.
    """
    structural = structural or (structure_of(program) if program else None)
    return tidy(f"{structural}/{semantic or ''}") if structural else ""


def score(predictions: Iterable[Prediction]) -> Scores:
    ledger = _Ledger()
    counted = exact_match(ledger.noting(predictions))
    overall = Tally(0, 0)
    by_type: defaultdict[str, Tally] = defaultdict(lambda: Tally(0, 0))
    for category, tally in counted.by_type.items():
        if category != UNBALANCED:
            overall += tally
            for row in _rows(category):
                by_type[row] += tally
    return Scores(
        overall=overall,
        by_type={row: by_type[row] for row in sorted(by_type)},
        errors=counted.errors,
        measures=ledger.consistency() | ledger.distribution(),
    )


def _rows(category: str) -> list[str]:
    structural, typed, semantic = category.partition("/")
    if not typed:
        return [category]
    rows = ["open" if structural == "query" else "binary", f"structural/{structural}"]
    return [*rows, f"semantic/{semantic}"] if semantic else rows


class _Ledger:
    """What the metrics beyond accuracy must remember of a stream of predictions."""

    def __init__(self) -> None:
        self._right: dict[str, bool] = {}
        self._entailed: list[tuple[str, ...]] = []
        self._expected: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        self._predicted: defaultdict[str, Counter[str | None]] = defaultdict(Counter)

    def noting(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        for prediction in predictions:
            example = prediction.example
            self._right[example.id] = False
            if isinstance(example, GqaExample) and example.answer is not None:
                self._note(example, prediction.answer)
            if not example.category:  # made by hand; `exact_match` lists only named categories
                prediction = attrs.evolve(
                    prediction, example=attrs.evolve(example, category="untyped")
                )
            yield prediction

    def consistency(self) -> dict[str, float]:
        """Given a right answer, the accuracy on what it entails; absent unless all of that ran."""
        if not self._entailed or any(i not in self._right for ids in self._entailed for i in ids):
            return {}
        return {"consistency": fmean(fmean(self._right[i] for i in ids) for ids in self._entailed)}

    def distribution(self) -> dict[str, float]:
        """Each group's chi-square between true and predicted answers, weighted by its size."""
        if not self._expected:
            return {}
        distances = [
            sum((self._predicted[group][answer] - n) ** 2 / n for answer, n in counts.items())
            for group, counts in self._expected.items()
        ]
        sizes = [counts.total() for counts in self._expected.values()]
        return {"distribution": fmean(distances, sizes) / 100}  # GQA reports it in hundreds

    def _note(self, example: GqaExample, answer: str | None) -> None:
        self._right[example.id] = right = answer == example.answer
        if example.category == UNBALANCED:
            return
        if right and example.entailed:
            self._entailed.append(example.entailed)
        if example.group is not None:
            self._expected[example.group][example.answer] += 1
            self._predicted[example.group][answer] += 1
