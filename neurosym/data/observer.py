"""What a domain may ask of a model that looks at one image."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Observer(Protocol):
    """An object is the index of its token.

    Attributes:
        answers: The words that it can give as names and as values.
        boxes: ``(object, 4)``: left, top, right and bottom, as fractions of the image.
        shared_areas: ``(object, object)``: those of two boxes. Each one's own is on the diagonal.
    """

    answers: Sequence[str]
    boxes: NDArray[np.float32]
    shared_areas: NDArray[np.float32]

    def names(self, candidates: Sequence[str]) -> list[str]:
        """What each object would be called."""
        ...

    def have_names(self, names: Sequence[str]) -> NDArray[np.float32]:
        """``(name, object)`` probabilities."""
        ...

    def values(
        self, kinds: Sequence[str], objects: Sequence[int], names: Sequence[str]
    ) -> NDArray[np.float32]:
        """``(row, answer)`` logits, for each row's kind of attribute of an object with a name."""
        ...

    def related(self, relations: Sequence[str], objects: Sequence[int]) -> NDArray[np.float32]:
        """``(relation, subject, object)`` probabilities, among some objects."""
        ...
