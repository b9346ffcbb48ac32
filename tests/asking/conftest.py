import json
from pathlib import Path
from typing import NamedTuple

import pytest

import neurosym as ns
from neurosym.cli.main import main


class Shot(NamedTuple):
    image: Path
    scenes: Path
    objects: list

    def count(self, **wanted):
        return sum(wanted.items() <= each.items() for each in self.objects)


@pytest.fixture(scope="session")
def shipped():
    return ns.load("clevr", device="cpu")


@pytest.fixture(scope="session")
def shot(tmp_path_factory):
    """A rendered scene with several objects."""
    folder = tmp_path_factory.mktemp("rendered") / "data"
    assert main(["generate", "clevr", "--out", str(folder), "--count", "6", "--seed", "1"]) == 0
    scenes = json.loads((folder / "scenes.json").read_text())["scenes"]
    scene = min(scenes, key=lambda each: abs(len(each["objects"]) - 6))
    return Shot(
        folder / "images" / scene["image_filename"], folder / "scenes.json", scene["objects"]
    )
