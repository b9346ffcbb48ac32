"""From what is known about an answer to the probability that it is right.

An answer can fail in many ways, each of which is taken to be independent. So its confidence is a
product, with a factor for each piece of evidence, and calibration fits each factor's exponent.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import TypeAlias

import attrs
import torch
import torch.nn.functional as F

Evidence: TypeAlias = Mapping[str, float]
"""By name, a surprisal: `surprisal` of a probability, or 1 for a doubtful thing that happened."""

_UNCALIBRATED = {
    "parser": 1.0,
    "other readings": 1.0,
    "detector": 1.0,
    "executor": 1.0,
    "no value": 1.0,
    "beyond the language": 2.5,
    "misread": 1.5,
    "odd image": 0.7,
    "unknown word": 0.2,
    "loose description": 0.2,
}
# A dataset's questions all have an answer, so it would teach that a guess is a good one.
_NO_TRUE_ANSWER = frozenset({"no value", "beyond the language"})
_LEAST, _RESISTANCE = 1e-4, 4.0


def surprisal(probability: float) -> float:
    return -math.log(min(max(probability, _LEAST), 1))


def joined(parsing: Evidence, execution: Evidence, answer: str) -> Evidence:
    """People disagree more about some answers, such as "cyan", than about others."""
    if not (parsing and execution):
        return execution
    return {**parsing, **execution, f"answer {answer}": 1.0}


@attrs.frozen
class Calibration:
    """Evidence that has no weight counts for nothing."""

    weights: Mapping[str, float] = attrs.field(factory=lambda: dict(_UNCALIBRATED), hash=False)

    def confidence(self, evidence: Evidence) -> float | None:
        if not evidence:
            return None
        return math.exp(-sum(self.weights.get(name, 0) * each for name, each in evidence.items()))

    @torch.enable_grad()
    def fitted(self, evidence: Sequence[Evidence], right: Sequence[bool]) -> "Calibration":
        """The likeliest weights near the present ones, so rare evidence keeps about its own."""
        fair = [_NO_TRUE_ANSWER.isdisjoint(each) for each in evidence]
        evidence, right = list(compress(evidence, fair)), list(compress(right, fair))
        if not evidence:
            return self
        names = sorted({name for each in evidence for name in each})
        seen = torch.tensor([[each.get(name, 0.0) for name in names] for each in evidence]).double()
        before = torch.tensor([self.weights.get(name, 0.0) for name in names]).double()
        roots = (before + _LEAST).sqrt().requires_grad_()  # a weight is a square, so never negative
        optimizer = torch.optim.LBFGS([roots], max_iter=500, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            chances = (-_LEAST - seen @ roots.square()).exp()
            total = F.binary_cross_entropy(chances, chances.new_tensor(right), reduction="sum")
            total = total + _RESISTANCE * (roots - before.sqrt()).square().sum()
            total.backward()  # type: ignore[no-untyped-call]
            return total

        optimizer.step(loss)  # type: ignore[no-untyped-call]
        weights = {**self.weights, **dict(zip(names, roots.square().tolist(), strict=True))}
        return Calibration({name: round(w, 4) for name, w in weights.items() if w > _LEAST})
