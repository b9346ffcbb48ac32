"""What every trainable part reports about a batch."""

from typing import NamedTuple

from torch import Tensor


class Measured(NamedTuple):
    loss: Tensor
    accuracy: Tensor
