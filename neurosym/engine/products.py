"""Wide float32 layers on a CPU with AVX-512, multiplied by oneDNN.

torch gives such products to MKL, which takes up to twice as long on AMD's processors of that kind.
With AVX2 alone, MKL is the faster.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import FunctionCtx
from torch.overrides import TorchFunctionMode

from neurosym.engine.devices import HAS_AVX512

_WIDE = 256


def is_wide(weight: Tensor) -> bool:
    """Whether its products outweigh what it costs to cast or repack their operands."""
    if nn.parameter.is_lazy(weight) or weight.ndim < 2:
        return False
    return min(weight.flatten(1).shape) >= _WIDE


def gains_from_onednn(module: nn.Module) -> bool:
    linear = (each for each in module.modules() if isinstance(each, nn.Linear))
    has_both = all(each.is_available() for each in (torch.backends.mkl, torch.backends.mkldnn))
    return has_both and HAS_AVX512 and any(is_wide(each.weight) for each in linear)


class OneDnnProducts(TorchFunctionMode):
    """Within a ``with`` block, it takes over every wide `F.linear` that it can compute."""

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        if func is F.linear and not (types or kwargs) and _suits(*args):
            return _Linear.apply(*args)  # type: ignore[no-untyped-call]
        return func(*args, **(kwargs or {}))


def _suits(given: Tensor, weight: Tensor, bias: Tensor | None = None) -> bool:
    plain = all(each.is_cpu and each.dtype == torch.float32 for each in (given, weight))
    plain &= not (torch.is_autocast_enabled("cpu") or torch.compiler.is_compiling())
    return plain and is_wide(weight) and given.ndim > 1 and given.numel() > 0


def _product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """``left @ right.T + bias``."""
    product: Tensor = torch.ops.mkldnn._linear_pointwise(left, right, bias, "none", [], "")
    return product


class _Linear(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(given: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return _product(given, weight, bias)

    @staticmethod
    def setup_context(ctx: FunctionCtx, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:2])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # noqa: ANN401
        given, weight = ctx.saved_tensors
        rows = gradient.flatten(0, -2)
        product = F.linear if torch.is_grad_enabled() else _product  # for a second derivative
        gradients: list[Callable[[], Tensor]] = [
            lambda: product(gradient, weight.T),
            lambda: product(rows.T, given.flatten(0, -2).T),
            lambda: rows.sum(0),
        ]
        pairs = zip(gradients, ctx.needs_input_grad, strict=True)
        return tuple(compute() if needed else None for compute, needed in pairs)
