"""From examples to padded tensors."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias, cast

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neurosym.data.answers import spell
from neurosym.data.domain import Domain
from neurosym.data.examples import Arrays, Example, Supervision
from neurosym.data.images import load_image
from neurosym.data.text import Text, text_inputs
from neurosym.data.wear import worn
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.program import Program
from neurosym.language.signatures import CLASS_READOUT, Schema
from neurosym.support.errors import RecordError, brief, located

NO_TARGET = -100  # what torch's cross-entropy ignores


class Batch(NamedTuple):
    """Some examples' named inputs, padded with zeros, and their programs.

    ``targets`` holds, in training only:

    - ``answers``, ``(batch,)``;
    - with step supervision, ``classes``, ``(batch, step)``, and the boolean ``members``,
      ``(batch, step, object)``;
    - with step supervision on images, the objects' ``regions``, ``(batch, object, 3)``;
    - for a detector, only the ``regions`` and the objects' ``tokens``.

    Examples that show the same image share a row of the ``inputs``. ``shown`` then has each
    example's row. ``text`` holds the named inputs that go past the encoder.
    """

    inputs: dict[str, Tensor]
    programs: list[Program]
    targets: dict[str, Tensor]
    text: dict[str, Tensor]
    shown: Tensor | None = None

    def to(self, device: torch.device) -> "Batch":
        def move(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
            return {name: each.to(device, non_blocking=True) for name, each in tensors.items()}

        shown = None if self.shown is None else self.shown.to(device, non_blocking=True)
        return Batch(move(self.inputs), self.programs, move(self.targets), move(self.text), shown)

    def encoded(
        self, encoder: Callable[[Mapping[str, Tensor]], Mapping[str, Tensor]]
    ) -> Mapping[str, Tensor]:
        """A network's inputs, with a row for each example."""
        inputs = encoder(self.inputs)
        if self.shown is not None:
            inputs = {name: each.index_select(0, self.shown) for name, each in inputs.items()}
        return {**inputs, **self.text}


class Prepared(NamedTuple):
    """One row of a `Batch`."""

    inputs: Arrays
    program: Program
    targets: Arrays
    text: Arrays


Prepare: TypeAlias = Callable[[Example, np.random.Generator | None], Prepared]
"""The generator is given only in training, for augmentation."""


@attrs.frozen(kw_only=True)
class Preparer:
    """Turns an example into arrays.

    Attributes:
        image_size: What the encoder wants. With None, the domain makes the inputs.
        detects: Whether the encoder's output is the domain's own inputs, so that a scene can
            stand in for an image.
        stored: Whether the encoder wants stored features.
        routine: The program for examples that have none.
        text: What the network reads whole, if anything.
        supervision: The targets to add. With None, no answer is read.
    """

    domain: Domain
    schema: Schema
    vocabulary: Vocabulary
    image_size: tuple[int, int] | None
    detects: bool = False
    stored: bool = False
    routine: Program | None
    text: Text | None = None
    supervision: Supervision | None = None

    def __call__(self, example: Example, rng: np.random.Generator | None = None) -> Prepared:
        with located(example.place):
            program = example.program or self.routine
            if program is None:
                raise RecordError("it has no program, and the model has no routine")
            text = self.text and text_inputs(self.text, example.question, program, self.vocabulary)
            inputs, targets = self._inputs(example, rng), self._targets(example, program)
            return Prepared(inputs, program, targets, text or {})

    def _inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        if self.stored:
            if example.features is None:
                raise RecordError("the model reads a feature store; give it with --features")
            return example.features()
        if self.image_size is None or (self.detects and example.image is None):
            return self.domain.inputs(example, rng)
        if example.image is None:
            raise RecordError("the model reads images, and this example has none; give --images")
        image = load_image(example.image, self.image_size)
        return {"image": worn(image, rng) if rng and self.supervision == "objects" else image}

    def _targets(self, example: Example, program: Program) -> Arrays:
        if self.supervision is None:
            return {}
        if self.supervision == "objects":
            tokens = self.domain.inputs(example, None)["features"]
            return {"regions": self.domain.object_regions(example.scene), "tokens": tokens}
        if example.answer is None:
            raise RecordError("it has no answer to train on")
        result = self.schema.answer_type(program)
        if example.answer not in (result.values or self.vocabulary.answer_ids):
            raise RecordError(f"{brief(example.answer)} is not an answer of {program.result_type}")
        targets = {"answers": np.array(self.vocabulary.answer_ids[example.answer])}
        if self.supervision == "answer":
            return targets
        return {**targets, **self._step_targets(program, example)}

    def _step_targets(self, program: Program, example: Example) -> Arrays:
        scene = example.scene
        classes = [NO_TARGET] * len(program)
        steps: list[int] = []
        objects: list[int] = []
        for index, value in enumerate(self.domain.step_values(program, scene)):
            declared = self.schema.types[program.steps[index].type]
            target = self.domain.step_target(value)
            if declared.readout == CLASS_READOUT:
                answer = spell(target, declared.values)
                classes[index] = self.vocabulary.answer_ids.get(answer, NO_TARGET)
            elif declared.readout in ("object", "set"):
                chosen = [target] if isinstance(target, int) else list(cast(Iterable[int], target))
                steps += [index] * len(chosen)
                objects += chosen
        members = np.zeros((len(program), max(objects, default=0) + 1), bool)
        members[steps, objects] = True
        targets: Arrays = {"classes": np.array(classes), "members": members}
        if not self.stored and (self.image_size is None or example.image is None):
            return targets
        return {**targets, "regions": self.domain.object_regions(scene)}


def collate(rows: Sequence[Prepared]) -> Batch:
    def stacked(arrays: Sequence[Arrays]) -> dict[str, Tensor]:
        return {name: _padded([each[name] for each in arrays]) for name in arrays[0]}

    inputs, programs, targets, texts = zip(*rows, strict=True)
    keys = [id(each.get("image", each)) for each in inputs]
    distinct = dict(zip(keys, inputs, strict=True))
    places = {key: place for place, key in enumerate(distinct)}
    shown = torch.tensor([places[key] for key in keys]) if len(places) < len(keys) else None
    return Batch(
        stacked(list(distinct.values())), list(programs), stacked(targets), stacked(texts), shown
    )


def _padded(arrays: Sequence[NDArray[np.generic]]) -> Tensor:
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    padded = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for index, array in enumerate(arrays):
        corner: list[int | slice] = [index, *map(slice, array.shape)]
        padded[tuple(corner)] = array
    return torch.from_numpy(padded)
