"""CLEVR as a `Domain`."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neurosym.data.domain import Domain, Split
from neurosym.data.examples import Arrays, Example, Sources
from neurosym.data.formats.records import Record
from neurosym.data.images import ImageSource
from neurosym.data.streams import Stream
from neurosym.data.surroundings import without_borders
from neurosym.domains.clevr.curriculum import Curriculum, read_lessons
from neurosym.domains.clevr.examples import ExampleGenerator, Pool, tasks
from neurosym.domains.clevr.families import question_type
from neurosym.domains.clevr.layout import locate_split
from neurosym.domains.clevr.paraphrase import paraphrase
from neurosym.domains.clevr.scene import Scene
from neurosym.domains.clevr.scene_records import read_scene
from neurosym.domains.clevr.semantics import GUESSES, SEMANTICS
from neurosym.domains.clevr.tokens import (
    object_regions,
    object_tokens,
    scene_from_tokens,
    with_usual_pixels,
)
from neurosym.domains.clevr.warnings import beyond_language, image_warnings, question_warnings
from neurosym.domains.clevr.writer import write_dataset
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.language.signatures import Schema
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, RecordError, suggestion
from neurosym.support.progress import progress_bar


class Clevr(Domain):
    """Reads CLEVR's files, and generates more.

    Args:
        task: What to generate: ``clevr``, ``cogent-a``, ``cogent-b``, one of the seven CLOSURE
            tests by its name, or ``closure`` for a mix of them.
        questions_per_scene: At most this many generated questions ask about one scene.
        images: Render generated scenes, and drop those in which an object is hidden. By default
            that is done for files, and not for training.
        scenes: Train on so many rendered scenes, with fresh questions. With 0, every one is new.
        lessons: The curriculum's: the name of a file in ``programs/clevr``, or a path.
    """

    language = "clevr"
    semantics = SEMANTICS
    guesses = GUESSES

    def __init__(
        self,
        *,
        task: str = "clevr",
        questions_per_scene: int = 10,
        images: bool | None = None,
        scenes: int = 0,
        lessons: str = "curriculum",
    ) -> None:
        self._task = fold(task)
        if self._task not in tasks():
            raise NeurosymError(f"{task!r} is not a CLEVR task{suggestion(task, tasks())}")
        require_positive(questions_per_scene=questions_per_scene)
        self._questions_per_scene = questions_per_scene
        require_within("scenes", scenes, 0)
        self._images = True if scenes else images
        self._scenes, self._lessons = scenes, lessons

    def read_scene(self, record: Record) -> Scene:
        return read_scene(record)

    def locate(self, folder: Path, split: str) -> Sources:
        return locate_split(folder, split)

    def inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        features = object_tokens(_scene(example.scene))
        return {"features": features, "mask": np.ones(len(features), bool)}

    def object_regions(self, scene: object) -> NDArray[np.float32]:
        return object_regions(_scene(scene))

    def scene_in(self, scene: object, image: ImageSource) -> Scene:
        return with_usual_pixels(_scene(scene), image)

    def crop_image(self, image: Image.Image) -> Image.Image:
        return without_borders(image)

    def perceived_scene(self, tokens: NDArray[np.float32]) -> Scene:
        return scene_from_tokens(tokens)

    def object_names(self, scene: object) -> Sequence[str]:
        return [" ".join(each.attributes) for each in _scene(scene).objects]

    def beyond_language(self, question: str) -> str | None:
        return beyond_language(question)

    def question_warnings(self, question: str, program: Program, schema: Schema) -> Iterable[str]:
        return question_warnings(question, program, schema)

    def paraphrase(self, program: Program) -> str | None:
        return paraphrase(program)

    def image_warnings(self, image: Image.Image) -> Iterable[str]:
        return image_warnings(image)

    def category(self, program: Program) -> str:
        return question_type(program)

    def generate(
        self, language: Language, split: Split, seed: int, count: int | None = None
    ) -> Sequence[Example]:
        return self._generator(language).examples(f"{split} {seed}", count or 3000)

    def stream(self, language: Language, seed: int) -> Stream:
        return functools.partial(_fresh_examples, self._for_training(language), seed)

    def curriculum(self, language: Language, seed: int, steps: int) -> Stream:
        return Curriculum(self._for_training(language), read_lessons(self._lessons), seed, steps)

    def training_images(self) -> Sequence[ImageSource]:
        return self._pool.shots if self._pool else ()

    def write(self, language: Language, folder: Path, seed: int, count: int) -> None:
        generator = self._generator(language, images_by_default=True)
        drawn = itertools.islice(generator.scenes(f"files {seed}"), count)
        with progress_bar() as bar:
            write_dataset(
                folder,
                bar.track(drawn, total=count, description="drawing"),
                prefix=f"CLEVR_{self._task}_{seed}",
                info={"generator": "neurosym", "task": self._task, "seed": seed},
                images=generator.images,
            )

    @functools.cached_property
    def _pool(self) -> Pool | None:
        return Pool(self._task, self._scenes) if self._scenes else None

    def _for_training(self, language: Language) -> ExampleGenerator:
        return attrs.evolve(self._generator(language), pool=self._pool)

    def _generator(
        self, language: Language, *, images_by_default: bool = False
    ) -> ExampleGenerator:
        return ExampleGenerator(
            language=language,
            task=self._task,
            questions_per_scene=self._questions_per_scene,
            images=images_by_default if self._images is None else self._images,
        )


def _fresh_examples(generator: ExampleGenerator, seed: int, step: int, size: int) -> list[Example]:
    return generator.examples(f"train {seed} step {step}", size)


def _scene(scene: object) -> Scene:
    if not isinstance(scene, Scene):
        raise RecordError("it has no scene; give --scenes")
    return scene
