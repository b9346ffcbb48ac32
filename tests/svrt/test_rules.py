"""Each task's label is read back from the masks, with none of the generator's own geometry."""

from collections import defaultdict
from functools import cached_property
from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from neurosym.domains.svrt.generator import TASKS, draw

PICTURES_PER_LABEL = 12
ANY_ANGLE = np.exp(2j * np.pi * np.arange(120) / 120)


class Blob:
    """One shape, as measured from its mask. Points are complex: column + row * 1j."""

    def __init__(self, mask):
        self.mask = mask
        (self.box,) = ndimage.find_objects(mask.astype(np.uint8))
        self.points = np.argwhere(mask) @ [1j, 1]
        self.body = np.zeros_like(mask)
        self.body[self.box] = ndimage.binary_fill_holes(mask[self.box])
        self.area = self.body.sum()

    @cached_property
    def centre(self):
        return np.argwhere(self.body).mean(axis=0) @ [1j, 1]

    @property
    def contour(self):
        return self.points - self.centre

    def holds(self, other):
        return self.body[other.mask].all()

    def gap(self, other):
        return np.abs(self.points[:, None] - other.points).min()

    def touches(self, other):
        return (self.body & other.body).any()


def groups(blobs):
    """The sets of shapes that are identical pixel for pixel, the largest set first."""
    by_pattern = defaultdict(list)
    for blob in blobs:
        by_pattern[tuple(blob.points - blob.points[0])].append(blob)
    return sorted(by_pattern.values(), key=len, reverse=True)


def group_sizes(blobs):
    return [len(group) for group in groups(blobs)]


def distance(a, b):
    return abs(a.centre - b.centre)


def alike(small, large, turns=(1,)):
    """Whether two contours coincide to half a pixel or so, after scaling and one of the turns."""
    shrunk = large * np.abs(small).mean() / np.abs(large).mean()
    turned = np.multiply.outer(turns, shrunk)
    tree = KDTree(np.stack([small.real, small.imag], axis=-1))
    errors, _ = tree.query(np.stack([turned.real, turned.imag], axis=-1))
    return errors.mean(axis=1).min() < 0.65


def off_line(a, b, c):
    """The least height of the triangle of three shapes."""
    twice_area = abs(((b.centre - a.centre) * np.conj(c.centre - a.centre)).imag)
    return twice_area / max(distance(*pair) for pair in combinations((a, b, c), 2))


def is_square(blobs, tolerance):
    lengths = np.sort([distance(*pair) for pair in combinations(blobs, 2)])
    return np.ptp(lengths / np.sqrt([1, 1, 1, 1, 2, 2])) < tolerance


def is_symmetric(blobs):
    """Whether identical shapes pair off at equal heights around one nearly central axis."""
    centres = np.array([blob.centre for blob in blobs])
    axis = centres.real.mean()
    images = 2 * axis - centres.conj()
    return abs(axis - 64) < 7 and np.abs(images[:, None] - centres).min(axis=1).max() < 0.01


# One reader per task. It takes the shapes from smallest to largest, asserts what both labels have
# in common, and returns whether the picture has label 1.


def task_1(a, b):
    return group_sizes([a, b]) == [2]


def task_2(small, large):
    assert large.holds(small)
    assert not 3 < small.gap(large) < 12
    return small.gap(large) <= 3


def task_3(*blobs):
    contacts = sorted(sum(a.touches(b) for b in blobs if b is not a) for a in blobs)
    assert contacts in ([1, 1, 1, 1], [0, 1, 1, 2], [0, 2, 2, 2])
    assert all((a.body & b.body).sum() <= 3 for a, b in combinations(blobs, 2))
    return contacts == [1, 1, 1, 1]


def task_4(small, large):
    return large.holds(small)


def task_5(*blobs):
    assert group_sizes(blobs) in ([2, 2], [1, 1, 1, 1])
    return group_sizes(blobs) == [2, 2]


