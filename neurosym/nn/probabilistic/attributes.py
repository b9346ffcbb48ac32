"""Concepts for a closed world: one for each attribute's word, and one for each direction."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.probabilistic.concepts import (
    NEVER,
    Concepts,
    Objects,
    Property,
    Words,
    log_complement,
)
from neurosym.support.errors import NeurosymError, RecordError, brief

_SHARPNESS = 8.0  # of a relation's logit, for each unit of its objects' offset


class Seen(NamedTuple):
    """``(batch, object, ...)``: each word's log-probability within its kind, and each direction's
    coordinate."""

    attributes: Tensor
    coordinates: Tensor


class AttributeConcepts(Concepts):
    """Learned from answers, as in NS-CL (Mao et al. 2019). An object has one value of each kind.

    Args:
        kinds: Each is a kind's name, the input that it is read from, and then its values, such as
            ``"size form small large"``. If there is no such input, it is read from ``"features"``.
        directions: Each has a coordinate, and what lies further along it has that relation.
    """

    columns: Tensor
    members: Tensor

    def __init__(
        self, spec: ModuleSpec, *, kinds: tuple[str, ...], directions: tuple[str, ...]
    ) -> None:
        super().__init__()
        parts = [each.split() for each in kinds]
        values = [value for each in parts for value in each[2:]]
        if min(map(len, parts), default=0) < 4 or not {*values} <= {*spec.vocabulary.answers}:
            raise NeurosymError("each kind needs a name, an input, and two or more of the answers")
        self._kinds, self._inputs = [each[0] for each in parts], [each[1] for each in parts]
        self._values, self._directions = values, list(directions)
        self.classifiers = nn.ModuleList(nn.LazyLinear(len(each) - 2) for each in parts)
        self.ground = nn.Sequential(nn.Linear(4, 32), nn.SiLU(), nn.Linear(32, len(directions)))
        self.level = nn.Linear(2, len(directions), bias=False)
        self.height = nn.LazyLinear(2)
        answers = spec.vocabulary.answers
        columns = [values.index(each) if each in values else 0 for each in answers]
        members = [[each in own[2:] for each in answers] for own in parts]
        self.columns = nn.Buffer(torch.tensor(columns), persistent=False)
        self.members = nn.Buffer(torch.tensor(members), persistent=False)

    def forward(self, call: Call) -> Seen:
        features = call.input("features")
        views = (call.input(name) if call.has_input(name) else features for name in self._inputs)
        logits = (read(view).float() for read, view in zip(self.classifiers, views, strict=True))
        attributes = torch.cat([each.log_softmax(-1) for each in logits], -1)
        # Where an object stands follows from where it is seen, and from how high its centre is.
        place, height = features[..., -2:], self.height(attributes.detach().exp())
        return Seen(
            attributes, (self.level(place) + self.ground(torch.cat([place, height], -1))).float()
        )

    def words(self, texts: Sequence[str]) -> Words:
        """Its concepts take no hint from the other words of a description."""
        nothing = self.columns.new_zeros(len(texts))
        return Words(nothing, nothing)

    def holds(self, call: Call, what: Property, texts: Sequence[str], objects: Objects) -> Tensor:
        if not any(texts):
            return torch.zeros_like(objects.log_probabilities)
        chosen = self._indices(self._values, texts)[:, None, None]
        log_probabilities = call.input("attributes").take_along_dim(chosen, 2)[..., 0]
        return log_probabilities - log_complement(log_probabilities)

    def related(
        self, call: Call, texts: Sequence[str], objects: Objects, anchors: Tensor
    ) -> Tensor:
        chosen = self._indices(self._directions, texts)[:, None, None]
        along = call.input("coordinates").take_along_dim(chosen, 2)[..., 0]
        offsets = along[:, None] - along.take_along_dim(anchors, 1)[..., None]
        return (_SHARPNESS * offsets).masked_fill(F.one_hot(anchors, along.shape[1]).bool(), -30.0)

    def values(self, call: Call, kinds: Sequence[str], objects: Objects, among: Tensor) -> Tensor:
        own = self.members[self._indices(self._kinds, kinds)][:, None]
        return call.input("attributes", item=among)[..., self.columns].where(own, NEVER)

    def names(
        self, call: Call, objects: Objects, among: Tensor, candidates: Words | None
    ) -> Tensor:
        raise NeurosymError("these concepts have no names for things")

    def _indices(self, known: list[str], texts: Sequence[str]) -> Tensor:
        if unknown := {*texts}.difference(known):
            raise RecordError(f"the library has no concept for {brief(min(unknown))}")
        return torch.tensor(list(map(known.index, texts)), device=self.columns.device)
