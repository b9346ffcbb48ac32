"""A scene as arrays."""

import numpy as np
from numpy.typing import NDArray

from neurosym.domains.clevr.scene import ATTRIBUTES, IMAGE_SIZE, Scene, along
from neurosym.support.errors import RecordError

_VALUES = [value for values in ATTRIBUTES.values() for value in values]
_COLUMNS = {value: column for column, value in enumerate(_VALUES)}
_POSITION_SCALE = 2.0  # near the spread of positions on the floor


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


def object_centres(scene: Scene) -> NDArray[np.float32]:
    centres = np.zeros((len(scene.objects), 2), np.float32)
    for index, each in enumerate(scene.objects):
        if each.pixel is None:
            raise RecordError(f"object {index} of its scene has no pixel_coords")
        centres[index] = each.pixel[0] / IMAGE_SIZE[0], each.pixel[1] / IMAGE_SIZE[1]
    return centres
