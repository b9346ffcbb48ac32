"""A scene as arrays, and back."""

import numpy as np
from numpy.typing import NDArray

from neurosym.data.images import ImageSource, open_image
from neurosym.domains.clevr.camera import FOCAL_LENGTH, IMAGE_SIZE, Camera
from neurosym.domains.clevr.scene import (
    ATTRIBUTES,
    DIRECTIONS,
    RADII,
    Scene,
    SceneObject,
    along,
    spatial_relationships,
)
from neurosym.support.errors import RecordError

_VALUES = [value for values in ATTRIBUTES.values() for value in values]
_COLUMNS = {value: column for column, value in enumerate(_VALUES)}
_POSITION_SCALE = 2.0  # near the spread of positions on the floor
_CAMERA_JITTER = 0.02  # how far it usually moves an object, in widths of the image
_USUAL_CAMERA = Camera()
_USUAL_DEPTH = _USUAL_CAMERA.project((0, 0, 0))[2]


def object_tokens(scene: Scene) -> NDArray[np.float32]:
    """``(object, 17)``: one-hot attributes, then the position along "right" and "behind"."""
    if not scene.objects:
        raise RecordError("its scene has no objects")
    tokens = np.zeros((len(scene.objects), len(_VALUES) + 2), np.float32)
    for index, each in enumerate(scene.objects):
        if each.position is None:
            raise RecordError(f"object {index} of its scene has no 3d_coords")
        for value in each.attributes:
            tokens[index, _COLUMNS[value]] = 1
        tokens[index, -2] = along(each.position, scene.directions["right"]) / _POSITION_SCALE
        tokens[index, -1] = along(each.position, scene.directions["behind"]) / _POSITION_SCALE
    return tokens


def scene_from_tokens(tokens: NDArray[np.float32]) -> Scene:
    """The likeliest scene, from tokens that hold probabilities in place of ones and zeros."""
    axes = np.array([DIRECTIONS["right"][:2], DIRECTIONS["behind"][:2]]) * _POSITION_SCALE
    objects, positions = [], []
    for token in tokens:
        size, color, material, shape = (
            values[token[[_COLUMNS[value] for value in values]].argmax()]
            for values in ATTRIBUTES.values()
        )
        positions.append((*(token[-2:] @ axes).tolist(), RADII[size]))
        objects.append(SceneObject(size, color, material, shape, positions[-1]))
    # CLEVR keeps objects well apart along each direction, so a small offset is a measuring error.
    return Scene(tuple(objects), spatial_relationships(positions, DIRECTIONS, margin=0), DIRECTIONS)


def with_usual_pixels(scene: Scene, image: ImageSource) -> Scene:
    """Pixel coordinates are of the image as it was rendered, which may have been resized since."""
    if not scene.objects or any(each.pixel is None for each in scene.objects):
        return scene
    given = np.array([(each.pixel or ())[:2] for each in scene.objects])
    positions = ((*(each.position or ()), 0, 0, 0)[:3] for each in scene.objects)
    offsets = np.array([_USUAL_CAMERA.project(each)[:2] for each in positions]) / IMAGE_SIZE[0]
    offsets -= np.divide(IMAGE_SIZE, 2 * IMAGE_SIZE[0])

    def misfit(size: tuple[int, int]) -> float:
        return float(np.abs((given - np.divide(size, 2)) / size[0] - offsets).mean())

    if misfit(IMAGE_SIZE) < _CAMERA_JITTER:
        return scene
    scaled = given * IMAGE_SIZE / min(IMAGE_SIZE, open_image(image).size, key=misfit)
    objects = (
        each._replace(pixel=(*pixel, *(each.pixel or ())[2:]))
        for each, pixel in zip(scene.objects, scaled.tolist(), strict=True)
    )
    return scene._replace(objects=tuple(objects))


def object_regions(scene: Scene) -> NDArray[np.float32]:
    width, height = IMAGE_SIZE
    regions = np.zeros((len(scene.objects), 3), np.float32)
    for index, each in enumerate(scene.objects):
        if each.pixel is None:
            raise RecordError(f"object {index} of its scene has no pixel_coords")
        x, y, depth = (*each.pixel, _USUAL_DEPTH)[:3]
        radius = FOCAL_LENGTH * RADII[each.size] / max(depth, 1)
        regions[index] = x / width, y / height, radius / width
    return regions
