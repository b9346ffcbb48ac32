"""Short programs on small scenes first. From answers alone, long ones give too faint a signal."""

import bisect
import functools
from collections.abc import Sequence

import attrs

from neurosym.data.examples import Example
from neurosym.data.streams import shuffled_place
from neurosym.domains.clevr.examples import ExampleGenerator
from neurosym.domains.clevr.generator import Difficulty
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder

_LARGEST_LESSON = 80_000


@attrs.frozen(kw_only=True)
class _Lesson(Difficulty):
    until: float


@attrs.frozen
class Curriculum:
    """A `Stream` for a run of ``steps``.

    Making a question takes about as long as learning from it. So every seed has the same batches,
    in its own order, and a process keeps them for its next run.
    """

    generator: ExampleGenerator
    seed: int
    steps: int

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        ends = [round(lesson.until * self.steps) for lesson in _lessons()]
        index = bisect.bisect(ends, step, hi=len(ends) - 1)
        start, end = [0, *ends][index : index + 2]
        batches = max(1, min(end - start, _LARGEST_LESSON // size))
        return _batch(self.generator, index, shuffled_place(step - start, batches, self.seed), size)


@functools.cache
def _lessons() -> list[_Lesson]:
    path = data_folder("programs") / "clevr" / "curriculum.toml"
    return convert(read_toml(path)["lessons"], list[_Lesson])


@functools.lru_cache(maxsize=1024)
def _batch(generator: ExampleGenerator, lesson: int, number: int, size: int) -> list[Example]:
    """Sorted by length, so that the parts of an accumulated step need little padding."""
    generator = attrs.evolve(generator, difficulty=_lessons()[lesson])
    examples = generator.examples(f"lesson {lesson} batch {number}", size)
    return sorted(examples, key=lambda each: len(each.program or ()))
