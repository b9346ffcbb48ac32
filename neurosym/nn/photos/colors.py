"""What colour words look like, from the xkcd colour survey (Munroe 2010) as matplotlib has it."""

from collections.abc import Sequence

import torch
from matplotlib.colors import XKCD_COLORS, to_rgb
from torch import Tensor

from neurosym.nn.photos.tokens import COLOR_LEVELS, color_bins

_LIGHTS = 1.0, 0.85, 0.65  # a photograph shows a colour in light and in shade
_HAZES = 0.0, 0.3


def color_prototypes(words: Sequence[str]) -> Tensor:
    """``(word, bin)``, like `Token.colors`. A word that names no colour has zeros."""
    prototypes = torch.zeros(len(words), COLOR_LEVELS**3)
    for row, word in enumerate(words):
        if named := XKCD_COLORS.get(
            "xkcd:" + word.replace("gray", "grey").removesuffix(" colored")
        ):
            pure = torch.tensor(to_rgb(named))
            seen = [
                light * pure.lerp(torch.tensor(0.5), haze) for light in _LIGHTS for haze in _HAZES
            ]
            prototypes[row] = color_bins(torch.stack(seen)).mean(0).sqrt()
    return prototypes
