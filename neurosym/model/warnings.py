"""Signs that a question was misread or an image is not of the kind that a model knows."""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.language.signatures import Schema

_YES_OR_NO = {"is", "are", "does", "do"}
_MISREAD = "the question may be misread: the program"
_ASKING = {"what", "how", "which", "or"}


def about_parse(
    question: str, program: Program, unknown: Sequence[str], schema: Schema
) -> Iterator[str]:
    """A parser writes some program for any sentence, so these are worth a look."""
    if unknown:
        yield f"the parser does not know, and so skipped: {', '.join(unknown)}"
    words = split_words(question)
    taken = {name for each in schema.operations.values() for name in each.arguments}
    values = {value for name in taken for value in schema.types[name].values}
    values -= {argument for step in program.steps for argument in step.arguments}
    answers = schema.types[program.result_type].values or ["yes"]
    if lost := [word for word in words if {word, word.removesuffix("s")} & values]:
        yield f"{_MISREAD} leaves out {', '.join(dict.fromkeys(lost))}"
    elif len(program) > 2 * len(words):
        yield f"{_MISREAD} is far longer than it"
    elif _YES_OR_NO & set(words[:1]) and not _ASKING & set(words) and "yes" not in answers:
        yield f"{_MISREAD} does not answer yes or no"


def about_detection(picture: Image.Image, size: tuple[int, int], found: int) -> Iterator[str]:
    if not found:
        yield "no object was found in the image"
    elif np.ptp(np.asarray(picture.resize((64, 64))), axis=2).max() < 2:
        yield "the image is grey, so its objects' colours and materials cannot be told"
    if not 0.8 < picture.width / picture.height * size[1] / size[0] < 1.25:
        yield f"the image was stretched to {size[0]} x {size[1]}, which misleads if it is a crop"
