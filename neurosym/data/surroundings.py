"""What is around the things in an image: a border that was added, or a studio's bare floor."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_LONGEST_SIDE = 1024  # at which borders are looked for
_NOISE, _STEP, _BLUR = 3, 16, 16  # levels of 255, and pixels over which JPEG smears an edge
_THINNEST, _MOST_FRAMES = 8, 4


def without_borders(image: Image.Image) -> Image.Image:
    """Cut off any bands of one colour that end in a straight, sharp edge."""
    for _ in range(_MOST_FRAMES):
        scale = -(-max(image.size) // _LONGEST_SIDE)
        rows = np.asarray(image.reduce(scale), np.int16)
        columns = rows.swapaxes(0, 1)
        bands = (scale * _band(each) for each in (columns, rows, columns[::-1], rows[::-1]))
        left, top, right, bottom = bands
        box = left, top, image.width - right, image.height - bottom
        if not left + top + right + bottom or min(box[2] - left, box[3] - top) < _BLUR:
            break
        image = image.crop(box)
    return image


def _band(lines: NDArray[np.int16]) -> int:
    """How many of the first lines are a border."""
    differences = np.abs(lines - np.median(lines[0], axis=0)).max(2)
    plain = np.percentile(differences, 90, axis=1) <= _NOISE
    if not (start := int(plain.argmin())):
        return 0
    if (flat := int(differences.any(1).argmax())) >= _THINNEST and _starts_whole(
        differences, flat, 0
    ):
        return flat  # a border that has no noise may have nearly the picture's own colour
    last = min(start + _BLUR, len(lines))
    return next((i for i in range(start, last) if _starts_whole(differences, i, _STEP)), 0)


def _starts_whole(differences: NDArray[np.int16], line: int, step: int) -> bool:
    """An object on a plain ground starts with a few pixels, and a picture with its whole width."""
    differs = differences[line:] > step
    return bool(differs[0].mean() > max(0.7 * np.percentile(differs.mean(1), 95), 0.1))


def shows_bare_floor(image: Image.Image) -> bool:
    """Whether most of it, and most of its rim, is a smooth grey that is neither white nor black."""
    pixels = np.asarray(image.resize((96, 64), Image.Resampling.BOX), np.float32)
    grey = pixels.mean(2)
    smooth = np.hypot(*np.gradient(grey)) < 0.02 * grey
    floor = smooth & (np.ptp(pixels, axis=2) < 0.12 * grey) & (grey > 40) & (grey < 225)
    rim = np.concatenate([floor[1], floor[-2], floor[:, 1], floor[:, -2]])
    return bool(floor.mean() > 0.4 and rim.mean() > 0.7)
