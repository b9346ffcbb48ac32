"""Training data as a function of the step, so that a run can stop and start anywhere."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from neurosym.data.examples import Example

Stream: TypeAlias = Callable[[int, int], Sequence[Example]]
"""``stream(step, size)`` gives that step's examples, the same ones whenever it is asked."""


@attrs.frozen
class Shuffled:
    """A `Stream` that passes over fixed examples, in a new order each time."""

    examples: Sequence[Example]
    seed: int

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        count = len(self.examples)
        places = (divmod(index, count) for index in range(step * size, (step + 1) * size))
        return [self.examples[_order(self.seed, epoch, count)[at]] for epoch, at in places]


@functools.lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)
