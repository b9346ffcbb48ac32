"""Line drawings and glyphs as ink from 0 to 1, whatever colour their paper is."""

import numpy as np
from PIL import Image

from neurosym.data.images import ImageSource, open_image
from neurosym.data.noise import Pixels


def load_ink(path: ImageSource) -> Pixels:
    """``(row, column)``. The paper is whichever of dark and light there is more of."""
    image = open_image(path).convert("RGBA")
    return ink_of(image, light_paper=bool(grey(image).mean() > 0.5))


def ink_of(image: Image.Image, *, light_paper: bool) -> Pixels:
    """The ink of an RGBA image. ``light_paper`` matters only if it is opaque."""
    light, alpha = grey(image), grey(image.getchannel("A"))
    if not is_opaque(image):
        # There is no paper, so imagine the one that the drawing shows best against.
        light_paper = bool((alpha * (light - 0.5)).sum() < 0)
    return alpha * (1 - light if light_paper else light)


def resized(ink: Pixels, width: int, height: int) -> Pixels:
    if ink.shape == (height, width):
        return ink
    return np.asarray(Image.fromarray(ink).resize((width, height), Image.Resampling.BILINEAR))


def is_opaque(image: Image.Image) -> bool:
    return bool(grey(image.getchannel("A")).min() > 0.5)


def grey(image: Image.Image) -> Pixels:
    return np.asarray(image.convert("L"), dtype=np.float32) / np.float32(255)