def task_6(*blobs):
    first, second = groups(blobs)
    difference = abs(distance(*first) - distance(*second))
    assert not 3 < difference < 20
    return difference <= 3


def task_7(*blobs):
    assert group_sizes(blobs) in ([3, 3], [2, 2, 2])
    return group_sizes(blobs) == [3, 3]


def task_8(small, large):
    copy = alike(small.contour, large.contour)
    assert copy or large.holds(small)
    return copy and large.holds(small)


def task_9(a, b, large):
    assert group_sizes([a, b]) == [2]
    assert off_line(a, b, large) < 5
    return distance(a, b) < max(distance(a, large), distance(b, large))


def task_10(*blobs):
    assert group_sizes(blobs) == [4]
    return is_square(blobs, tolerance=2.5)


def task_11(small, large):
    assert (small.body & large.body).sum() <= 3
    assert not 0 < small.gap(large) < 8
    return small.touches(large)


def task_12(a, b, large):
    return distance(a, b) < min(distance(a, large), distance(b, large))


def task_13(a, b, large, other):
    assert group_sizes([a, b]) == group_sizes([large, other]) == [2]
    small_step, large_step = b.centre - a.centre, other.centre - large.centre
    return min(abs(small_step - large_step), abs(small_step + large_step)) < 0.01


def task_14(*blobs):
    assert group_sizes(blobs) == [3]
    assert not 1.5 < off_line(*blobs) < 6
    return off_line(*blobs) <= 1.5


def task_15(*blobs):
    assert is_square(blobs, tolerance=10)
    assert group_sizes(blobs) in ([4], [1, 1, 1, 1])
    return group_sizes(blobs) == [4]


def task_16(*blobs):
    ink = np.any([blob.mask for blob in blobs], axis=0)
    mirrored = np.array_equal(ink, ink[:, ::-1])
    assert group_sizes(blobs) == ([3, 3] if mirrored else [6])
    assert mirrored or is_symmetric(blobs)
    return mirrored


def task_17(*blobs):
    three, (odd,) = groups(blobs)
    centres = np.array([blob.centre for blob in three])
    terms = np.stack([2 * centres.real, 2 * centres.imag, np.ones(3)], axis=1)
    column, row, _ = np.linalg.solve(terms, np.abs(centres) ** 2)
    return abs(odd.centre - complex(column, row)) < 11  # a centroid is not quite a centre


def task_18(*blobs):
    assert group_sizes(blobs) == [6]
    rows = np.sort([blob.centre.imag for blob in blobs])
    assert np.allclose(rows[::2], rows[1::2])
    return is_symmetric(blobs)


def task_19(small, large):
    return alike(small.contour, large.contour)


def task_20(a, b):
    step = b.centre - a.centre
    wobble = np.exp(1j * np.linspace(-0.1, 0.1, 5))
    return alike(a.contour, -b.contour.conj() * step / step.conj(), wobble)


def task_21(small, large):
    return alike(small.contour, large.contour, ANY_ANGLE)


def task_22(*blobs):
    assert off_line(*blobs) < 7
    assert group_sizes(blobs) in ([3], [1, 1, 1])
    return group_sizes(blobs) == [3]


def task_23(a, b, large):
    return large.holds(a) != large.holds(b)


def task_25(a, b):
    return a.area > 0.9 * b.area and alike(a.contour, b.contour, ANY_ANGLE)


def read_label(task, picture):
    blobs = sorted(map(Blob, picture), key=lambda blob: blob.area)
    return int(globals()[f"task_{task}"](*blobs))


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("task", TASKS)
def test_the_label_can_be_read_from_the_picture(task, label):
    rng = np.random.default_rng([task, label])
    labels = [read_label(task, draw(task, label, rng)) for _ in range(PICTURES_PER_LABEL)]
    assert labels == [label] * PICTURES_PER_LABEL
