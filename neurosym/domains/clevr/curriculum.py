"""Short programs on small scenes first. From answers alone, long ones give too faint a signal."""

import bisect
import functools
from collections.abc import Sequence
from random import Random

import attrs

from neurosym.data.examples import Example
from neurosym.data.streams import shuffled_place
from neurosym.domains.clevr.examples import ExampleGenerator
from neurosym.domains.clevr.generator import Difficulty
from neurosym.domains.clevr.symmetry import transformed
from neurosym.support.conversion import convert
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder, expanded

_LARGEST_LESSON = 80_000


@attrs.frozen(kw_only=True)
class Lesson(Difficulty):
    """A long one repeats its examples, unless it is ``fresh``. A long run would memorise them."""

    until: float
    fresh: bool = False


@attrs.frozen
class Curriculum:
    """A `Stream` for a run of ``steps``.

    Making a question takes about as long as learning from it. So every seed has the same batches,
    in its own order, and a process keeps them for its next run.
    """

    generator: ExampleGenerator
    lessons: Sequence[Lesson]
    seed: int
    steps: int

    def __call__(self, step: int, size: int) -> Sequence[Example]:
        ends = [round(lesson.until * self.steps) for lesson in self.lessons]
        index = bisect.bisect(ends, step, hi=len(ends) - 1)
        start, end = [0, *ends][index : index + 2]
        lesson, turn, batches = self.lessons[index], step - start, max(1, end - start)
        generator = attrs.evolve(self.generator, difficulty=lesson)
        if generator.symmetric or not lesson.fresh:
            batches = max(1, min(batches, _LARGEST_LESSON // size))
        examples = _batch(generator, index, shuffled_place(turn, batches, self.seed), size)
        if lesson.fresh and turn >= batches and generator.symmetric:
            return transformed(examples, Random(f"{self.seed} {step}"))
        return examples


def read_lessons(source: str) -> list[Lesson]:
    own = data_folder("programs") / "clevr" / f"{source}.toml"
    table = read_toml(path := own if own.is_file() else expanded(source))
    with located(path):
        if not (lessons := convert(table.get("lessons", []), list[Lesson])):
            raise NeurosymError("it has no [[lessons]]")
    return lessons


@functools.lru_cache(maxsize=1024)
def _batch(generator: ExampleGenerator, lesson: int, number: int, size: int) -> list[Example]:
    """Sorted by length, so that the parts of an accumulated step need little padding."""
    examples = generator.examples(f"lesson {lesson} batch {number}", size)
    return sorted(examples, key=lambda each: len(each.program or ()))
