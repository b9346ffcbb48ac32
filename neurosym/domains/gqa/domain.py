"""GQA as a `Domain`."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from random import Random

import attrs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neurosym.data.domain import Domain, QuestionsAbout, Split
from neurosym.data.examples import Arrays, Example, Invalid, Prediction, Sources
from neurosym.data.formats.records import Record
from neurosym.data.metrics import Scores
from neurosym.data.observer import Observer
from neurosym.data.streams import Stream
from neurosym.data.surroundings import without_borders
from neurosym.data.visuals import Visuals
from neurosym.domains.gqa.allowed import allowed_answers
from neurosym.domains.gqa.facts import common_words, word_facts
from neurosym.domains.gqa.generator import (
    ANSWERS,
    WORDS,
    Question,
    generate_scenes,
    questions_about,
)
from neurosym.domains.gqa.implied import implied_questions
from neurosym.domains.gqa.layout import locate_split
from neurosym.domains.gqa.metrics import category_of, score
from neurosym.domains.gqa.observed import observed_scene, world_of
from neurosym.domains.gqa.questions import read_program, read_questions, write_programs
from neurosym.domains.gqa.scene import SceneGraph
from neurosym.domains.gqa.scene_records import read_scene, write_scene
from neurosym.domains.gqa.semantics import SEMANTICS
from neurosym.domains.gqa.supervision import step_values
from neurosym.domains.gqa.tokens import object_boxes, object_tokens
from neurosym.domains.gqa.warnings import beyond_language, image_warnings, question_warnings
from neurosym.domains.gqa.wording import QuestionWriter
from neurosym.domains.gqa.world import World
from neurosym.language.language import Language
from neurosym.language.program import Program, Step
from neurosym.language.signatures import Schema
from neurosym.support.bounds import require_positive
from neurosym.support.errors import RecordError
from neurosym.support.writing import write_table


class Gqa(Domain):
    """Reads GQA's files in any of their spellings, and generates more.

    Args:
        questions_per_scene: At most this many generated questions ask about one scene.
        blind: Set every object token to zero, which shows what the questions alone give away.
        common_answers: Let a model answer with common names and attributes, even those that no
            training question has as its answer.
        limit_answers: Tell a model which answers each program allows, such as a choice's options.
        train_on_val: In a download, count the validation questions among the training ones.
    """

    language = "gqa"
    semantics = SEMANTICS
    _limit_answers = False

    def __init__(
        self,
        *,
        questions_per_scene: int = 8,
        blind: bool = False,
        common_answers: bool = False,
        limit_answers: bool = False,
        train_on_val: bool = False,
    ) -> None:
        require_positive(questions_per_scene=questions_per_scene)
        self._questions_per_scene = questions_per_scene
        self._blind, self._limit_answers = blind, limit_answers
        self._train_on_val = train_on_val
        self.answers = common_words() if common_answers else ()

    def read(self, sources: Sources, language: Language) -> Iterator[Example | Invalid]:
        if sources.questions is None:
            return super().read(sources, language)
        visuals = Visuals(sources, self.read_scene)
        return read_questions(sources.questions, sources, language, visuals)

    def write_programs(
        self, questions: Path, out: Path, results: Iterable[Example | Invalid]
    ) -> None:
        write_programs(questions, out, results)

    def read_program(self, record: Record, language: Language) -> Program:
        return read_program(record, language)

    def read_scene(self, record: Record) -> SceneGraph:
        return read_scene(record)

    def locate(self, folder: Path, split: str) -> Sources:
        own = locate_split(folder, split)
        more = (
            locate_split(folder, "val").questions
            if self._train_on_val and split == "train"
            else None
        )
        return attrs.evolve(own, more_questions=(more,) if more else ())

    def inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        features = object_tokens(_scene(example.scene))
        if self._blind:
            features[:] = 0
        return {"features": features, "mask": np.ones(len(features), bool)}

    def step_values(self, program: Program, scene: object) -> Sequence[object]:
        return step_values(program, _scene(scene))

    def object_regions(self, scene: object) -> NDArray[np.float32]:
        left, top, right, bottom = self.object_boxes(scene).T
        return np.stack([(left + right) / 2, (top + bottom) / 2, (right - left) / 2], 1)

    def object_boxes(self, scene: object) -> NDArray[np.float32]:
        return object_boxes(_scene(scene))

    def object_names(self, scene: object) -> Sequence[str]:
        return [*(each.name for each in _scene(scene).objects), "the whole scene"]

    def worded_questions(
        self, language: Language, programs: Sequence[Program], seed: int, count: int
    ) -> Sequence[Example]:
        return QuestionWriter(language, programs).draw(Random(seed), count)

    def beyond_language(self, question: str) -> str | None:
        return beyond_language(question)

    def question_warnings(self, question: str, program: Program, schema: Schema) -> Iterable[str]:
        return question_warnings(question, program)

    def image_warnings(self, image: Image.Image) -> Iterable[str]:
        return image_warnings(image)

    def crop_image(self, image: Image.Image) -> Image.Image:
        return without_borders(image)

    def word_facts(self) -> Sequence[str]:
        return word_facts()

    def allowed_answers(self, program: Program, step: Step) -> Collection[str] | None:
        return allowed_answers(program, step) if self._limit_answers else None

    def implied_examples(self, language: Language, example: Example) -> Iterator[Example]:
        if example.program and example.answer:
            given = example.question or "", example.program, example.answer
            for text, program, answer in implied_questions(language, *given):
                yield attrs.evolve(example, question=text, program=program, answer=answer)

    def observed_scene(self, observer: Observer) -> SceneGraph:
        return observed_scene(observer)

    def questions_about(self, language: Language, scenes: Sequence[object]) -> QuestionsAbout:
        return functools.partial(_examples_about, language, world_of(list(map(_scene, scenes))))

    def category(self, program: Program) -> str:
        return category_of(program, None, None)

    def score(self, predictions: Iterable[Prediction]) -> Scores:
        return score(predictions)

    def generate(
        self, language: Language, split: Split, seed: int, count: int | None = None
    ) -> Sequence[Example]:
        return self._examples(language, f"{split} {seed}", count or 3000)

    def generated_vocabulary(self) -> tuple[Sequence[str], Sequence[str]]:
        return WORDS, ANSWERS

    def stream(self, language: Language, seed: int) -> Stream:
        return functools.partial(self._fresh_examples, language, seed)

    def write(self, language: Language, folder: Path, seed: int, count: int) -> None:
        def scenes() -> Iterator[tuple[str, SceneGraph, list[Question]]]:
            drawn = itertools.islice(self._scenes(language, f"files {seed}"), count)
            return ((f"g{seed}_{index:06d}", *each) for index, each in enumerate(drawn))

        # Drawing twice from one seed keeps memory flat, however many scenes there are.
        graphs = ((image, write_scene(scene)) for image, scene, _ in scenes())
        records = (question.to_json(image) for image, _, asked in scenes() for question in asked)
        write_table(folder / "scenes.json", graphs)
        write_table(folder / "questions.json", ((f"{i:08d}", r) for i, r in enumerate(records)))

    def _fresh_examples(self, language: Language, seed: int, step: int, size: int) -> list[Example]:
        return self._examples(language, f"train {seed} step {step}", size)

    def _examples(self, language: Language, seed: str, count: int) -> list[Example]:
        questions = (
            (str(number), scene, question)
            for number, (scene, asked) in enumerate(self._scenes(language, seed))
            for question in asked
        )
        return [
            question.example(str(index), subject, scene)
            for index, (subject, scene, question) in enumerate(itertools.islice(questions, count))
        ]

    def _scenes(self, language: Language, seed: str) -> Iterator[tuple[SceneGraph, list[Question]]]:
        return generate_scenes(language, Random(seed), questions=self._questions_per_scene)


def _examples_about(
    language: Language, world: World, scene: object, rng: Random
) -> Iterator[Example]:
    for number, question in enumerate(questions_about(language, world, _scene(scene), rng)):
        yield question.example(str(number), "", _scene(scene))


def _scene(scene: object) -> SceneGraph:
    if not isinstance(scene, SceneGraph):
        raise RecordError("it has no scene graph; give --scenes")
    return scene
