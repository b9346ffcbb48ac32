"""SOAP (Vyas et al. 2024), which torch lacks, with state that is plain tensors."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_STEPS_A_BASIS = 10


class Soap(torch.optim.Optimizer):
    """AdamW for matrices, in the eigenbases of their gradients' row and column covariances.

    A convolution's kernels are the rows of its matrix.
    """

    def __init__(self, matrices: Iterable[nn.Parameter], beta2: float, weight_decay: float) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": 0.0})
        self._beta2, self._weight_decay = beta2, weight_decay

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is not None:
                update = self._update(weight.grad.flatten(1), self.state[weight]).view(weight.shape)
                weight.mul_(1 - group["lr"] * self._weight_decay).sub_(update, alpha=group["lr"])

    def _update(self, gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
        if not state:
            state |= _first_state(gradient)
        step = int(state["step"]) + 1
        state["step"] = torch.tensor(step)
        rows, columns = state["row_basis"], state["column_basis"]
        mean = rows.T @ state["mean"].lerp_(gradient, 1 - _MOMENTUM) @ columns
        square = state["square"].lerp_((rows.T @ gradient @ columns).square_(), 1 - self._beta2)
        spread = square.div(1 - self._beta2**step).sqrt_().add_(1e-8)
        update = rows @ mean.div_(spread).div_(1 - _MOMENTUM**step) @ columns.T

        for axis, (side, vectors) in enumerate({"row": gradient, "column": gradient.T}.items()):
            covariance = state[f"{side}_covariance"].addmm_(vectors, vectors.T, beta=self._beta2)
            if step % _STEPS_A_BASIS == 0:
                state[f"{side}_basis"], order = _refined(state[f"{side}_basis"], covariance)
                state["square"] = state["square"].index_select(axis, order)
        return update


def _first_state(gradient: Tensor) -> dict[str, Tensor]:
    state = {name: torch.zeros_like(gradient) for name in ("mean", "square")}
    for side, size in zip(("row", "column"), gradient.shape, strict=True):
        state[f"{side}_covariance"] = gradient.new_zeros(size, size)
        state[f"{side}_basis"] = gradient.new_ones(size).diag()
    return state | {"step": torch.tensor(0)}


def _refined(basis: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
    """One power iteration, and the order into which it puts the old basis."""
    moved = covariance / (covariance.diagonal().mean() + 1e-30) @ basis + 1e-6 * basis
    order = (moved * basis).sum(0).argsort(descending=True)
    ordered = (
        moved[:, order].cpu() if moved.is_mps else moved[:, order]
    )  # torch 2.11 has none there
    return torch.linalg.qr(ordered).Q.contiguous().to(basis.device), order
