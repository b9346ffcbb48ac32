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
from neurosym.model.answer import Answer
from neurosym.model.inspection import Inspection, Perception
from neurosym.model.parsing import parse_examples
from neurosym.model.parts import Executor, ModelParts
from neurosym.model.warnings import about_detection, about_parse
from neurosym.support.errors import NeurosymError, RecordError, brief
from neurosym.support.resources import expanded

_LIKE_A_PROGRAM = re.compile(r"\s*(\(.*\)\s*$|\w+[\[(]|\w+\s*=|.*\(\s*\))")


def ask(
    model: ModelParts,
    image: str | Path | Image.Image | NDArray[np.uint8],
    text: str | Program | None,
    scene: str | Path | None,
    executor: Executor,
    parser: QuestionParser | None,
) -> Answer:
    source = _source(image)
    picture = open_rgb(source)
    modality = model.preprocessor.modality
    if modality.kind == "features":
        raise NeurosymError("this model reads stored features, not images; use predict --features")
    if scene is None and modality.kind == "scenes" and model.domain.needs_scenes:
        raise NeurosymError("this model reads scenes, not images; give the image's with --scene")
    name = source.name if isinstance(source, Path) else ""
    truth = None if scene is None else model.domain.scene_of(expanded(scene), name)
    question, program, warnings = _read(model, text, parser)
    example = Example(
        id=name,
        place=name or "the image",
        question=question,
        program=program,
        scene=truth,
        image=source,
    )
    perception = Perception(model, example)
    if modality.detects:
        warnings += about_detection(picture, modality.image_size, perception.shape[0])
    inspection = Inspection(model, example, program, perception, executor, warnings)
    return Answer(inspection, inspection.run())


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
    model: ModelParts, text: str | Program | None, parser: QuestionParser | None
) -> tuple[str | None, Program, list[str]]:
    """The question if it is one, its program, and any warnings about it."""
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
    ((example, unknown),) = parse_examples([asked], parser or model.parser, model.preprocessor)
    if isinstance(example, Invalid):
        raise RecordError(example.error)
    assert example.program is not None
    return (
        text,
        example.program,
        list(about_parse(text, example.program, unknown, model.language.schema)),
    )
