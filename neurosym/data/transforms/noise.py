"""Noise on images whose foreground is 1 on a ground of 0."""

import os
import zlib
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from neurosym.data.examples import Example
from neurosym.support.bounds import within

Pixels: TypeAlias = NDArray[np.float32]


@attrs.frozen(kw_only=True)
class Noise:
    """``gaussian`` is a variance; ``salt_and_pepper`` the fraction of pixels set to 0 or 1."""

    gaussian: float = attrs.field(default=0.0, validator=within(0))
    salt_and_pepper: float = attrs.field(default=0.0, validator=within(0, 1))

    def __call__(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        if self.gaussian:
            spread = np.float32(self.gaussian**0.5)
            pixels = np.clip(pixels + spread * rng.standard_normal(pixels.shape, np.float32), 0, 1)
        if amount := self.salt_and_pepper:
            draws = rng.random(pixels.shape, np.float32)
            pixels = np.where(draws < amount, draws < amount / 2, pixels)
        return pixels


def own_rng(example: Example) -> np.random.Generator:
    """Outside training, an example gets the same shifts and noise each time."""
    return np.random.default_rng(zlib.crc32(os.fsencode(example.id)))
