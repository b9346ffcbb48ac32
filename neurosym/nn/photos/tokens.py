"""What is known of one region of a photograph, and how it is packed into a token."""

from typing import NamedTuple

import torch
from torch import Tensor

from neurosym.support.bounds import require_positive
from neurosym.support.errors import NeurosymError

COLOR_LEVELS = 4
_OTHER_WIDTHS = 3 + COLOR_LEVELS**3 + 5  # all of a token but its two embeddings


class Token(NamedTuple):
    """Each field is ``(batch, region, ...)``. Region 0 is the whole photograph.

    Attributes:
        detection: The detector's unit embedding, to be multiplied by that of a name.
        calibration: The shift and the scale that make a logit of that product, and the best such
            logit among common things.
        colors: The square root of a histogram of its pixels.
        appearance: The embedder's unit embedding, in the space of its texts.
        boxes: Left, top, right and bottom, as fractions of the photograph, and then the area.
    """

    detection: Tensor
    calibration: Tensor
    colors: Tensor
    appearance: Tensor
    boxes: Tensor

    @classmethod
    def unpacked(cls, tokens: Tensor, widths: tuple[int, int]) -> "Token":
        """``widths`` are those of the detector's and the embedder's embeddings."""
        return cls(*tokens.split_with_sizes([widths[0], 3, COLOR_LEVELS**3, widths[1], 5], -1))

    def packed(self) -> Tensor:
        return torch.cat(self, -1)


def embedding_widths(features: int, detector_width: int) -> tuple[int, int]:
    """The detector's and the embedder's, in a token of so many ``features``."""
    require_positive(detector_width=detector_width)
    if (embedder_width := features - detector_width - _OTHER_WIDTHS) <= 0:
        raise NeurosymError("it reads the tokens of the encoder photos; give --encoder photos")
    return detector_width, embedder_width


def color_bins(colors: Tensor) -> Tensor:
    """From ``(color, 3)`` values between 0 and 1 to ``(color, bin)`` shares of a histogram."""
    levels = torch.arange(COLOR_LEVELS, device=colors.device)
    shares = (1 - (colors[..., None] * (COLOR_LEVELS - 1) - levels).abs()).clamp(min=0)
    return torch.einsum("cr,cg,cb->crgb", *shares.unbind(1)).flatten(1)
