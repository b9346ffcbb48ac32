"""What the framework needs to know about one kind of data, as one protocol for each feature."""

import itertools
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Literal, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neurosym.data.examples import Arrays, Example, Invalid, Prediction, Sources
from neurosym.data.formats.questions import read_questions, write_programs
from neurosym.data.formats.records import Record, as_record, lookup
from neurosym.data.formats.steps import read_any_form
from neurosym.data.images import ImageSource
from neurosym.data.joins import ImageKey, SceneIndex, image_stem, scene_records
from neurosym.data.metrics import Scores, exact_match
from neurosym.data.observer import Observer
from neurosym.data.streams import Shuffled, Stream
from neurosym.data.visuals import Visuals
from neurosym.language.interpreter import Semantics, execute
from neurosym.language.language import Language
from neurosym.language.program import Program, Step
from neurosym.language.signatures import Schema
from neurosym.support.errors import NeurosymError, RecordError, located
from neurosym.support.reading import keeping_pipes

logger = logging.getLogger(__name__)

Split: TypeAlias = Literal["train", "validation", "test"]
"""Which part of the generated data is wanted."""


class Scoring(Protocol):
    """What `evaluate` needs. The default is exact match, by the program's last operation."""

    def category(self, program: Program) -> str:
        """The question type under which a program is scored."""
        return program.steps[-1].operation

    def score(self, predictions: Iterable[Prediction]) -> Scores:
        return exact_match(predictions)


class DatasetReading(Scoring, Protocol):
    """What every command that takes files needs. The default reads CLEVR's layout.

    Attributes:
        needs_scenes: False where `read` needs no scenes file to give `inputs` all it needs.
    """

    needs_scenes: bool = True

    def read(self, sources: Sources, language: Language) -> Iterator[Example | Invalid]:
        """Stream the examples, joined to whichever of the scenes, images and features are given."""
        if sources.questions is None:
            raise NeurosymError("give a questions file with --questions, or a dataset with --data")
        visuals = Visuals(sources, self.read_scene)
        return read_questions(
            sources.questions, sources, language, visuals, self.read_program, self.category
        )

    def read_program(self, record: Record, language: Language) -> Program:
        """A question's program: text, steps or tokens. Raises `RecordError` for a bad one."""
        if (program := lookup(record, "program")) is None:
            raise RecordError("it has no program")
        return read_any_form(program, language)

    def read_scene(self, record: Record) -> object:
        """The scene that `semantics` and `inputs` get. Raises `RecordError` for a bad one."""
        return record

    def scene_of(self, path: Path, image: str) -> object:
        """The scene of the image with this file name, or else the only one in the file."""
        with keeping_pipes():
            first, *others = itertools.islice(scene_records(path), 2)
            if others:
                key = ImageKey(image or "an unnamed image", None)
                return SceneIndex(path, self.read_scene).find(key)
        with located(path):
            named = str(lookup(record := as_record(first), "image_filename") or image)
            if image and image_stem(named) != image_stem(image):
                logger.warning(f"{path} is the scene of {named}, but the image is {image}")
            return self.read_scene(record)

    def write_programs(
        self, questions: Path, out: Path, results: Iterable[Example | Invalid]
    ) -> None:
        """Copy a questions file, with the program or the error of each of its examples."""
        write_programs(questions, out, results)

    def locate(self, folder: Path, split: str) -> Sources:
        """One split's files in the dataset's own download layout."""
        raise _lacks(self, "a download layout; name its files one by one")


class SymbolicSemantics(Protocol):
    """What `solve`, the symbolic executor and step supervision need.

    Attributes:
        semantics: A function for each operation.
        guesses: Replace some of those on a detector's scenes, to guess where they have no value.
    """

    semantics: Semantics = {}  # noqa: RUF012 - a Mapping, never changed
    guesses: Semantics = {}  # noqa: RUF012

    def step_values(self, program: Program, scene: object) -> Sequence[object]:
        """Each step's value for step supervision. A class that is no answer gets no loss."""
        return execute(program, self.semantics, scene)

    def step_target(self, value: object) -> object:
        """What a read-out should make of a symbolic value, or None if that step has no target."""
        return value


class NetworkInputs(Protocol):
    """What a network without an image encoder needs.

    Attributes:
        answers: The answers in order, if the language leaves them open.
    """

    answers: tuple[str, ...] = ()

    def inputs(self, example: Example, rng: np.random.Generator | None) -> Arrays:
        """An example's named inputs, by default its ``features``. Batching pads them with zeros.

        ``rng`` is given only in training, for augmentation.
        """
        if example.features is None:
            raise _lacks(self, "a way to turn scenes into tokens; use an image encoder")
        return example.features()

    def routine_parameters(self) -> Mapping[str, int]:
        """Numbers that the data decides and a routine must declare, such as ``candidates``."""
        return {}


class SceneObjects(Protocol):
    """What detectors, step supervision on images, and reports need."""

    def object_regions(self, scene: object) -> NDArray[np.float32]:
        """``(object, 3)`` discs: x and y as fractions of the image, and radius of its width."""
        raise _lacks(self, "object positions, which supervision on images needs")

    def perceived_scene(self, tokens: NDArray[np.float32]) -> object:
        """The scene that a detector's tokens describe. It undoes `inputs`."""
        raise _lacks(self, "a way to turn detected objects into a scene")

    def object_names(self, scene: object) -> Sequence[str]:
        """What a report calls the scene's objects. Without names, it gives their numbers."""
        return ()


