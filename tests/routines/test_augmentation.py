"""Augmentation must not change a label."""

import numpy as np
import pytest

import neurosym as ns


def drawn(domain, count, **settings):
    made = ns.Registries().domains[domain](**settings)
    examples, rng = made.generate(None, "train", 0, count), np.random.default_rng(0)
    return [(each, made.inputs(each, rng)[settings.get("view", "stimuli")]) for each in examples]


def test_svrt_symmetry_about_the_vertical_axis_survives():
    for example, (image,) in drawn("svrt", 20, task="16"):
        mirrored = [np.roll(image[:, ::-1], shift, axis=1) for shift in (-1, 0, 1)]
        assert any(np.array_equal(image, each) for each in mirrored) == (example.answer == "1")


def test_svrt_shapes_stay_whole_and_on_their_own_layers():
    for example, layers in drawn("svrt", 30, task="5", view="objects"):
        before = np.bincount(example.scene.shapes)
        assert layers.shape == (4, 128, 128)
        assert np.all((0.5 * before < layers.sum((1, 2))) & (layers.sum((1, 2)) <= before))


@pytest.mark.parametrize("task", ["sd", "rmts", "dist3", "id"])
def test_art_copies_stay_copies(task):
    for example, glyphs in drawn("art", 20, task=task, augment="affine", view="objects", shift=0):
        names = np.array(example.scene.glyphs)
        alike = (glyphs[:, None] == glyphs).all((2, 3))
        assert np.array_equal(alike, names[:, None] == names)
