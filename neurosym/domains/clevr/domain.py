"""CLEVR as a `Domain`."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from neurosym.data.answers import spell
from neurosym.data.domain import Arrays, Domain, Split
from neurosym.data.examples import Example, Sources
from neurosym.data.records import Record
from neurosym.data.steps import write_steps
from neurosym.data.streams import Stream
from neurosym.domains.clevr.families import families
from neurosym.domains.clevr.generator import Question, generate_scenes
from neurosym.domains.clevr.layout import locate_split
from neurosym.domains.clevr.scene import Scene
from neurosym.domains.clevr.scene_records import read_scene, write_scene
from neurosym.domains.clevr.scene_sampler import ANY_COLOR, COGENT_A, COGENT_B
from neurosym.domains.clevr.semantics import SEMANTICS
from neurosym.domains.clevr.tokens import object_centres, object_tokens
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.support.bounds import require_positive
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, RecordError, suggestion
from neurosym.support.writing import write_records

_PALETTES = {"clevr": ANY_COLOR, "cogent_a": COGENT_A, "cogent_b": COGENT_B}
_COMPARISONS = ("equal_integer", "less_than", "greater_than")


class Clevr(Domain):
    """Reads CLEVR's files, and generates more.

    Args:
        task: What to generate: ``clevr``, ``cogent-a``, ``cogent-b``, one of the seven CLOSURE
            tests by its name, or ``closure`` for a mix of them.
        questions_per_scene: At most this many generated questions ask about one scene.
    """

    language = "clevr"
    semantics = SEMANTICS

    def __init__(self, *, task: str = "clevr", questions_per_scene: int = 10) -> None:
        closure = families("closure")
        tasks = {name: families("clevr") for name in _PALETTES} | {"closure": closure}
        tasks |= {test.name: [test] for test in closure}
        self._task = fold(task)
        if self._task not in tasks:
            raise NeurosymError(f"{task!r} is not a CLEVR task{suggestion(task, tasks)}")
        require_positive(questions_per_scene=questions_per_scene)
        self._families = tasks[self._task]
        self._questions_per_scene = questions_per_scene

    def read_scene(self, record: Record) -> Scene:
        return read_scene(record)

    def locate(self, folder: Path, split: str) -> Sources:
        return locate_split(folder, split)

    def inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        features = object_tokens(_scene(example.scene))
        return {"features": features, "mask": np.ones(len(features), bool)}

    def object_centres(self, scene: object) -> NDArray[np.float32]:
        return object_centres(_scene(scene))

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
        def scenes() -> Iterator[tuple[dict[str, object], Scene, list[Question]]]:
            drawn = itertools.islice(self._scenes(language, f"files {seed}"), count)
            for index, (scene, asked) in enumerate(drawn):
                name = f"CLEVR_{self._task}_{seed}_{index:06d}.png"
                yield {"image_index": index, "image_filename": name}, scene, asked

        # Drawing twice from one seed keeps memory flat, however many scenes there are.
        described = ({**image, **write_scene(scene)} for image, scene, _ in scenes())
        questions = ((image, question) for image, _, asked in scenes() for question in asked)
        records = (
            {"question_index": index, **image, "family": family}
            | {"program": write_steps(program), "answer": spell(answer)}
            for index, (image, (program, answer, family)) in enumerate(questions)
        )
        info = {"generator": "neurosym", "task": self._task, "seed": seed}
        write_records(folder / "scenes.json", described, key="scenes", info=info)
        write_records(folder / "questions.json", records, key="questions", info=info)

    def _fresh_examples(self, language: Language, seed: int, step: int, size: int) -> list[Example]:
        return self._examples(language, f"train {seed} step {step}", size)

    def _examples(self, language: Language, seed: str, count: int) -> list[Example]:
        questions = (
            (str(number), scene, question)
            for number, (scene, asked) in enumerate(self._scenes(language, seed))
            for question in asked
        )
        return [
            Example(
                id=str(index),
                program=program,
                answer=spell(answer),
                category=self.category(program),
                subject=subject,
                scene=scene,
            )
            for index, (subject, scene, (program, answer, _)) in zip(
                range(count), questions, strict=False
            )
        ]

    def _scenes(self, language: Language, seed: str) -> Iterator[tuple[Scene, list[Question]]]:
        palette = _PALETTES.get(self._task, ANY_COLOR)
        return generate_scenes(
            language, self._families, palette, Random(seed), questions=self._questions_per_scene
        )


def _scene(scene: object) -> Scene:
    if not isinstance(scene, Scene):
        raise RecordError("it has no scene; give --scenes")
    return scene
