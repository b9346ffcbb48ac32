"""Generated scenes and examples, of one task and difficulty."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from random import Random

import attrs

from neurosym.data.answers import spell
from neurosym.data.examples import Example
from neurosym.domains.clevr.families import Family, families, family_names, question_type
from neurosym.domains.clevr.generator import Difficulty, Question, generate_scenes
from neurosym.domains.clevr.rendering.renderer import Shot, shows_every_object
from neurosym.domains.clevr.scene import Scene
from neurosym.domains.clevr.scene_sampler import ANY_COLOR, COGENT_A, COGENT_B, sample_scene
from neurosym.language.language import Language

_PALETTES = {"clevr": ANY_COLOR, "cogent_a": COGENT_A, "cogent_b": COGENT_B}


def tasks() -> list[str]:
    return [*_PALETTES, "closure", *family_names("closure")]


def _families_of(task: str) -> Sequence[Family]:
    if task in _PALETTES:
        return families("clevr")
    return [test for test in families("closure") if task in ("closure", test.name)]


class Pool:
    """A fixed set of scenes with their pictures, which is the same for every seed."""

    def __init__(self, task: str, count: int) -> None:
        rng, palette = Random(f"pool {task}"), _PALETTES.get(task, ANY_COLOR)
        drawn = filter(shows_every_object, iter(lambda: sample_scene(rng, palette), None))
        scenes = sorted(itertools.islice(drawn, count), key=_size)
        self.shots = [Shot(each) for each in scenes]
        self._by_objects = {each.scene.objects: each for each in self.shots}

    def draw(self, rng: Random, most_objects: int) -> Scene:
        small = bisect.bisect(self.shots, most_objects, key=lambda each: _size(each.scene))
        return self.shots[rng.randrange(small or len(self.shots))].scene

    def shot(self, scene: Scene) -> Shot:
        return self._by_objects[scene.objects]


def _size(scene: Scene) -> int:
    return len(scene.objects)


@attrs.frozen(kw_only=True)
class ExampleGenerator:
    """With ``images``, no object is hidden, and each example has a picture.

    With a ``pool``, its scenes are drawn from that, and not made anew.
    """

    language: Language
    task: str
    questions_per_scene: int
    images: bool
    difficulty: Difficulty = attrs.field(factory=Difficulty)
    pool: Pool | None = None

    @property
    def symmetric(self) -> bool:
        """Whether its examples are as likely with attribute values renamed and the floor turned."""
        return not self.images and _PALETTES.get(self.task, ANY_COLOR) is ANY_COLOR

    def scenes(self, seed: str) -> Iterator[tuple[Scene, list[Question]]]:
        return generate_scenes(
            self.language,
            _families_of(self.task),
            self._sample,
            Random(seed),
            questions=self.questions_per_scene,
            difficulty=self.difficulty,
        )

    def examples(self, seed: str, count: int) -> list[Example]:
        examples: list[Example] = []
        wording = Random(f"words {seed}")
        for number, (scene, asked) in enumerate(self.scenes(seed)):
            image = self.pool.shot(scene) if self.pool else Shot(scene) if self.images else None
            for each in asked[: count - len(examples)]:
                example = Example(
                    id=str(len(examples)),
                    question=each.in_english(wording),
                    program=each.program,
                    answer=spell(each.answer),
                    category=question_type(each.program),
                    subject=str(number),
                    scene=scene,
                    image=image,
                )
                examples.append(example)
            if len(examples) == count:
                break
        return examples

    def _sample(self, rng: Random) -> Scene:
        if self.pool:
            return self.pool.draw(rng, self.difficulty.objects)
        while True:
            scene = sample_scene(rng, _PALETTES.get(self.task, ANY_COLOR), self.difficulty.objects)
            if not self.images or shows_every_object(scene):
                return scene
