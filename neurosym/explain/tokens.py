"""What a network's tokens stand for in one example."""

import math
from collections.abc import Iterable, Sequence
from typing import cast

import attrs
import numpy as np
from numpy.typing import NDArray

MOST_NAMED = 4
"""Of a crowd of regions, a larger set is only counted."""

_MOST_LISTED = 20


@attrs.frozen(kw_only=True, eq=False)
class TokenLayout:
    """What a network's tokens stand for in one example, so that a value can be shown.

    Attributes:
        shape: ``(object,)`` for a list, ``(row, column)`` for a grid, and otherwise empty.
        names: What each object is called, if that is known.
        boxes: ``(object, 4)`` left, top, right and bottom, as fractions of the image, if known.
        window: The same of the part of the image that a grid covers.
    """

    shape: tuple[int, ...]
    names: Sequence[str] = ()
    boxes: NDArray[np.float32] = attrs.field(factory=lambda: np.zeros((0, 4), np.float32))
    window: Sequence[float] = (0.0, 0.0, 1.0, 1.0)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def crowded(self) -> bool:
        """Whether there are too many objects to list them all, as with a photograph's regions."""
        return len(self.shape) == 1 and self.count > _MOST_LISTED

    def describe(self, tokens: Iterable[int]) -> str:
        """Some tokens in words, such as "small red cube (3)" or "objects 0, 2, 5"."""
        indices = sorted(tokens)
        if self.names and len(indices) <= (MOST_NAMED if self.crowded else 2):
            return ", ".join(f"{self.names[index]} ({index})" for index in indices) or "nothing"
        if self.crowded and indices:
            return f"{len(indices)} regions"
        noun = "cells" if len(self.shape) == 2 else "objects"
        return f"{noun} {', '.join(map(str, indices))}" if indices else "nothing"


def as_set(objects: object) -> frozenset[int]:
    """An object's index, or several."""
    several = [objects] if isinstance(objects, int | np.integer) else cast(Iterable[int], objects)
    return frozenset(map(int, several))
