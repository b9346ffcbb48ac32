"""Muon (Jordan et al. 2024), with the step size of Liu et al. (2025), which suits AdamW's rate.

torch's own takes one matrix at a time, in bfloat16. For a network of many small modules on a CPU,
that costs more than the backward pass.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_ADAM_RMS = 0.2
_QUINTIC = 3.4445, -4.775, 2.0315


class Muon(torch.optim.Optimizer):
    """Steps along each matrix's momentum, with all its singular values brought near 1."""

    def __init__(self, matrices: Iterable[nn.Parameter], weight_decay: float) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append((weight, self._direction(weight, weight.grad)))
        for shape, pairs in by_shape.items():
            weights, directions = zip(*pairs, strict=True)
            size = group["lr"] * _ADAM_RMS * max(shape) ** 0.5
            for weight, update in zip(weights, _orthogonal(torch.stack(directions)), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)

    def _direction(self, weight: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz iterations on ``(matrix, row, column)``."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    linear, cubic, quintic = _QUINTIC
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=linear)
    return matrices
