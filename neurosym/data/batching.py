"""From examples' arrays to padded tensors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neurosym.data.examples import Arrays, Example
from neurosym.engine.devices import moved
from neurosym.engine.inputs import SharedInputs
from neurosym.language.program import Program

_PER_EXAMPLE = "batch."  # marks the inputs that go past the encoder
_SHOWN = f"{_PER_EXAMPLE}shown"


class Batch(NamedTuple):
    """Some examples as tensors, padded with zeros.

    Attributes:
        inputs: All that `Model.forward` needs. Examples that show the same image share a row.
        programs: One for each example.
        targets: In training only. ``"answer.READOUT"`` is ``(batch, ...)``. With step supervision
            ``"steps.READOUT"`` is ``(batch, step, ...)``, and counts where ``"known"`` is true.
            Where objects must be found in images, ``"boxes"`` is ``(batch, object, 4)``.
        text: The network's inputs that no encoder reads, such as a question's words.
        shown: If any examples share a row of the inputs, the row of each.
    """

    inputs: dict[str, Tensor]
    programs: list[Program]
    targets: dict[str, Tensor]
    text: dict[str, Tensor]
    shown: Tensor | None = None

    def to(self, device: torch.device) -> "Batch":
        def move(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
            return {name: moved(each, device) for name, each in tensors.items()}

        shown = None if self.shown is None else moved(self.shown, device)
        inputs, text = move(_for_encoder(self.inputs)), move(self.text)
        joined = _joined(inputs, text, self._shown_on_host)
        return Batch(joined, self.programs, move(self.targets), text, shown)

    def encoded(
        self, encoder: Callable[[Mapping[str, Tensor]], Mapping[str, Tensor]]
    ) -> Mapping[str, Tensor]:
        """A network's inputs, with a row for each example."""
        return encode(encoder, _joined(self.inputs, self.text, self._shown_on_host))

    @property
    def _shown_on_host(self) -> Tensor | None:
        """The inputs' copy stays there, so that planning need not wait for the device."""
        return self.inputs.get(_SHOWN, self.shown)


class Row(NamedTuple):
    """One example as arrays, with the fields of a `Batch`."""

    inputs: Arrays
    program: Program
    targets: Arrays
    text: Arrays


Preprocess: TypeAlias = Callable[[Example, np.random.Generator | None], Row]
"""Makes an example's row. The generator is given only in training, for augmentation."""


def collate(rows: Sequence[Row], subjects: Sequence[str] = ()) -> Batch:
    """Rows with the very same image share their inputs, as do equal ones of the same subject."""
    inputs, programs, targets, texts = zip(*rows, strict=True)
    if subjects:
        inputs = tuple(_first_equal(inputs, subjects))
    keys = [id(each.get("image", each)) for each in inputs]
    distinct = dict(zip(keys, inputs, strict=True))
    places = {key: place for place, key in enumerate(distinct)}
    shown = torch.tensor([places[key] for key in keys]) if len(places) < len(keys) else None
    images, text = stacked(list(distinct.values())), stacked(texts)
    return Batch(_joined(images, text, shown), list(programs), stacked(targets), text, shown)


def _first_equal(inputs: Sequence[Arrays], subjects: Sequence[str]) -> Iterator[Arrays]:
    latest: dict[str, Arrays] = {}
    for arrays, subject in zip(inputs, subjects, strict=True):
        if subject not in latest or not _equal(latest[subject], arrays):
            latest[subject] = arrays
        yield latest[subject]


def _equal(one: Arrays, other: Arrays) -> bool:
    return one.keys() == other.keys() and all(
        array is other[name] or np.array_equal(array, other[name]) for name, array in one.items()
    )


def encode(
    encoder: Callable[[Mapping[str, Tensor]], Mapping[str, Tensor]], inputs: Mapping[str, Tensor]
) -> Mapping[str, Tensor]:
    """From `Batch.inputs` to a network's. The encoder sees each image once."""
    encoded = encoder(_for_encoder(inputs))
    if _SHOWN in inputs:
        encoded = SharedInputs(encoded, inputs[_SHOWN].tolist())
    past = [name for name in inputs if name.startswith(_PER_EXAMPLE) and name != _SHOWN]
    text = {name.removeprefix(_PER_EXAMPLE): inputs[name] for name in past}
    return {**encoded, **text} if text else encoded


def stacked(rows: Sequence[Arrays]) -> dict[str, Tensor]:
    """A row that lacks one of the names has zeros there."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: torch.from_numpy(padded([row.get(name) for row in rows])) for name in names}


def padded(arrays: Sequence[NDArray[np.generic] | None]) -> NDArray[np.generic]:
    given = {index: array for index, array in enumerate(arrays) if array is not None}
    shape = [max(sizes) for sizes in zip(*(each.shape for each in given.values()), strict=True)]
    result = np.zeros((len(arrays), *shape), next(iter(given.values())).dtype)
    for index, array in given.items():
        corner: list[int | slice] = [index, *map(slice, array.shape)]
        result[tuple(corner)] = array
    return result


def _for_encoder(inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: each for name, each in inputs.items() if not name.startswith(_PER_EXAMPLE)}


def _joined(
    inputs: Mapping[str, Tensor], text: Mapping[str, Tensor], shown: Tensor | None
) -> dict[str, Tensor]:
    past = {_PER_EXAMPLE + name: each for name, each in text.items()}
    return _for_encoder(inputs) | past | ({} if shown is None else {_SHOWN: shown})
