"""What the framework needs to know about one kind of data."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from neurosym.data.examples import Arrays, Example, Invalid, Prediction, Sources
from neurosym.data.joins import ImageKey, SceneIndex, image_stem, scene_records
from neurosym.data.metrics import Scores, exact_match
from neurosym.data.questions import read_questions, write_programs
from neurosym.data.records import Record, as_record, lookup
from neurosym.data.steps import read_steps
from neurosym.data.streams import Shuffled, Stream
from neurosym.data.visuals import Visuals
from neurosym.language.interpreter import Semantics, execute
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.support.errors import NeurosymError, RecordError, brief, located
from neurosym.support.progress import log

Split: TypeAlias = Literal["train", "validation", "test"]


class Domain:
    """A reader, symbolic semantics, step targets, metrics and a generator, each optional.

    As it stands it reads question files of any language; subclass it for the rest. A subclass's
    settings are its constructor's keyword-only parameters.

    Attributes:
        language: The name of the language in which it generates programs.
        semantics: A function for each operation, for the symbolic executor.
        guesses: Functions that replace some of those on a detector's scenes, and guess where the
            exact ones have no value.
        answers: Its answers in order, if the language leaves them open.
        needs_scenes: False where `read` needs no scenes file to give `inputs` all it needs.
    """

    language: str = ""
    semantics: Semantics = {}  # noqa: RUF012 - a Mapping, never changed
    guesses: Semantics = {}  # noqa: RUF012
    answers: tuple[str, ...] = ()
    needs_scenes: bool = True

    def read(self, sources: Sources, language: Language) -> Iterator[Example | Invalid]:
        """Stream the examples, joined to whichever of the scenes, images and features are given."""
        if sources.questions is None:
            raise NeurosymError("give a questions file with --questions, or a dataset with --data")
        visuals = Visuals(sources, self.read_scene)
        return read_questions(sources.questions, sources, language, self, visuals)

    def read_program(self, record: Record, language: Language) -> Program:
        """A question's program: text, or a list of steps. Raises `RecordError` for a bad one."""
        program = lookup(record, "program")
        if isinstance(program, str):
            return language.parse(program)
        if isinstance(program, list):
            return read_steps(program, language)
        if program is None:
            raise RecordError("it has no program")
        raise RecordError(f"a program is text or a list of steps, found {brief(program)}")

    def read_scene(self, record: Record) -> object:
        """The scene that `semantics` and `inputs` get. Raises `RecordError` for a bad one."""
        return record

    def scene_of(self, path: Path, image: str) -> object:
        """The scene of the image with this file name, or else the only one in the file."""
        first, *others = itertools.islice(scene_records(path), 2)
        if others:
            return SceneIndex(path, self.read_scene).find(
                ImageKey(image or "an unnamed image", None)
            )
        with located(path):
            named = str(lookup(record := as_record(first), "image_filename") or image)
            if image and image_stem(named) != image_stem(image):
                log(f"warning: {path} is the scene of {named}, but the image is {image}")
            return self.read_scene(record)

    def write_programs(
        self, questions: Path, out: Path, results: Iterable[Example | Invalid]
    ) -> None:
        """Copy a questions file, with the program or the error of each of its examples."""
        write_programs(questions, out, results)

    def locate(self, folder: Path, split: str) -> Sources:
        """One split's files in the dataset's own download layout."""
        raise self._lacks("a download layout; name its files one by one")

    def inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        """An example's named inputs, for a model without an image encoder.

        By default they are its ``features``. Batching pads them with zeros.
        ``rng`` is given only in training, for augmentation.
        """
        if example.features is None:
            raise self._lacks("a way to turn scenes into tokens; use an image encoder")
        return example.features()

    def routine_parameters(self) -> Mapping[str, int]:
        """Numbers that the data decides and a routine must declare, such as ``candidates``."""
        return {}

    def step_values(self, program: Program, scene: object) -> Sequence[object]:
        """Each step's value for step supervision. A class that is no answer gets no loss."""
        return execute(program, self.semantics, scene)

    def step_target(self, value: object) -> object:
        """What a read-out should make of a symbolic value: a class, an index or a set of them."""
        return value

    def object_regions(self, scene: object) -> NDArray[np.float32]:
        """``(object, 3)``: x and y as fractions of the image, and radius as one of its width."""
        raise self._lacks("object positions, which supervision on images needs")

    def perceived_scene(self, tokens: NDArray[np.float32]) -> object:
        """The scene that a detector's tokens describe. It undoes `inputs`."""
        raise self._lacks("a way to turn detected objects into a scene")

    def object_names(self, scene: object) -> Sequence[str]:
        """What a report calls the scene's objects. Without names, it gives their numbers."""
        return ()

    def category(self, program: Program) -> str:
        """The question type under which a program is scored."""
        return program.steps[-1].operation

    def score(self, predictions: Iterable[Prediction]) -> Scores:
        return exact_match(predictions)

    def generate(
        self, language: Language, split: Split, seed: int, count: int | None = None
    ) -> Sequence[Example]:
        """Make a split's examples; ``count`` of them, or the usual number."""
        raise self._lacks("a generator; give it files")

    def generated_vocabulary(self) -> tuple[Sequence[str], Sequence[str]]:
        """The open argument words and answers that `stream` can give, which a sample may miss."""
        return (), ()

    def stream(self, language: Language, seed: int) -> Stream:
        """Generated training data. Override it to give fresh examples for every step."""
        return Shuffled(self.generate(language, "train", seed), seed)

    def curriculum(self, language: Language, seed: int, steps: int) -> Stream:
        """Generated training data that grows harder over a run of ``steps``."""
        raise self._lacks("a curriculum")

    def write(self, language: Language, folder: Path, seed: int, count: int) -> None:
        """Fill an empty folder with a generated dataset that `read` reads back."""
        raise self._lacks("a generator")

    def _lacks(self, what: str) -> NeurosymError:
        return NeurosymError(f"the domain {type(self).__name__} lacks {what}")


def locate(domain: Domain, folder: Path, split: str, also_named: Sources) -> Sources:
    """The files of ``--data``, which stands in place of files named one by one."""
    if also_named != Sources(features=also_named.features):
        raise NeurosymError("give either --data, or --questions, --scenes and --images")
    return attrs.evolve(domain.locate(folder, split), features=also_named.features)
