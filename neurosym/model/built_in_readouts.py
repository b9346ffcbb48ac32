"""The built-in read-outs: a class, an object, and a set of objects."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from neurosym.data.answers import spell
from neurosym.explain.tokens import TokenLayout, as_set
from neurosym.language.program import Step
from neurosym.language.signatures import Type
from neurosym.model.readout import Decoded, Readout
from neurosym.support.conversion import to_int
from neurosym.support.errors import RecordError, brief

_MOST_OBJECTS = 100_000  # a target has an entry for every index up to the largest


class ClassReadout(Readout):
    """One of the vocabulary's answers. A value is its text.

    Logits may go on past those, with one for each of the step's arguments. So a choice can be
    answered with an option that the vocabulary lacks.
    """

    def parse(self, given: object, declared: Type) -> str:
        return spell(given, declared.values)

    def target(self, value: object, declared: Type) -> NDArray[np.int64] | None:
        index = self.vocabulary.answer_ids.get(self.parse(value, declared))
        return None if index is None else np.array(index)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return F.cross_entropy(logits, targets, reduction="none")

    def correct(self, logits: Tensor, targets: Tensor) -> Tensor:
        return logits.argmax(-1) == targets

    def decode(self, logits: Tensor, declared: Type, step: Step) -> Decoded:
        slot = int(logits.argmax()) - len(self.vocabulary.answers)
        if 0 <= slot < len(step.arguments):
            return Decoded(str(step.arguments[slot]), float(logits.softmax(0).max()))
        answer = self.vocabulary.likeliest(logits.tolist(), declared)
        return Decoded(answer, float(logits.softmax(0)[self.vocabulary.answer_ids[answer]]))


class _ObjectsReadout(Readout):
    over_objects = True

    def target(self, value: object, declared: Type) -> NDArray[np.float32] | None:
        chosen = list(as_set(value))
        members = np.zeros(max(chosen, default=0) + 1, np.float32)
        members[chosen] = 1
        return members

    def describe(self, value: object, layout: TokenLayout) -> str:
        return layout.describe(as_set(value))

    def highlight(self, value: object, layout: TokenLayout) -> NDArray[np.bool]:
        return np.isin(np.arange(layout.count), list(as_set(value)))


class ObjectReadout(_ObjectsReadout):
    """One object. A value is its index, or the empty set where there are no objects at all."""

    def parse(self, given: object, declared: Type) -> int | frozenset[int]:
        indices = _indices(given if isinstance(given, Iterable) else [given])
        if len(indices) > 1:
            raise RecordError(f"expected the index of one object, found {brief(given)}")
        return min(indices) if indices else indices

    def target(self, value: object, declared: Type) -> NDArray[np.float32] | None:
        return super().target(value, declared) if as_set(value) else None

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return F.cross_entropy(logits, targets, reduction="none")

    def correct(self, logits: Tensor, targets: Tensor) -> Tensor:
        return logits.argmax(-1) == targets.argmax(-1)

    def decode(self, logits: Tensor, declared: Type, step: Step) -> Decoded:
        if not logits.isfinite().any():
            return Decoded(frozenset())
        return Decoded(int(logits.argmax()), float(logits.softmax(0).max()))


class SetReadout(_ObjectsReadout):
    """Any number of objects. A value is a frozenset of their indices."""

    def parse(self, given: object, declared: Type) -> frozenset[int]:
        if not isinstance(given, Iterable):
            raise RecordError(f"expected a set of objects' indices, found {brief(given)}")
        return _indices(given)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(-1)

    def correct(self, logits: Tensor, targets: Tensor) -> Tensor:
        return ((logits > 0) == (targets > 0)).all(-1)

    def decode(self, logits: Tensor, declared: Type, step: Step) -> Decoded:
        members = frozenset((logits > 0).nonzero().flatten().tolist())
        return Decoded(members, float(logits.abs().sigmoid().prod()))


def _indices(given: Iterable[object]) -> frozenset[int]:
    """From a collection, or from text such as "0 3 4" or "[0, 3, 4]"."""
    items = given.strip("[]{} ").replace(",", " ").split() if isinstance(given, str) else given
    with suppress(ValueError):
        indices = frozenset(to_int(str(each)) for each in items)
        if all(0 <= each < _MOST_OBJECTS for each in indices):
            return indices
    raise RecordError(f"expected objects' indices, counted from 0, found {brief(given)}")
