"""Line drawings and glyphs as a foreground of 1 on a background of 0, whatever their colours."""

import numpy as np
from PIL import Image

from neurosym.data.images import ImageSource, open_image
from neurosym.data.transforms.noise import Pixels


def load_drawing(path: ImageSource) -> Pixels:
    """``(row, column)``. The background is whichever of dark and light there is more of."""
    image = open_image(path).convert("RGBA")
    return foreground_of(image, light_background=bool(grey(image).mean() > 0.5))


def foreground_of(image: Image.Image, *, light_background: bool) -> Pixels:
    """The foreground of an RGBA image. ``light_background`` matters only if it is opaque."""
    light, alpha = grey(image), grey(image.getchannel("A"))
    if not is_opaque(image):
        # There is no background, so imagine the one that the drawing shows best against.
        light_background = bool((alpha * (light - 0.5)).sum() < 0)
    return alpha * (1 - light if light_background else light)


def resized(foreground: Pixels, width: int, height: int) -> Pixels:
    if foreground.shape == (height, width):
        return foreground
    return np.asarray(
        Image.fromarray(foreground).resize((width, height), Image.Resampling.BILINEAR)
    )


def is_opaque(image: Image.Image) -> bool:
    return bool(grey(image.getchannel("A")).min() > 0.5)


def grey(image: Image.Image) -> Pixels:
    return np.asarray(image.convert("L"), dtype=np.float32) / np.float32(255)
