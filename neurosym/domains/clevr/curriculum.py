"""Short programs on small scenes first. From answers alone, long ones give too faint a signal."""

import bisect
import functools
from collections.abc import Sequence

import attrs

from neurosym.data.examples import Example
from neurosym.data.streams import shuffled_place
from neurosym.domains.clevr.generator import Difficulty
from neurosym.domains.clevr.supply import Supply

# Each lasts until this part of the run is done.
_LESSONS = {
    0.08: Difficulty(phrases=4, filters=2, objects=6),
    0.35: Difficulty(phrases=8, filters=1, objects=6),
    0.55: Difficulty(filters=2, objects=7),
    1.00: Difficulty(),
}
_LESSON_SIZE = 128_000


@attrs.frozen
class Curriculum:
    """A `Stream` for a run of ``steps``.

    Making a question takes about as long as learning from it. So every seed has the same batches,
    in its own order, and a process keeps them for its next run.
    """

    supply: Supply
    seed: int
    steps: int

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        ends = [round(done * self.steps) for done in _LESSONS]
        lesson = bisect.bisect(ends, step, hi=len(ends) - 1)
        start, end = [0, *ends][lesson : lesson + 2]
        difficulty = list(_LESSONS.values())[lesson]
        batches = max(1, min(end - start, _LESSON_SIZE // size))
        number = shuffled_place(step - start, batches, self.seed)
        return _batch(attrs.evolve(self.supply, difficulty=difficulty), number, size)


@functools.lru_cache(maxsize=4096)
def _batch(supply: Supply, number: int, size: int) -> list[Example]:
    """Sorted by length, so that the parts of an accumulated step need little padding."""
    examples = supply.examples(f"lesson {supply.difficulty} batch {number}", size)
    return sorted(examples, key=lambda each: len(each.program or ()))