@runtime_checkable
class ObjectBoxes(Protocol):
    """For a domain whose objects are not round. It takes the place of `object_regions`."""

    def object_boxes(self, scene: object) -> NDArray[np.float32]:
        """``(object, 4)``: left, top, right and bottom, as fractions of the image."""
        ...


@runtime_checkable
class InputWarnings(Protocol):
    """For a domain that can tell when a model is given something that it misreads."""

    def beyond_language(self, question: str) -> str | None:
        """A warning, if no program could say what the question asks."""
        ...

    def question_warnings(self, question: str, program: Program, schema: Schema) -> Iterable[str]:
        """Signs that a parser's program is not what the question asks."""
        ...

    def image_warnings(self, image: Image.Image) -> Iterable[str]:
        """Signs that an image is not of this domain."""
        ...


@runtime_checkable
class ImageCropping(Protocol):
    """For a domain whose images fill their frame, so that a border is no part of them."""

    def crop_image(self, image: Image.Image) -> Image.Image:
        """The part of an image that `Model.ask` should look at."""
        ...


@runtime_checkable
class PixelScenes(Protocol):
    """For a domain whose scenes give places in pixels, but not the size of their image."""

    def scene_in(self, scene: object, image: ImageSource) -> object:
        """The scene, such that `object_regions` gives places in this image."""
        ...


@runtime_checkable
class Paraphrasing(Protocol):
    """For a domain that can tell a user how their question was read."""

    def paraphrase(self, program: Program) -> str | None:
        """The program in plain English, or None if it has a step that the domain cannot word."""
        ...


@runtime_checkable
class WordFacts(Protocol):
    """For a domain that knows what is usually so. A stem that takes ``facts`` is given that."""

    def word_facts(self) -> Sequence[str]:
        """Lines such as ``man|wearing|hat|23`` and ``red|is a|color|1``, which end in a count."""
        ...


@runtime_checkable
class AnswerLimits(Protocol):
    """For a domain that can tell which answers a step allows. A library may then keep to those."""

    def allowed_answers(self, program: Program, step: Step) -> Collection[str] | None:
        """None leaves it open. A singular noun also allows its plural."""
        ...


@runtime_checkable
class ImpliedExamples(Protocol):
    """For a domain whose questions take things for granted, which a network can learn from too."""

    def implied_examples(self, language: Language, example: Example) -> Iterable[Example]:
        """Others about the same image, whose answers follow from its program and its answer."""
        ...


QuestionsAbout: TypeAlias = Callable[[object, Random], Iterable[Example]]
"""Draws examples about a scene. They have it as theirs, and may run out."""


@runtime_checkable
class ObservedScenes(Protocol):
    """For a domain that can ask about what a model sees in images, to train another model on."""

    def observed_scene(self, observer: Observer) -> object:
        """The scene that a model of the probabilistic kinds sees in one image."""
        ...

    def questions_about(self, language: Language, scenes: Sequence[object]) -> QuestionsAbout:
        """A source of questions about any of these scenes. It must pickle."""
        ...


@runtime_checkable
class QuestionWording(Protocol):
    """For a domain that can write questions about no scene in particular, to train a parser on."""

    def worded_questions(
        self, language: Language, programs: Sequence[Program], seed: int, count: int
    ) -> Sequence[Example]:
        """New programs with their texts, whose words are like those of these ``programs``."""
        ...


@runtime_checkable
class FixedImages(Protocol):
    """For a domain that asks fresh questions of the same images, which are encoded only once."""

    def training_images(self) -> Sequence[ImageSource]:
        """All that `stream` and `curriculum` can show, in one order; none if they are endless."""
        ...


class DataGeneration(Protocol):
    """What `generate`, and training without files, need.

    Attributes:
        language: The name of the language in which it generates programs.
    """

    language: str = ""

    def generate(
        self, language: Language, split: Split, seed: int, count: int | None = None
    ) -> Sequence[Example]:
        """Make a split's examples; ``count`` of them, or the usual number."""
        raise _lacks(self, "a generator; give it files")

    def generated_vocabulary(self) -> tuple[Sequence[str], Sequence[str]]:
        """The open argument words and answers that `stream` can give, which a sample may miss."""
        return (), ()

    def stream(self, language: Language, seed: int) -> Stream:
        """Generated training data. Override it to give fresh examples for every step."""
        return Shuffled(self.generate(language, "train", seed), seed)

    def curriculum(self, language: Language, seed: int, steps: int) -> Stream:
        """Generated training data that grows harder over a run of ``steps``."""
        raise _lacks(self, "a curriculum")

    def write(self, language: Language, folder: Path, seed: int, count: int) -> None:
        """Fill an empty folder with a generated dataset that `read` reads back."""
        raise _lacks(self, "a generator")


class Domain(DatasetReading, SymbolicSemantics, NetworkInputs, SceneObjects, DataGeneration):
    """One kind of data. Subclass it, and override the protocols of the features that you use.

    A subclass's settings are its constructor's keyword-only parameters. It may also have the
    methods of `ObjectBoxes`, `InputWarnings`, `ImageCropping`, `PixelScenes`, `Paraphrasing`,
    `WordFacts`, `AnswerLimits`, `ImpliedExamples`, `ObservedScenes`, `QuestionWording` and
    `FixedImages`.
    """


# `typing` gives a protocol an __init__, which would hide that of a subclass's later base class.
for _protocol in (Scoring, *Domain.__bases__):
    if "__init__" in vars(_protocol):
        delattr(_protocol, "__init__")


def _lacks(domain: object, what: str) -> NeurosymError:
    return NeurosymError(f"the domain {type(domain).__name__} lacks {what}")
