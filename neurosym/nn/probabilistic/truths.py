"""The kinds whose result is yes or no. Its value is the logit of yes, ``(batch,)``."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.probabilistic.concepts import Concepts, Objects, Property
from neurosym.nn.probabilistic.mix import Mix
from neurosym.nn.probabilistic.sets import argument, named, related, together, value_probabilities


def about(call: Call, objects: Objects | None) -> Objects:
    """An operation with no input is about the whole scene."""
    return Concepts.of(call).scene(call) if objects is None else objects


def verified(call: Call, what: Property, words: list[str], objects: Objects) -> Tensor:
    """The logit that the set's object has a name, an attribute or a position."""
    logits = Concepts.of(call).holds(call, what, words, objects)
    weights = objects.log_probabilities.log_softmax(1)
    yes, no = ((weights + F.logsigmoid(each)).logsumexp(1) for each in (logits, -logits))
    return yes - no


def agreement(call: Call, kinds: list[str], one: Objects, other: Objects) -> dict[str, Tensor]:
    """How likely two objects are to have one value of a kind, and how alike their chances are."""
    call, both = together(call, [one, other])
    first, second = value_probabilities(call, kinds * 2, both).chunk(2)
    chance = (first * second).sum(1)
    return {"chance": chance.logit(eps=1e-3), "likeness": F.cosine_similarity(first, second) - 0.5}


class Exist(nn.Module):
    """``exist(mugs)``: whether a set has a member."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()
        self.mix = Mix(bias=1.0, best=0.8, total=0.0, expected=1.0)

    def forward(self, call: Call, objects: Objects) -> Tensor:
        scores, expected = objects.log_probabilities, Concepts.of(call).expectation(objects)
        return self.mix(best=scores.amax(1), total=scores.logsumexp(1), expected=expected)


class Verify(nn.Module):
    """``verify[red](mug)``: whether the object has an attribute or a position."""

    def __init__(self, spec: ModuleSpec, *, by: Property = "attribute") -> None:
        super().__init__()
        self.by, self.mix = by, Mix(holds=1.0)

    def forward(self, call: Call, objects: Objects | None = None) -> Tensor:
        return self.mix(holds=verified(call, self.by, argument(call, 0), about(call, objects)))


class VerifyRelation(Exist):
    """``verify_rel[on, table](mug)``: whether the mug is on a table, or with ``subjects`` under."""

    def __init__(self, spec: ModuleSpec, *, subjects: bool = False) -> None:
        super().__init__(spec)
        self.subjects = subjects

    def forward(self, call: Call, anchors: Objects) -> Tensor:
        objects = related(call, anchors, argument(call, 0), subjects=self.subjects)
        objects = named(call, objects, argument(call, 1))
        call.record("attention", objects.log_probabilities.softmax(1))
        return super().forward(call, objects)


class Conjunction(nn.Module):
    """``and``, of independent truths. With ``dual``, it is ``or``."""

    def __init__(self, spec: ModuleSpec, *, dual: bool = False) -> None:
        super().__init__()
        self.sign, self.mix = -1 if dual else 1, Mix(joined=1.0)

    def forward(self, call: Call, one: Tensor, other: Tensor) -> Tensor:
        one, other = -self.sign * one, -self.sign * other
        return self.mix(joined=-self.sign * torch.stack([one, other, one + other]).logsumexp(0))


class Same(nn.Module):
    """``same[color](mug, plate)``: whether two objects, or all of one set, agree in a kind.

    The ``negated_operations`` ask whether they differ.
    """

    def __init__(self, spec: ModuleSpec, *, negated_operations: tuple[str, ...] = ()) -> None:
        super().__init__()
        signs = [-1.0 if each in negated_operations else 1.0 for each in spec.vocabulary.operations]
        self.signs = nn.Buffer(torch.tensor(signs), persistent=False)
        self.mix = Mix(bias=0.5, chance=0.5, likeness=1.0)

    def forward(self, call: Call, one: Objects, other: Objects | None = None) -> Tensor:
        if other is None:  # the likeliest member against the rest
            best = F.one_hot(one.log_probabilities.argmax(1), one.log_probabilities.shape[1]).bool()
            one, other = (
                one._replace(log_probabilities=one.log_probabilities - 30 * left_out)
                for left_out in (~best, best)
            )
        alike = agreement(call, argument(call, 0), one, other)
        return self.signs[call.operations] * self.mix(**alike)
