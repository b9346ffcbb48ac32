"""Generated images, against their scene files and against the real ones."""

import json

import numpy as np
import pytest
from PIL import Image

import neurosym as ns

HUES = {"red": 0, "brown": 28, "yellow": 57, "green": 112, "cyan": 180, "blue": 224, "purple": 280}


@pytest.fixture(scope="module")
def pictures(dataset):
    folder = dataset.scenes.parent
    return [
        (
            scene,
            *(Image.open(folder / kind / scene["image_filename"]) for kind in ("images", "masks")),
        )
        for scene in dataset.records("scenes")
    ]


def test_each_object_is_visible_where_its_scene_says_and_has_its_colour(pictures):
    for scene, image, mask in pictures:
        assert image.size == mask.size == (480, 320)
        assert np.asarray(mask).max() == len(scene["objects"])
        for label, each in enumerate(scene["objects"], 1):
            rows, columns = (np.asarray(mask) == label).nonzero()
            x, y, depth = each["pixel_coords"]
            radius = 525 * each["3d_coords"][2] / depth
            assert len(rows) > 120
            assert np.hypot(columns - x, rows - y).max() < 1.9 * radius
            hue, saturation, _ = np.median(np.asarray(image.convert("HSV"))[rows, columns], axis=0)
            if each["color"] == "gray":
                assert saturation < 30
            else:
                assert abs((hue * 360 / 255 - HUES[each["color"]] + 180) % 360 - 180) < 15


def test_they_are_as_bright_as_the_real_ones(pictures, shared):
    real = [
        Image.open(path).convert("RGB") for path in sorted((shared / "clevr/images").iterdir())[:20]
    ]
    ours = [image for _, image, _ in pictures]
    assert np.median(np.array(ours)) == pytest.approx(np.median(np.array(real)), abs=8)


def test_images_can_be_left_out(cli, tmp_path):
    cli("generate", "clevr", "--count", 2, "--settings", "images=false", "--out", tmp_path / "a")
    assert {each.name for each in (tmp_path / "a").iterdir()} == {"questions.json", "scenes.json"}
    assert len(json.loads((tmp_path / "a/scenes.json").read_text())["scenes"]) == 2


def test_a_detector_learns_from_files_and_a_network_from_its_output(dataset, tmp_path):
    files = {**dataset._asdict(), "images": dataset.scenes.parent / "images"}
    small = {"channels": 8, "image_width": 120, "image_height": 80}
    changes = {"encoder_settings": small, "settings": {"width": 16}, "workers": 0, "batch_size": 4}
    changes |= {**files, "steps": 30, "log_every": 10, "validation_size": 4}
    seeing = ns.train(ns.load_config("clevr-detector").updated(changes), tmp_path / "a")
    lines = map(json.loads, (tmp_path / "a/metrics.jsonl").read_text().splitlines())
    first, *_, last = (line["loss"] for line in lines if "loss" in line)
    assert last < 0.8 * first

    changes |= {"steps": 2, "init_from": tmp_path / "a"}
    before, after = (
        seeing.state_dict(),
        ns.train(ns.load_config("clevr-pixels").updated(changes), tmp_path / "b").state_dict(),
    )
    assert {name.split(".")[0] for name in before if not before[name].equal(after[name])} == {
        "network"
    }
