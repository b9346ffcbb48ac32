"""Signs that a CLEVR question was misread, or that an image lacks what one may ask about."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.language.signatures import Schema

_YES_OR_NO = {"is", "are", "does", "do"}
_MISREAD = "the question may be misread: the program"
_ASKING = {"what", "how", "which", "or"}


def question_warnings(question: str, program: Program, schema: Schema) -> Iterator[str]:
    """A parser writes some program for any sentence, so these are worth a look."""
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


def image_warnings(image: Image.Image) -> Iterator[str]:
    if np.ptp(np.asarray(image.resize((64, 64))), axis=2).max() < 2:
        yield "the image is grey, so its objects' colours and materials cannot be told"
