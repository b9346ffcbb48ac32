"""What a stem of concepts sees in one image, asked directly and not by way of a program."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neurosym.engine.module import Call, Rows
from neurosym.nn.boxes import intersections
from neurosym.nn.probabilistic.concepts import Concepts, Objects, Words


class ConceptObserver:
    """An `Observer`. ``inputs`` are a network's, with one row."""

    def __init__(
        self, concepts: Concepts, answers: Sequence[str], inputs: Mapping[str, Tensor]
    ) -> None:
        boxes = inputs["boxes"][0]
        self.answers, self.boxes = answers, _array(boxes)
        self.shared_areas = _array(intersections(boxes[:, None], boxes))
        self._concepts, self._inputs = concepts, dict(inputs)
        self._inputs.update(concepts(self._call(1))._asdict())

    def names(self, candidates: Sequence[str]) -> list[str]:
        call, words = self._call(1), self._concepts.words(candidates)
        every = torch.arange(len(self.boxes), device=call.device)[None]
        logits = self._concepts.names(
            call, self._concepts.everything(call), every, Words(*(each[None] for each in words))
        )
        return [candidates[each] for each in logits[0].argmax(1).tolist()]

    def have_names(self, names: Sequence[str]) -> NDArray[np.float32]:
        call, objects = self._named(names)
        logits = self._concepts.holds(call, "name", names, objects)
        return _array(logits.sigmoid() * objects.log_probabilities.exp())

    def values(
        self, kinds: Sequence[str], objects: Sequence[int], names: Sequence[str]
    ) -> NDArray[np.float32]:
        call, named = self._named(names)
        among = torch.tensor(objects, device=call.device)[:, None]
        return _array(self._concepts.values(call, kinds, named, among)[:, 0])

    def related(self, relations: Sequence[str], objects: Sequence[int]) -> NDArray[np.float32]:
        call = self._call(len(relations))
        anything = self._concepts.everything(call)
        subjects = anything._replace(
            relation=self._concepts.words(relations), is_subject=~anything.is_subject
        )
        anchors = torch.tensor(objects, device=call.device).expand(len(relations), -1)
        logits = self._concepts.related(call, relations, subjects, anchors)
        return _array(logits[..., list(objects)].mT.sigmoid())

    def _named(self, names: Sequence[str]) -> tuple[Call, Objects]:
        call = self._call(len(names))
        return call, self._concepts.everything(call)._replace(name=self._concepts.words(names))

    def _call(self, rows: int) -> Call:
        table = torch.zeros(rows, 1, dtype=torch.long, device=self._inputs["boxes"].device)
        return Call(Rows(table, places=()), (), self._inputs, stem=self._concepts)


def _array(values: Tensor) -> NDArray[np.float32]:
    return values.float().numpy(force=True)
