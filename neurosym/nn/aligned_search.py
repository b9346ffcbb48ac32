"""Beam search for programs, summed over the places in the question that their symbols may be at."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from neurosym.nn.derivation import Choices, Derivation

_HOPELESS = 4.0  # with the beam's size: how far behind, in log-probability, a derivation is dropped
_NOT_WORTH_FINISHING = 8.0  # the same, behind a finished program


class Hypothesis(NamedTuple):
    """``places`` has the log-probability of the choices ``made``, with the last at each place."""

    score: float
    question: int
    derivation: Derivation
    made: tuple[int, ...]
    places: Tensor


def beam_search(
    choices: Choices,
    starts: Tensor,
    extend: Callable[[Sequence[Hypothesis]], Tensor],
    penalize: Callable[[Sequence[Hypothesis]], Sequence[float]],
    size: int,
) -> list[list[Hypothesis]]:
    """Each question's finished hypotheses, the best first.

    Args:
        choices: What they are made of.
        starts: ``(question, place)``, their ``places`` before the first choice.
        extend: Gives ``(hypothesis, place, choice)``, their ``places`` after one more.
        penalize: Gives what finished ones lose of their scores.
        size: How many hypotheses of a question grow at once.
    """
    growing = [Hypothesis(0.0, i, Derivation(choices), (), each) for i, each in enumerate(starts)]
    found, best = [list[Hypothesis]() for _ in growing], [-math.inf] * len(growing)
    while growing:
        grown = _likeliest(growing, extend(growing), size)
        finished = [each for each in grown if each.derivation.finished]
        for each, penalty in zip(finished, penalize(finished), strict=True):
            found[each.question].append(each._replace(score=each.score - penalty))
            best[each.question] = max(best[each.question], each.score - penalty)
        growing = [
            each
            for each in grown
            if not each.derivation.finished
            and each.score > best[each.question] - _NOT_WORTH_FINISHING
        ]
    return [sorted(own, key=lambda each: -each.score) for own in found]


def _likeliest(growing: Sequence[Hypothesis], extended: Tensor, size: int) -> list[Hypothesis]:
    options = defaultdict[int, list[tuple[float, int, int]]](list)
    for row, (old, scores) in enumerate(zip(growing, extended.logsumexp(1).tolist(), strict=True)):
        options[old.question] += [(scores[each], row, each) for each in old.derivation.options()]
    grown = []
    for question, own in options.items():
        best = heapq.nlargest(size, own)
        for score, row, choice in best:
            if score > best[0][0] - _HOPELESS - size:
                after, made = growing[row].derivation.after(choice), (*growing[row].made, choice)
                grown.append(Hypothesis(score, question, after, made, extended[row, :, choice]))
    return grown
