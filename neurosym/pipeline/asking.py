"""One question about one image."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neurosym.data.examples import Example, Invalid
from neurosym.data.images import ImageSource, InMemory, open_rgb
from neurosym.language.parsers import QuestionParser
from neurosym.language.program import Program
from neurosym.pipeline.answer import Answer
from neurosym.pipeline.doubts import about_detection, about_parse
from neurosym.pipeline.inquiry import Inquiry
from neurosym.pipeline.model import Executor, Model
from neurosym.pipeline.sight import Sight
from neurosym.pipeline.understanding import understand
from neurosym.support.errors import NeurosymError, RecordError, brief
from neurosym.support.resources import expanded

_LIKE_A_PROGRAM = re.compile(r"\s*(\(.*\)\s*$|\w+[\[(]|\w+\s*=|.*\(\s*\))")


def ask(
    model: Model,
    image: str | Path | Image.Image | NDArray[np.uint8],
    text: str | Program | None,
    scene: str | Path | None,
    executor: Executor,
    parser: QuestionParser | None,
) -> Answer:
    source = _source(image)
    picture = open_rgb(source)
    if model.encoder.provenance is not None:
        raise NeurosymError("this model reads stored features, not images; use predict --features")
    if scene is None and model.encoder.image_size is None and model.domain.needs_scenes:
        raise NeurosymError("this model reads scenes, not images; give the image's with --scene")
    name = source.name if isinstance(source, Path) else ""
    truth = None if scene is None else model.domain.scene_of(expanded(scene), name)
    question, program, doubts = _read(model, text, parser)
    example = Example(
        id=name,
        place=name or "the image",
        question=question,
        program=program,
        scene=truth,
        image=source,
    )
    sight = Sight(model, example)
    if model.detects and model.encoder.image_size:
        doubts += about_detection(picture, model.encoder.image_size, sight.shape[0])
    return Answer(
        Inquiry(model=model, example=example, program=program, sight=sight), executor, doubts
    )


def _source(image: object) -> ImageSource:
    if isinstance(image, str | Path):
        return expanded(image)
    if isinstance(image, Image.Image):
        return InMemory(image.copy())
    if (
        isinstance(image, np.ndarray)
        and image.dtype == np.uint8
        and image.shape[2:] in ((), (3,), (4,))
    ):
        return InMemory(Image.fromarray(image.copy()))
    found = (
        f"{image.dtype} of shape {image.shape}" if isinstance(image, np.ndarray) else brief(image)
    )
    raise NeurosymError(f"expected a path, a Pillow image or (row, column, 3) bytes, found {found}")


def _read(
    model: Model, text: str | Program | None, parser: QuestionParser | None
) -> tuple[str | None, Program, list[str]]:
    """The question if it is one, its program, and any doubts about it."""
    if text is None and model.routine:
        return None, model.routine, []
    if text is None or (isinstance(text, str) and not text.strip()):
        raise NeurosymError(
            "the question is empty; ask something about the image, or give a program"
        )
    if model.routine:
        raise NeurosymError("this model runs its own routine; give it only the image")
    (program,) = model.language.parse_all([text])
    if isinstance(program, Program):
        return None, program, []
    if isinstance(text, Program) or _LIKE_A_PROGRAM.match(text):
        raise program
    asked = Example(id="", place=brief(text), question=text)
    ((example, unknown),) = understand([asked], model, parser)
    if isinstance(example, Invalid):
        raise RecordError(example.error)
    assert example.program is not None
    return (
        text,
        example.program,
        list(about_parse(text, example.program, unknown, model.language.schema)),
    )
