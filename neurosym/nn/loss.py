"""What every trainable part reports about a batch."""

from typing import NamedTuple

from torch import Tensor


class LossOutput(NamedTuple):
    loss: Tensor
    accuracy: Tensor
