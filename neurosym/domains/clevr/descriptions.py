"""The noun phrases that a question may use on one scene, such as "large cube"."""

import itertools
from collections.abc import Iterable
from random import Random
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurosym.domains.clevr.scene import ATTRIBUTES, Scene

Description: TypeAlias = tuple[str | None, ...]
"""A value or None for each attribute: ``("large", None, None, "cube")``."""
Choices: TypeAlias = NDArray[np.bool_]
"""Which of a `Descriptions`' entries may be used."""

_POSSIBLY_ABSENT = 12


class Descriptions:
    """Every description of a scene's objects, and a few more that may fit none of them.

    The generator searches them for every phrase that it tries, so the objects that each one
    matches are kept as the bits of an integer, in an array.
    """

    def __init__(self, scene: Scene, rng: Random, longest: int) -> None:
        matches: dict[Description, int] = {}
        for index, each in enumerate(scene.objects):
            for entry in itertools.product(*[(None, value) for value in each.attributes]):
                matches[entry] = matches.get(entry, 0) | 1 << index
        for _ in range(_POSSIBLY_ABSENT):
            values = (rng.choice(v) if rng.random() < 0.5 else None for v in ATTRIBUTES.values())
            matches.setdefault(tuple(values), 0)
        if longest < len(ATTRIBUTES):
            matches = {k: v for k, v in matches.items() if len(k) - k.count(None) <= longest}
        self.entries = list(matches)
        self._matches: NDArray[np.int64] = np.array(list(matches.values()))
        self._silent = {
            attribute: np.array([entry[column] is None for entry in self.entries])
            for column, attribute in enumerate(ATTRIBUTES)
        }

    def counts(self, objects: Iterable[int]) -> NDArray[np.uint8]:
        """How many of ``objects`` each description matches."""
        bits = sum([1 << index for index in objects])
        counts: NDArray[np.uint8] = np.bitwise_count(self._matches & bits)
        return counts

    def silent_on(self, attribute: str) -> Choices:
        return self._silent[attribute]

    def among(self, entry: int, objects: Iterable[int]) -> frozenset[int]:
        """Those of ``objects`` that one description matches."""
        bits = int(self._matches[entry])
        return frozenset([index for index in objects if bits >> index & 1])
