"""What a network's tokens stand for in one example."""

import math
from collections.abc import Iterable, Sequence
from typing import cast

import attrs
import numpy as np
from numpy.typing import NDArray


@attrs.frozen(kw_only=True, eq=False)
class TokenLayout:
    """What a network's tokens stand for in one example, so that a value can be shown.

    Attributes:
        shape: ``(object,)`` for a list, ``(row, column)`` for a grid, and otherwise empty.
        names: What each object is called, if that is known.
        boxes: ``(object, 4)`` left, top, right and bottom, as fractions of the image, if known.
    """

    shape: tuple[int, ...]
    names: Sequence[str] = ()
    boxes: NDArray[np.float32] = attrs.field(factory=lambda: np.zeros((0, 4), np.float32))

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def describe(self, tokens: Iterable[int]) -> str:
        """Some tokens in words, such as "small red cube (3)" or "objects 0, 2, 5"."""
        indices = sorted(tokens)
        if self.names and len(indices) <= 2:
            return ", ".join(f"{self.names[index]} ({index})" for index in indices) or "nothing"
        noun = "cells" if len(self.shape) == 2 else "objects"
        return f"{noun} {', '.join(map(str, indices))}" if indices else "nothing"


def as_set(objects: object) -> frozenset[int]:
    """An object's index, or several."""
    several = [objects] if isinstance(objects, int | np.integer) else cast(Iterable[int], objects)
    return frozenset(map(int, several))
