"""From a generated scene to its picture and its mask."""

from random import Random
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neurosym.domains.clevr.camera import IMAGE_SIZE, USUAL_POSITION, Camera
from neurosym.domains.clevr.rendering.solids import Floats, Solid, dot
from neurosym.domains.clevr.rendering.studio import Studio
from neurosym.domains.clevr.rendering.view import View
from neurosym.domains.clevr.scene import Scene

_COLORS = {
    "gray": (87, 87, 87),
    "red": (173, 35, 35),
    "blue": (42, 75, 215),
    "green": (29, 105, 20),
    "brown": (129, 74, 25),
    "purple": (129, 38, 192),
    "cyan": (41, 208, 208),
    "yellow": (255, 238, 51),
}
_FEWEST_PIXELS = 200  # CLEVR drops a scene that shows less of an object
_COARSE = 5  # the floor is smooth, so it is lit once for each square of this many pixels a side
_LEVELS = np.linspace(0, 1, 4096)
_SRGB = np.where(_LEVELS < 0.0031308, 12.92 * _LEVELS, 1.055 * _LEVELS ** (1 / 2.4) - 0.055)
_BYTES = np.rint(255 * _SRGB).astype(np.uint8)


class Rendering(NamedTuple):
    """A pixel of the ``mask`` is 1 + the index of the object that it shows, or 0."""

    image: Image.Image
    mask: Image.Image


@attrs.frozen(eq=False)
class Shot:
    """A scene's picture, which is rendered only if someone looks."""

    scene: Scene

    def draw(self) -> Image.Image:
        return render(self.scene).image


def render(scene: Scene) -> Rendering:
    """At CLEVR's 480 x 320. The same scene always gives the same picture."""
    rng = Random(str(scene.objects))
    stage, blur = _Stage(scene, rng), rng.uniform(0.08, 0.22)
    view = View(_camera(scene))
    labels, depths, normals = view.cast(stage.solids)
    pixels = np.flatnonzero(labels)
    directions = view.directions(pixels)
    points = view.origin + depths[pixels] * directions
    radiance = stage.shade(points, directions, normals.take(pixels, 1), labels[pixels] - 1)

    channels = []
    for floor, objects in zip(stage.floor_image(), radiance, strict=True):
        plane = np.array(floor.resize(IMAGE_SIZE, Image.Resampling.BILINEAR))
        plane.ravel()[pixels] = objects
        levels = np.minimum(_softened(plane, blur), 1) * (len(_BYTES) - 1)
        channels.append(Image.fromarray(_BYTES.take(levels.astype(np.uint16), mode="clip")))
    return Rendering(Image.merge("RGB", channels), Image.fromarray(labels.reshape(view.shape)))


def shows_every_object(scene: Scene) -> bool:
    labels, _, _ = View(_camera(scene), _COARSE).cast([Solid(each) for each in scene.objects])
    seen = np.bincount(labels, minlength=len(scene.objects) + 1)[1:] * _COARSE**2
    return bool(seen.min() >= _FEWEST_PIXELS)


class _Stage:
    """A scene's solids and their colours, on a lit floor."""

    def __init__(self, scene: Scene, rng: Random) -> None:
        roundness = rng.uniform(0.75, 1.3)
        self.solids = [Solid(each, roundness) for each in scene.objects]
        self._studio = Studio(self.solids, rng)
        self._centres = np.hstack([solid.centre for solid in self.solids])
        self._colors = np.array([_COLORS[each.color] for each in scene.objects], np.float32).T / 255
        self._metal = np.array([each.material == "metal" for each in scene.objects])
        self._view = View(_camera(scene), _COARSE)
        self._floor = self._studio.floor(_on_floor(self._view.origin, self._view.directions()))

    def floor_image(self) -> list[Image.Image]:
        return [Image.fromarray(plane.reshape(self._view.shape)) for plane in self._floor]

    def shade(
        self, points: Floats, directions: Floats, normals: Floats, owners: NDArray[np.uint8]
    ) -> Floats:
        mirrored = directions - 2 * dot(directions, normals) * normals
        radiance = np.empty_like(points)
        for finish, chosen in ((self._rubber, ~self._metal), (self._steel, self._metal)):
            at = np.flatnonzero(chosen[owners])
            shaded = finish(
                points.take(at, 1), normals.take(at, 1), mirrored.take(at, 1), owners[at]
            )
            for axis in range(3):
                radiance[axis, at] = shaded[axis]
        return radiance

    def _rubber(
        self, points: Floats, normals: Floats, mirrored: Floats, owners: NDArray[np.uint8]
    ) -> Floats:
        matte = self._studio.matte(points, normals, self._centres.take(owners, 1))
        return self._colors.take(owners, 1) * matte + self._studio.sheen(points, normals, mirrored)

    def _steel(
        self, points: Floats, normals: Floats, mirrored: Floats, owners: NDArray[np.uint8]
    ) -> Floats:
        seen = self._surroundings(points, mirrored)
        top = np.flatnonzero(normals[2] > 0.999)
        centres = self._centres.take(owners[top], 1)
        seen[:, top] += self._studio.brushing(points[:, top], mirrored[:, top], centres)
        nearest = np.full(len(owners), np.inf, np.float32)
        for index, solid in enumerate(self.solids):
            hits = solid.meet(points, mirrored)
            shown = (hits.distances < nearest[hits.rays]) & (owners[hits.rays] != index)
            rays, distances = hits.rays[shown], hits.distances[shown]
            nearest[rays] = distances
            glow = 0.1 if self._metal[index] else 0.17 + 0.08 * hits.normals[2, shown]
            sharpness = 1 / (1 + 0.08 * distances**2)  # the metal is rough, so far things fade
            seen[:, rays] += (self._colors[:, index, None] * glow - seen[:, rays]) * sharpness
        return self._colors.take(owners, 1) * seen

    def _surroundings(self, points: Floats, mirrored: Floats) -> Floats:
        """The floor below the horizon and the sky above it, blurred into each other."""
        landings = _on_floor(points, mirrored)
        pixels, in_frame = self._view.pixels(landings)
        beyond = self._studio.floor(landings, shadows=False)
        floor = np.where(in_frame, self._floor.take(pixels, 1), beyond)
        upward = (0.7 + mirrored[2] / 0.4).clip(0, 1)
        seen: Floats = floor + (self._studio.sky(points, mirrored) - floor) * upward
        return seen


def _camera(scene: Scene) -> Camera:
    return Camera(scene.camera or USUAL_POSITION)


def _on_floor(origins: Floats, directions: Floats) -> Floats:
    """Where rays land. One that does not descend lands far off."""
    landings: Floats = origins + directions * (origins[2] / np.maximum(-directions[2], 0.05))
    landings[2] = 0
    return landings


def _softened(plane: Floats, blur: float) -> Floats:
    """A camera's pixel filter. It comes before clipping, so that glints bloom."""
    plane[1:-1] = (1 - 2 * blur) * plane[1:-1] + blur * (plane[:-2] + plane[2:])
    plane[:, 1:-1] = (1 - 2 * blur) * plane[:, 1:-1] + blur * (plane[:, :-2] + plane[:, 2:])
    return plane
