"""The kinds whose result is a set of objects."""

from collections.abc import Sequence
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.engine.values import concatenate
from neurosym.nn.probabilistic.concepts import NEVER, Concepts, Objects
from neurosym.nn.probabilistic.mix import Mix

ANCHORS = 6
"""So many of a set's likeliest members stand for it, where it is "the" object."""


def argument(call: Call, slot: int) -> list[str]:
    """Each row's word, which is empty if its operation has fewer."""
    return [words[slot] if -len(words) <= slot < len(words) else "" for words in call.words]


def kinds_asked(call: Call) -> list[str]:
    """Each row's kind of attribute: its argument, or the end of a name such as ``same_size``."""
    ends = (name.rpartition("_")[2] for name in call.operation_names)
    return [
        word.removeprefix("same ") or end for word, end in zip(argument(call, 0), ends, strict=True)
    ]


def named(call: Call, objects: Objects, names: list[str]) -> Objects:
    """Those of a set that have a name. With an empty name, all of them."""
    concepts = Concepts.of(call)
    objects = objects._replace(name=concepts.words(names))
    given = torch.tensor(list(map(bool, names)), device=call.device)[:, None]
    return narrowed(objects, F.logsigmoid(concepts.holds(call, "name", names, objects)) * given)


def narrowed(objects: Objects, log_probabilities: Tensor) -> Objects:
    return objects._replace(log_probabilities=objects.log_probabilities + log_probabilities)


def scored(call: Call, objects: Objects) -> Objects:
    """A set always has a likeliest member, so a report also says how likely that one is."""
    if call.tracing:
        call.record("score", objects.log_probabilities.amax(1).exp())
    return objects


def related(call: Call, anchors: Objects, relations: list[str], *, subjects: bool) -> Objects:
    concepts, (weights, among) = Concepts.of(call), anchors.likeliest(ANCHORS)
    objects = concepts.everything(call)._replace(
        relation=concepts.words(relations),
        anchor=anchors.name,
        is_subject=torch.full_like(anchors.is_subject, subjects),
    )
    pairs = F.logsigmoid(concepts.related(call, relations, objects, among))
    return narrowed(objects, (weights[..., None] + pairs).logsumexp(1))


def together(call: Call, sets: Sequence[Objects]) -> tuple[Call, Objects]:
    """One call for several sets of each row, set after set, since a call has a high fixed cost."""
    joined = concatenate(sets)
    assert isinstance(joined, Objects)
    return call.only([*range(len(call))] * len(sets)), joined


def value_probabilities(call: Call, kinds: list[str], objects: Objects) -> Tensor:
    """``(batch, answer)``: the distribution of the object's colour, or other kind of attribute."""
    weights, among = objects.likeliest(ANCHORS)
    values = Concepts.of(call).values(call, kinds, objects, among)
    return (weights.exp()[..., None] * values.softmax(-1)).sum(1)


class Select(nn.Module):
    """``select[mug]``: the objects that have a name."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()

    def forward(self, call: Call) -> Objects:
        return scored(call, named(call, Concepts.of(call).everything(call), argument(call, 0)))


class Filter(nn.Module):
    """``filter[red](mugs)``: those with an attribute or a position, or if ``negated``, without."""

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        by: Literal["attribute", "position"] = "attribute",
        negated: bool = False,
    ) -> None:
        super().__init__()
        self.by, self.negated = by, negated
        self.mix = Mix(holds=-1.0 if negated else 1.0)

    def forward(self, call: Call, objects: Objects) -> Objects:
        concepts, words = Concepts.of(call), argument(call, 0)
        logits = self.mix(holds=concepts.holds(call, self.by, words, objects))
        if self.by == "attribute" and not self.negated:
            objects = objects._replace(attribute=concepts.words(words))
        return scored(call, narrowed(objects, F.logsigmoid(logits)))


class Relate(nn.Module):
    """``relate[on, table](mug)``: what the mug is on, and is a table if a name is given.

    With ``subjects``, it finds what is on the mug.
    """

    def __init__(self, spec: ModuleSpec, *, subjects: bool = False) -> None:
        super().__init__()
        self.subjects = subjects

    def forward(self, call: Call, anchors: Objects) -> Objects:
        objects = related(call, anchors, argument(call, 0), subjects=self.subjects)
        return scored(call, named(call, objects, argument(call, 1)))


class RelateByAttribute(nn.Module):
    """``relate_attr["same color", car](bus)``: the other cars of the bus's colour."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()
        self.mix = Mix(bias=2.0, agreement=1.0)

    def forward(self, call: Call, anchors: Objects) -> Objects:
        concepts, kinds = Concepts.of(call), kinds_asked(call)
        objects = named(call, concepts.everything(call), argument(call, 1))
        every = torch.arange(objects.log_probabilities.shape[1], device=call.device)
        values = concepts.values(call, kinds, objects, every.expand(len(call), -1)).softmax(-1)
        agreement = (values * value_probabilities(call, kinds, anchors)[:, None]).sum(-1)
        others = (1 - anchors.log_probabilities.softmax(1)).clamp(min=1e-6).log()
        alike = F.logsigmoid(self.mix(agreement=(agreement + 1e-6).log()))
        return scored(call, narrowed(objects._replace(anchor=anchors.name), alike + others))


class SetLogits(nn.Module):
    """Reads a set, with no weights: its members are those at least half as likely as the best.

    Unless it is ``relative``, they are those that are more likely than not, and may be none.
    """

    def __init__(self, spec: ModuleSpec, *, relative: bool = True) -> None:
        super().__init__()
        self.relative = relative

    def forward(self, call: Call, objects: Objects) -> Tensor:
        behind = objects.log_probabilities - self.relative * objects.log_probabilities.amax(1, True)
        return behind.exp().logit(eps=1e-4).where(call.input("mask").bool(), NEVER)
