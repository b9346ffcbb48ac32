"""From examples to padded tensors."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias, cast

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neurosym.data.answers import spell
from neurosym.data.domain import Domain
from neurosym.data.examples import Arrays, Example
from neurosym.data.modality import Modality, Need
from neurosym.data.text import Text, text_inputs
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.language.signatures import CLASS_READOUT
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


class Row(NamedTuple):
    """One row of a `Batch`."""

    inputs: Arrays
    program: Program
    targets: Arrays
    text: Arrays


Preprocess: TypeAlias = Callable[[Example, np.random.Generator | None], Row]
"""The generator is given only in training, for augmentation."""


@attrs.frozen(kw_only=True)
class Preprocessor:
    """Turns an example into arrays.

    Attributes:
        routine: The program for examples that have none.
        text: What the network reads whole, if anything.
    """

    domain: Domain
    language: Language
    vocabulary: Vocabulary
    modality: Modality
    routine: Program | None
    text: Text | None = None

    def __call__(
        self, example: Example, rng: np.random.Generator | None = None, needs: Container[Need] = ()
    ) -> Row:
        """It has the targets of the answer and of the steps, if ``needs`` names those."""
        with located(example.place):
            program = example.program or self.routine
            if program is None:
                raise RecordError("it has no program, and the model has no routine")
            text = self.text and text_inputs(self.text, example.question, program, self.vocabulary)
            inputs = self.modality.inputs(example, self.domain, rng)
            answer = self._answer_target(program, example) if "answers" in needs else {}
            steps = self._step_targets(program, example) if "steps" in needs else {}
        return Row(inputs, program, {**answer, **steps}, text or {})

    def _answer_target(self, program: Program, example: Example) -> Arrays:
        result = self.language.schema.answer_type(program)
        if example.answer is None or example.answer not in (
            result.values or self.vocabulary.answer_ids
        ):
            raise RecordError(f"{brief(example.answer)} is not an answer of {program.result_type}")
        return {"answers": np.array(self.vocabulary.answer_ids[example.answer])}

    def _step_targets(self, program: Program, example: Example) -> Arrays:
        scene = example.scene
        classes = [NO_TARGET] * len(program)
        steps: list[int] = []
        objects: list[int] = []
        for index, value in enumerate(self.domain.step_values(program, scene)):
            declared = self.language.schema.types[program.steps[index].type]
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
        if self.modality.reads_scene_of(example):
            return targets
        return {**targets, "regions": self.domain.object_regions(scene)}


def collate(rows: Sequence[Row]) -> Batch:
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
