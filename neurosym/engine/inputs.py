"""A batch's named inputs, where several examples are about one image."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from torch import Tensor

from neurosym.engine.devices import uploaded
from neurosym.support.errors import NeurosymError

Inputs: TypeAlias = Tensor | Mapping[str, Tensor]
"""Named tensors with a row for each example. A lone tensor is the input ``"features"``."""


def named_inputs(inputs: Inputs) -> dict[str, Tensor]:
    if not isinstance(inputs, Tensor | Mapping):
        found = type(inputs).__name__
        raise NeurosymError(f"the inputs must be a tensor or a mapping of tensors, found {found}")
    return {"features": inputs} if isinstance(inputs, Tensor) else dict(inputs)


class SharedInputs(Mapping[str, Tensor]):
    """Reads as inputs with a row for each example, but holds one for each image.

    A network that is given these does once what several programs do alike on one image. A copy,
    such as ``{**inputs}``, is a plain mapping, whose rows may then be changed one by one.

    Args:
        by_image: Named tensors with a row for each image. A lone tensor is ``"features"``.
        images: Each example's row of those.
    """

    def __init__(self, by_image: Inputs, images: Sequence[int]) -> None:
        self.by_image: Mapping[str, Tensor] = named_inputs(by_image)
        self.images: Sequence[int] = images
        self._by_example: dict[str, Tensor] = {}

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._by_example:
            rows = self.by_image[name]
            self._by_example[name] = rows.index_select(0, uploaded(self.images, rows.device))
        return self._by_example[name]

    def __contains__(self, name: object) -> bool:
        return name in self.by_image

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_image)

    def __len__(self) -> int:
        return len(self.by_image)
