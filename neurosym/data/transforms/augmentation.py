"""Photometric augmentation, for a detector to train on."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_LEVELS = np.arange(256) / 255


def augmented(pixels: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """Exposed a little otherwise, and at times shrunk or saved as JPEG. Nothing moves."""
    gains = rng.uniform(0.85, 1.18) * rng.uniform(0.98, 1.02, (3, 1))
    curves = gains * 0.5 * (2 * _LEVELS) ** rng.uniform(0.85, 1.2)
    image = Image.fromarray(pixels).point(np.rint(255 * curves.clip(0, 1)).ravel().tolist())
    size = image.size
    if rng.random() < 0.2:
        width, height = np.maximum(1, np.multiply(size, rng.uniform(0.4, 0.95))).astype(int)
        image = image.resize((width, height), Image.Resampling.BICUBIC)
    if rng.random() < 0.2:
        image.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(50, 96)))
        image = Image.open(file)
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR))
