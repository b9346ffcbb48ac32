"""Images as people come by them, and answers that must not pass without a word."""

import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageOps

import neurosym as ns

COUNT = "count(scene())"


def as_jpeg(image):
    image.save(file := io.BytesIO(), "JPEG")
    return Image.open(file)


def screenshot(image):
    window = Image.new("RGB", (900, 600), "white")
    window.paste(image, (250, 120))
    ImageDraw.Draw(window).rectangle((0, 0, 900, 30), "navy")
    ImageDraw.Draw(window).text((20, 200), "Files\nFigure 1", "black")
    return window


@pytest.mark.parametrize(
    "framed",
    [
        lambda image: ImageOps.pad(image, (640, 640)),
        lambda image: ImageOps.pad(image, (640, 640), color=(114, 114, 114)),
        lambda image: as_jpeg(ImageOps.expand(image, (101, 33), "white")),
        screenshot,
    ],
)
def test_a_border_is_no_part_of_the_image(shipped, shot, framed):
    answer = shipped.ask(framed(Image.open(shot.image).convert("RGB")), COUNT)
    assert sorted(answer.objects) == sorted(shipped.ask(shot.image, COUNT).objects)
    assert not answer.warnings


def test_a_photograph_is_sent_to_the_model_for_photographs(shipped):
    photograph = Path(__file__).parents[2] / "examples/photos/coffee.jpg"
    answer = shipped.ask(photograph, COUNT)
    assert any("--model gqa" in each for each in answer.warnings)
    assert answer.confidence < 0.6
    example = ns.Example(id="0", program=answer.program, image=photograph)
    assert any("--model gqa" in each for each in next(shipped.predict([example])).warnings)


def test_a_rendering_is_sent_to_the_model_for_those(shot):
    (warning,) = ns.Registries().domains["gqa"]().image_warnings(Image.open(shot.image))
    assert "--model clevr" in warning


def test_real_images_are_left_as_they_are(shipped, shared):
    for path in sorted((shared / "clevr/images").iterdir())[:30]:
        image = Image.open(path).convert("RGB")
        assert shipped.domain.crop_image(image).size == image.size
        assert not list(shipped.domain.image_warnings(image))


def test_each_thread_gets_its_own_warnings(shipped, shot):
    words = [f"zork{letter}" for letter in "abcdefgh" * 4]
    filters = list(warnings.filters)
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda word: shipped.ask(shot.image, f"How many {word} cubes?"), words)
    for word, answer in zip(words, answers, strict=True):
        assert [word in each for each in answer.warnings if "zork" in each] == [True]
    assert warnings.filters == filters


@pytest.mark.parametrize("supervision", ["answer", "steps"])
def test_steps_are_shown_only_by_trained_readouts(tiny_config, shot, tmp_path, supervision):
    ns.train(tiny_config.updated({"supervision": supervision}), tmp_path / "run").save(
        tmp_path / "copy"
    )
    for folder in ("run", "copy"):
        answer = ns.load(tmp_path / folder).ask(shot.image, COUNT, scene=shot.scenes)
        said = any("no trained read-outs" in each for each in answer.warnings)
        assert said == (answer.values[0] is None) == (supervision == "answer")
        assert answer.values[-1] == answer.answer
