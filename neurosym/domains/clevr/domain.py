"""CLEVR as a `Domain`."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from neurosym.data.answers import spell
from neurosym.data.domain import Domain, Split
from neurosym.data.examples import Arrays, Example, Sources
from neurosym.data.records import Record
from neurosym.data.streams import Stream
from neurosym.domains.clevr.families import families
from neurosym.domains.clevr.generator import Question, generate_scenes
from neurosym.domains.clevr.layout import locate_split
from neurosym.domains.clevr.rendering.renderer import Shot, shows_every_object
from neurosym.domains.clevr.scene import Scene
from neurosym.domains.clevr.scene_records import read_scene
from neurosym.domains.clevr.scene_sampler import ANY_COLOR, COGENT_A, COGENT_B, sample_scene
from neurosym.domains.clevr.semantics import GUESSES, SEMANTICS
from neurosym.domains.clevr.tokens import object_regions, object_tokens, scene_from_tokens
from neurosym.domains.clevr.writer import write_dataset
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.support.bounds import require_positive
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, RecordError, suggestion
from neurosym.support.progress import progress_bar

_PALETTES = {"clevr": ANY_COLOR, "cogent_a": COGENT_A, "cogent_b": COGENT_B}
_COMPARISONS = ("equal_integer", "less_than", "greater_than")


class Clevr(Domain):
    """Reads CLEVR's files, and generates more.

    Args:
        task: What to generate: ``clevr``, ``cogent-a``, ``cogent-b``, one of the seven CLOSURE
            tests by its name, or ``closure`` for a mix of them.
        questions_per_scene: At most this many generated questions ask about one scene.
        images: Render generated scenes, and drop those in which an object is hidden. By default
            that is done for files, and not for training.
    """

    language = "clevr"
    semantics = SEMANTICS
    guesses = GUESSES

    def __init__(
        self, *, task: str = "clevr", questions_per_scene: int = 10, images: bool | None = None
    ) -> None:
        closure = families("closure")
        tasks = {name: families("clevr") for name in _PALETTES} | {"closure": closure}
        tasks |= {test.name: [test] for test in closure}
        self._task = fold(task)
        if self._task not in tasks:
            raise NeurosymError(f"{task!r} is not a CLEVR task{suggestion(task, tasks)}")
        require_positive(questions_per_scene=questions_per_scene)
        self._families = tasks[self._task]
        self._questions_per_scene = questions_per_scene
        self._images = images

    def read_scene(self, record: Record) -> Scene:
        return read_scene(record)

    def locate(self, folder: Path, split: str) -> Sources:
        return locate_split(folder, split)

    def inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        features = object_tokens(_scene(example.scene))
        return {"features": features, "mask": np.ones(len(features), bool)}

    def object_regions(self, scene: object) -> NDArray[np.float32]:
        return object_regions(_scene(scene))

    def perceived_scene(self, tokens: NDArray[np.float32]) -> Scene:
        return scene_from_tokens(tokens)

    def object_names(self, scene: object) -> Sequence[str]:
        return [" ".join(each.attributes) for each in _scene(scene).objects]

    def category(self, program: Program) -> str:
        """The five question types of the CLEVR paper."""
        last = program.steps[-1].operation
        if last in _COMPARISONS:
            return "compare_number"
        verb = last.partition("_")[0]
        return {"query": "query_attribute", "equal": "compare_attribute"}.get(verb, last)

    def generate(
        self, language: Language, split: Split, seed: int, count: int | None = None
    ) -> Sequence[Example]:
        return self._examples(language, f"{split} {seed}", count or 3000)

    def stream(self, language: Language, seed: int) -> Stream:
        return functools.partial(self._fresh_examples, language, seed)

    def write(self, language: Language, folder: Path, seed: int, count: int) -> None:
        images = self._images is not False
        drawn = itertools.islice(self._scenes(language, f"files {seed}", in_view=images), count)
        with progress_bar() as bar:
            write_dataset(
                folder,
                bar.track(drawn, total=count, description="drawing"),
                prefix=f"CLEVR_{self._task}_{seed}",
                info={"generator": "neurosym", "task": self._task, "seed": seed},
                images=images,
            )

    def _fresh_examples(self, language: Language, seed: int, step: int, size: int) -> list[Example]:
        return self._examples(language, f"train {seed} step {step}", size)

    def _examples(self, language: Language, seed: str, count: int) -> list[Example]:
        examples: list[Example] = []
        for number, (scene, asked) in enumerate(self._scenes(language, seed, bool(self._images))):
            image = Shot(scene) if self._images else None
            for program, answer, _ in asked[: count - len(examples)]:
                example = Example(
                    id=str(len(examples)),
                    program=program,
                    answer=spell(answer),
                    category=self.category(program),
                    subject=str(number),
                    scene=scene,
                    image=image,
                )
                examples.append(example)
            if len(examples) == count:
                break
        return examples

    def _scenes(
        self, language: Language, seed: str, in_view: bool
    ) -> Iterator[tuple[Scene, list[Question]]]:
        def sample(rng: Random) -> Scene:
            while True:
                scene = sample_scene(rng, _PALETTES.get(self._task, ANY_COLOR))
                if not in_view or shows_every_object(scene):
                    return scene

        return generate_scenes(
            language, self._families, sample, Random(seed), questions=self._questions_per_scene
        )


def _scene(scene: object) -> Scene:
    if not isinstance(scene, Scene):
        raise RecordError("it has no scene; give --scenes")
    return scene
