"""What everything that learns reports about a batch."""

from typing import NamedTuple

from torch import Tensor


class LossOutput(NamedTuple):
    """Two scalars, each a mean over the batch. The accuracy is only logged."""

    loss: Tensor
    accuracy: Tensor
