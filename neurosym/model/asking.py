"""From what a user gives `Model.ask` to an example, with warnings about it."""

import re
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np
from PIL import Image

from neurosym.data.domain import ImageCropping, InputWarnings
from neurosym.data.examples import Example, Invalid
from neurosym.data.images import ImageSource, InMemory, require_pixels
from neurosym.explain.tokens import TokenLayout
from neurosym.language.parsers import QuestionParser
from neurosym.language.program import Program
from neurosym.language.tokens import looks_like_tokens
from neurosym.model.parsing import ParsedExample, parse_examples
from neurosym.model.preprocessing import Preprocessor
from neurosym.model.readings import Run
from neurosym.support.errors import NeurosymError, RecordError, brief
from neurosym.support.resources import expanded

_LIKE_A_PROGRAM = re.compile(r"\s*(\(.*\)\s*$|\w+[\[(]|\w+\s*=|.*\(\s*\))")


def image_example(preprocessor: Preprocessor, image: object, scene: str | Path | None) -> Example:
    source, kind, domain = _source(image), preprocessor.modality.kind, preprocessor.domain
    if kind == "features":
        raise NeurosymError("this model reads stored features, not images; use predict --features")
    if scene is None and kind == "scenes" and domain.needs_scenes:
        raise NeurosymError("this model reads scenes, not images; give the image's with --scene")
    if scene is None and preprocessor.modality.told_centres:
        raise NeurosymError("this model must be told where the objects are; give --scene")
    name = source.name if isinstance(source, Path) else ""
    truth = None if scene is None else domain.scene_of(expanded(scene), name)
    example = Example(id=name, place=name or "the image", scene=truth, image=source)
    if kind == "images" and isinstance(domain, ImageCropping):
        whole = example.open_image()
        if (cropped := domain.crop_image(whole)).size != whole.size:
            example = attrs.evolve(example, image=InMemory(cropped))
    return preprocessor.with_scene_in_image(example)


def with_question(
    preprocessor: Preprocessor,
    example: Example,
    text: str | Program | None,
    parser: QuestionParser | None,
    run: Run,
) -> ParsedExample:
    """The example with its program."""
    if text is None and preprocessor.routine:
        return ParsedExample(example)
    if not isinstance(text, str | Program | None):
        raise NeurosymError(f"expected one question or program, found {brief(text)}")
    if text is None or (isinstance(text, str) and not text.strip()):
        cause = "the question is empty; ask something about the image, or give a program"
        raise NeurosymError(cause)
    if preprocessor.routine:
        raise NeurosymError("this model runs its own routine; give it only the image")
    (program,) = preprocessor.language.parse_all([text])
    if isinstance(program, Program):
        return ParsedExample(attrs.evolve(example, program=program))
    schema = preprocessor.language.schema
    if isinstance(text, Program) or _LIKE_A_PROGRAM.match(text) or looks_like_tokens(text, schema):
        raise program
    asked = attrs.evolve(example, place=brief(text), question=text)
    (parsed,) = parse_examples([asked], parser, preprocessor, run)
    if isinstance(parsed.example, Invalid):
        raise RecordError(parsed.example.error)
    return attrs.evolve(parsed, example=attrs.evolve(parsed.example, place=example.place))


def image_warnings(
    preprocessor: Preprocessor, picture: Image.Image, layout: TokenLayout
) -> Iterator[str]:
    modality, domain = preprocessor.modality, preprocessor.domain
    if modality.detects and not layout.count:
        yield "no object was found in the image"
    if modality.kind != "scenes" and isinstance(domain, InputWarnings):
        yield from domain.image_warnings(picture)
    if modality.detects and not 0.8 < picture.width / picture.height / modality.aspect < 1.25:
        size = " x ".join(map(str, modality.image_size))
        yield f"the image was stretched to {size}, which misleads if it is a crop"


def _source(image: object) -> ImageSource:
    if isinstance(image, str | Path):
        return expanded(image)
    if isinstance(image, Image.Image):
        return InMemory(image.copy())
    if (
        isinstance(image, np.ndarray)
        and image.dtype == np.uint8
        and image.ndim > 1
        and image.shape[2:] in ((), (3,), (4,))
    ):
        require_pixels("the image", *image.shape[1::-1])
        return InMemory(Image.fromarray(image.copy()))
    found = (
        f"{image.dtype} of shape {image.shape}" if isinstance(image, np.ndarray) else brief(image)
    )
    raise NeurosymError(f"expected a path, a Pillow image or (row, column, 3) bytes, found {found}")
