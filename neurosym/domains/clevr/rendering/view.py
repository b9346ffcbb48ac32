"""What each of a camera's pixels sees."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neurosym.domains.clevr.camera import FOCAL_LENGTH, IMAGE_SIZE, Camera
from neurosym.domains.clevr.rendering.solids import Floats, Solid, unit


class View:
    """A camera with one ray for each square of ``stride`` pixels a side."""

    def __init__(self, camera: Camera, stride: int = 1) -> None:
        self._camera, self._stride = camera, stride
        self.origin: Floats = np.array(camera.position, np.float32)[:, None]
        self._axes = np.array(camera.axes, np.float32)
        self._rays = _rays(stride)
        self.shape = self._rays.shape[1:]

    def directions(self, pixels: NDArray[np.intp] | None = None) -> Floats:
        """Of these flat pixel indices, or of all."""
        rays = self._rays.reshape(3, -1)
        return self._axes.T @ (rays if pixels is None else rays.take(pixels, 1))

    def pixels(self, points: Floats) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The flat index of the pixel nearest to each point's image, and whether it is in frame."""
        right, up, depth = self._axes @ (points - self.origin)
        scale = FOCAL_LENGTH / self._stride / np.maximum(depth, 0.1)
        rows, columns = self.shape
        row, column = rows / 2 - up * scale, columns / 2 + right * scale
        kept_row, kept_column = row.clip(0, rows - 1), column.clip(0, columns - 1)
        index = kept_row.astype(np.intp) * columns + kept_column.astype(np.intp)
        return index, (row == kept_row) & (column == kept_column)

    def cast(self, solids: Sequence[Solid]) -> tuple[NDArray[np.uint8], Floats, Floats]:
        """For each pixel: 1 + the index of the solid that it sees, or 0; how far; the normal."""
        count = self.shape[0] * self.shape[1]
        labels, depths = np.zeros(count, np.uint8), np.full(count, np.inf, np.float32)
        normals = np.empty((3, count), np.float32)
        for label, solid in enumerate(solids, 1):
            window = self._window(solid)
            hits = solid.meet(self.origin, self.directions(window))
            nearer = np.flatnonzero(hits.distances < depths[window[hits.rays]])
            pixels = window[hits.rays[nearer]]
            labels[pixels], depths[pixels] = label, hits.distances[nearer]
            for axis in range(3):
                normals[axis, pixels] = hits.normals[axis, nearer]
        return labels, depths, normals

    def _window(self, solid: Solid) -> NDArray[np.intp]:
        x, y, depth = self._camera.project(tuple(solid.centre[:, 0].tolist()))
        reach = 1.12 * FOCAL_LENGTH * solid.reach / depth + 1  # perspective stretches the corners
        rows, columns = (
            np.arange(
                max(0, int((at - reach) / self._stride)),
                min(size, int((at + reach) / self._stride) + 1),
            )
            for at, size in zip((y, x), self.shape, strict=True)
        )
        return np.ravel(rows[:, None] * self.shape[1] + columns)


@functools.cache
def _rays(stride: int) -> Floats:
    """``(3, row, column)`` directions along the camera's right, up and forward."""
    right, down = np.meshgrid(
        *[np.arange(stride / 2, size, stride) - size / 2 for size in IMAGE_SIZE]
    )
    return unit(np.stack([right, -down, np.full_like(right, FOCAL_LENGTH)]).astype(np.float32))
