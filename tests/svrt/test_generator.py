"""What every SVRT picture has in common, whatever its task."""

import numpy as np
import pytest
from scipy import ndimage

from neurosym.domains.svrt.generator import SAME_DIFFERENT, SPATIAL, TASKS, draw

EIGHT_WAYS = np.ones((3, 3))
TOUCHING = {(3, 0), (3, 1), (11, 1)}
every_task = pytest.mark.parametrize("task", TASKS)


def pictures(task, label, count, scale=1.0):
    rng = np.random.default_rng([task, label])
    return [draw(task, label, rng, scale=scale) for _ in range(count)]


def mean_width(task, scale):
    masks = np.concatenate(pictures(task, 0, 40, scale))
    return masks.any(axis=1).sum(axis=1).mean()


def test_the_two_groups_share_out_the_first_23_tasks():
    assert (*range(1, 24), 25) == TASKS
    assert sorted(SAME_DIFFERENT + SPATIAL) == list(range(1, 24))


@every_task
@pytest.mark.parametrize("label", [0, 1])
def test_pictures_are_closed_loops_inside_the_frame(task, label):
    for picture in pictures(task, label, 3):
        ink = picture.any(axis=0)
        assert (ink.shape, picture.dtype) == ((128, 128), bool)
        assert ink[1:-1, 1:-1].sum() == ink.sum()
        for mask in picture:
            assert ndimage.label(mask, EIGHT_WAYS)[1] == 1
            assert ndimage.binary_fill_holes(mask).sum() > mask.sum()
        if (task, label) not in TOUCHING:
            assert ndimage.label(ink, EIGHT_WAYS)[1] == len(picture)


def test_lines_are_as_thin_as_the_originals():
    """In the original task 1, 14% of black pixels have more than two black neighbours."""
    inks = [picture.any(axis=0) for picture in pictures(1, 0, 40)]
    neighbours = [ndimage.convolve(ink.astype(int), EIGHT_WAYS)[ink] - 1 for ink in inks]
    assert (np.concatenate(neighbours) > 2).mean() == pytest.approx(0.14, abs=0.02)


@every_task
def test_the_seed_decides_the_picture(task):
    first, again, other = (draw(task, 1, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("label", [0, 1])
def test_masks_come_in_any_order(label):
    largest = [picture.sum(axis=(1, 2)).argmax() for picture in pictures(9, label, 60)]
    assert np.bincount(largest, minlength=3).min() >= 10


@pytest.mark.parametrize("task", [4, 15])
def test_scale_multiplies_sizes(task):
    assert mean_width(task, 1.5) / mean_width(task, 1.0) == pytest.approx(1.5, abs=0.12)


@every_task
@pytest.mark.parametrize("scale", [0.5, 1.5])
def test_every_task_can_be_scaled(task, scale):
    (negative,), (positive,) = (pictures(task, label, 1, scale) for label in (0, 1))
    assert len(negative) == len(positive)


def test_shapes_too_large_to_fit_are_shrunk():
    (picture,) = pictures(7, 1, 1, scale=float("inf"))
    assert len(picture) == 6
