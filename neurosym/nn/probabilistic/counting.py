"""The kinds that count, combine sets and compare answers, taking objects to be independent."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.probabilistic.concepts import NEVER, Objects, log_complement

_TINY = 1e-9


def _logit(yes: Tensor, no: Tensor) -> Tensor:
    return (yes + _TINY).log() - (no + _TINY).log()


def _number_columns(spec: ModuleSpec) -> Tensor:
    """Those of the answers 0, 1, 2 and so on."""
    known = spec.vocabulary.answer_ids
    count = next(number for number in range(len(known) + 1) if str(number) not in known)
    return torch.tensor([known[str(number)] for number in range(count)], dtype=torch.long)


class Unique(nn.Module):
    """``unique(cubes)``: which object is meant, given that one is."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()

    def forward(self, call: Call, objects: Objects) -> Objects:
        return objects._replace(log_probabilities=objects.log_probabilities.log_softmax(1))


class Combine(nn.Module):
    """``intersect(cubes, balls)``, or with ``dual``, ``union``."""

    def __init__(self, spec: ModuleSpec, *, dual: bool = False) -> None:
        super().__init__()
        self.dual = dual

    def forward(self, call: Call, one: Objects, other: Objects) -> Objects:
        first, second = one.log_probabilities, other.log_probabilities
        either = torch.logaddexp(first, second + log_complement(first)) if self.dual else None
        return one._replace(log_probabilities=first + second if either is None else either)


class AnyMember(nn.Module):
    """``exist(cubes)``: whether not all of the objects are outside the set."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()

    def forward(self, call: Call, objects: Objects) -> Tensor:
        members = objects.log_probabilities
        outside = log_complement(members)
        first_member = (
            members + outside.cumsum(1) - outside
        )  # keeps a gradient where none is likely
        return first_member.logsumexp(1) - outside.sum(1)


class Count(nn.Module):
    """``count(cubes)``: the log-probability of each answer that is a number."""

    numbers: Tensor

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()
        self.numbers = nn.Buffer(_number_columns(spec), persistent=False)
        self._answers = len(spec.vocabulary.answers)

    def forward(self, call: Call, objects: Objects) -> Tensor:
        chances = objects.log_probabilities.exp()
        counts = F.pad(chances.new_ones(len(call), 1), (0, len(self.numbers) - 1))
        for chance in chances[..., None].unbind(1):
            counts = torch.lerp(counts, F.pad(counts, (1, -1)), chance)
        spread = counts.new_full((len(call), self._answers), NEVER)
        return spread.index_copy(1, self.numbers, (counts.clamp(min=0) + _TINY).log())


class Compare(nn.Module):
    """Whether two answers are ``equal``, or the first number is ``less`` or ``greater``."""

    holds: Tensor

    def __init__(
        self, spec: ModuleSpec, *, comparison: Literal["equal", "less", "greater"] = "equal"
    ) -> None:
        super().__init__()
        holds, numbers = torch.eye(len(spec.vocabulary.answers)), _number_columns(spec)
        if comparison != "equal":
            less = torch.ones(len(numbers), len(numbers)).triu(1)
            holds.zero_()[numbers[:, None], numbers] = less if comparison == "less" else less.T
        self.holds = nn.Buffer(holds, persistent=False)

    def forward(self, call: Call, one: Tensor, other: Tensor) -> Tensor:
        both = one.exp()[:, :, None] * other.exp()[:, None]
        return _logit((both * self.holds).sum((1, 2)), (both * (1 - self.holds)).sum((1, 2)))
