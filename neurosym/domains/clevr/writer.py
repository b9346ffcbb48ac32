"""Generated scenes and questions, as files in CLEVR's formats."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from random import Random

from neurosym.data.answers import spell
from neurosym.data.formats.steps import write_steps
from neurosym.domains.clevr.generator import Question
from neurosym.domains.clevr.rendering.renderer import render
from neurosym.domains.clevr.scene import Scene
from neurosym.domains.clevr.scene_records import write_scene
from neurosym.support.writing import record_writer


def write_dataset(
    folder: Path,
    drawn: Iterable[tuple[Scene, list[Question]]],
    *,
    prefix: str,
    info: Mapping[str, object],
    images: bool,
) -> None:
    """Each image's name is ``prefix`` and its number."""
    asked, wording = 0, Random(prefix)
    with (
        record_writer(folder / "scenes.json", key="scenes", info=info) as add_scene,
        record_writer(folder / "questions.json", key="questions", info=info) as add_question,
    ):
        for index, (scene, questions) in enumerate(drawn):
            name = f"{prefix}_{index:06d}.png"
            image = {"image_index": index, "image_filename": name}
            add_scene({**image, **write_scene(scene)})
            for each in questions:
                posed = {
                    "family": each.family,
                    "question": each.in_english(wording),
                    "program": write_steps(each.program),
                    "answer": spell(each.answer),
                }
                add_question({"question_index": asked, **image, **posed})
                asked += 1
            if not images:
                continue
            for kind, picture in zip(("images", "masks"), render(scene), strict=True):
                (folder / kind).mkdir(exist_ok=True)
                picture.save(folder / kind / name, compress_level=1)
