"""What readers and generators give, and what models give back."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neurosym.data.images import ImageSource, open_rgb
from neurosym.language.program import Program
from neurosym.support.errors import NeurosymError, RecordError, brief

Arrays: TypeAlias = Mapping[str, NDArray[np.generic]]
"""One example's inputs or targets by name, without a batch axis."""


@attrs.frozen(kw_only=True)
class Sources:
    """The files that examples are read from.

    Attributes:
        questions: A file of questions with their programs.
        scenes: A file of the scenes that they ask about.
        images: A folder of the images that they ask about, or a file whose records embed them.
        features: A feature store of those images.
        programs: Whether each question must have its program, may have only its text, or is to
            be read for its text whatever else it has.
        more_questions: Files to read after ``questions``, with the same images or features.
    """

    questions: Path | None = None
    scenes: Path | None = None
    images: Path | None = None
    features: Path | None = None
    programs: Literal["required", "optional", "ignored"] = "required"
    more_questions: tuple[Path, ...] = ()

    def from_download(self, located: "Sources") -> "Sources":
        """The files of ``--data``, which stands in place of files named one by one."""
        if self != Sources(features=self.features):
            raise NeurosymError("give either --data, or --questions, --scenes and --images")
        return attrs.evolve(located, features=self.features)

    def wants_program(self, *, given: bool, text: object) -> bool:
        """Whether to read a record's program, or else leave its text for a parser."""
        if self.programs == "required" or (self.programs == "optional" and (given or text is None)):
            return True
        if not isinstance(text, str):
            raise RecordError(f"expected the question's text, found {brief(text)}")
        return False


@attrs.frozen(kw_only=True, eq=False)
class Example:
    """One question, joined to what it asks about.

    Attributes:
        id: What its prediction is filed under.
        place: Its file and record, for messages.
        question: Its text, if known.
        program: Its program. With None, the model parses the text, or runs its own routine.
        answer: The right answer, if known. Only losses and metrics read it.
        category: Its question type, for metrics.
        subject: The same for all examples about one scene or image, so that splits keep them whole.
            By default, the id.
        scene: The domain's symbolic description of what is shown.
        image: The image file, or an object whose ``draw()`` gives a Pillow image.
        features: Gives its named inputs, such as those that a feature store holds.
    """

    id: str
    place: str = "generated data"
    question: str | None = None
    program: Program | None = None
    answer: str | None = None
    category: str = ""
    subject: str = attrs.Factory(lambda self: self.id, takes_self=True)
    scene: object = None
    image: ImageSource | None = None
    features: Callable[[], Arrays] | None = None

    def open_image(self) -> Image.Image:
        """Its image, upright and in RGB."""
        if self.image is None:
            raise RecordError("it has no image", at=self.place)
        return open_rgb(self.image)


@attrs.frozen(kw_only=True)
class Invalid:
    """A record that cannot run. ``error`` names its file, its place there and the cause."""

    id: str
    error: str
    category: str = "invalid"


@attrs.frozen(kw_only=True)
class Prediction:
    """An answer to one example, or else the error that prevented one.

    Attributes:
        example: What was asked, with its program if that was parsed from its text.
        answer: A class, an object's index in the scene, or a set's indices with spaces between.
        error: Why there is no answer.
        confidence: The probability that the answer is right, unless nothing tells of that.
        warnings: Reasons to doubt the answer.
        evidence: What the confidence was made from, by name. The more, the worse.
    """

    example: Example | Invalid
    answer: str | None = None
    error: str | None = None
    confidence: float | None = None
    warnings: tuple[str, ...] = ()
    evidence: Mapping[str, float] = attrs.field(factory=dict, eq=False, repr=False)

    def to_json(self) -> dict[str, str | None]:
        """GQA's submission form."""
        record = {"questionId": self.example.id, "prediction": self.answer}
        return record if self.error is None else record | {"error": self.error}
