"""A learned weighted sum of named terms."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

_PACE = 5.0  # under Adam, these few weights then move so much faster than a layer's many


class Mix(nn.Module):
    """It is built with each term's first weight, and called with the terms, which broadcast."""

    def __init__(self, bias: float = 0.0, **weights: float) -> None:
        super().__init__()
        self.terms = list(weights)
        self.weights = nn.Parameter(torch.tensor([bias, *weights.values()]) / _PACE)

    def forward(self, **terms: Tensor) -> Tensor:
        total, *weights = (self.weights * _PACE).unbind()
        # The small terms come first, so that few sums have the full shape.
        pairs = sorted(
            zip(weights, self.terms, strict=True), key=lambda pair: terms[pair[1]].numel()
        )
        for weight, name in pairs:
            total = torch.addcmul(total, weight, terms[name].to(total.dtype))
        return total

    if TYPE_CHECKING:
        __call__ = forward

    def extra_repr(self) -> str:
        pairs = zip(["bias", *self.terms], (self.weights * _PACE).tolist(), strict=True)
        return ", ".join(f"{name}={weight:.2f}" for name, weight in pairs)


class Interaction(nn.Module):
    """What a `Mix` of the same terms leaves out: a hidden layer over them, which starts silent."""

    def __init__(self, terms: int, hidden: int = 16) -> None:
        super().__init__()
        # As a vector, it is spared the weight decay that the codes of words and regions need.
        self.inner = nn.Parameter(torch.randn(hidden * terms) / terms**0.5 / _PACE)
        self.bias, self.outer = (nn.Parameter(torch.zeros(hidden)) for _ in range(2))

    def forward(self, *terms: Tensor) -> Tensor:
        shape = torch.Size(np.broadcast_shapes(*(each.shape for each in terms)))
        stacked = torch.stack([each.float().expand(shape) for each in terms]).flatten(1)
        inner = _PACE / 2 * self.inner.view(len(self.bias), -1)
        hidden = torch.addmm(self.bias[:, None] / 2, inner, stacked).tanh()
        return (_PACE * self.outer @ hidden).view(shape)

    if TYPE_CHECKING:
        __call__ = forward
