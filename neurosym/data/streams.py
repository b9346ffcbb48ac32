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
        turns, count = range(step * size, (step + 1) * size), len(self.examples)
        return [self.examples[shuffled_place(turn, count, self.seed)] for turn in turns]


class ByImage:
    """As `Shuffled`, but the examples of one image come in runs of up to ``together``."""

    def __init__(self, examples: Sequence[Example], seed: int, together: int) -> None:
        self._examples, self._seed, self._together = examples, seed, together
        _, self._images = np.unique([each.subject for each in examples], return_inverse=True)
        self._latest = 0, self._new_order(0)

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        places = (divmod(step * size + turn, len(self._examples)) for turn in range(size))
        return [self._examples[self._order(epoch)[at]] for epoch, at in places]

    def _order(self, epoch: int) -> NDArray[np.int64]:
        if self._latest[0] != epoch:
            self._latest = epoch, self._new_order(epoch)
        return self._latest[1]

    def _new_order(self, epoch: int) -> NDArray[np.int64]:
        rng, count = np.random.default_rng([self._seed, epoch]), len(self._examples)
        order = np.lexsort([rng.permutation(count), self._images])
        images = self._images[order]
        place_in_image = np.arange(count) - np.searchsorted(images, images)
        runs = np.cumsum(place_in_image % self._together == 0) - 1
        return order[np.argsort(rng.permutation(runs[-1] + 1)[runs], kind="stable")]


@attrs.frozen(eq=False)
class Weighted:
    """A `Stream` that draws fixed examples at random, each with its own probability."""

    examples: Sequence[Example]
    probabilities: NDArray[np.float64]
    seed: int

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        rng = np.random.default_rng([self.seed, step])
        return [
            self.examples[each]
            for each in rng.choice(len(self.examples), size, p=self.probabilities)
        ]


@attrs.frozen
class Mixed:
    """A `Stream` whose batches have equal parts from several others."""

    streams: Sequence[Stream]

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        share = -(-size // len(self.streams))
        rows = zip(*(stream(step, share) for stream in self.streams), strict=True)
        return [example for row in rows for example in row][:size]


@attrs.frozen
class Staged:
    """A `Stream` that is one stream for its first ``steps``, and then another."""

    first: Stream
    steps: int
    then: Stream

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        return (self.first if step < self.steps else self.then)(step, size)


def shuffled_place(turn: int, count: int, seed: int) -> int:
    """Which of ``count`` things has this turn, if each pass over them has a new order."""
    epoch, at = divmod(turn, count)
    return int(_order(seed, epoch, count)[at])


@functools.lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)
