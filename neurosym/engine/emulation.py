"""bfloat16 products on a CPU that lacks them, at about the cost of float32's.

torch's own fallback takes up to thirty times as long. The numbers are those of hardware that has
bfloat16, which also rounds the operands, adds in float32, and rounds the result.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from neurosym.engine.devices import has_bfloat16

_PRODUCTS = {F.linear, F.conv2d, torch.matmul, Tensor.matmul}


def is_emulated(dtype: torch.dtype, device: torch.device) -> bool:
    """Whether products of this type are computed in float32 there. ARM's are left to torch."""
    is_x86 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx2", False)
    return is_x86 and dtype == torch.bfloat16 and not has_bfloat16(device)


def emulation() -> AbstractContextManager[object]:
    """Enter it under autocast. It does nothing where there is nothing to emulate."""
    needed = torch.is_autocast_enabled("cpu") and is_emulated(
        torch.get_autocast_dtype("cpu"), torch.device("cpu")
    )
    return _RoundedProducts() if needed else nullcontext()


class _RoundedProducts(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Tensor],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        if func not in _PRODUCTS or kwargs or not _autocast_rounds(args):
            return func(*args, **(kwargs or {}))
        rounded = [each.bfloat16().float() if isinstance(each, Tensor) else each for each in args]
        with torch.autocast("cpu", enabled=False):
            return func(*rounded).bfloat16()


def _autocast_rounds(args: Sequence[object]) -> bool:
    """A module may have turned autocast off, and it leaves float64 and integers alone."""
    tensors = (each for each in args if isinstance(each, Tensor))
    return (
        torch.is_autocast_enabled("cpu")
        and torch.get_autocast_dtype("cpu") == torch.bfloat16
        and all(each.is_cpu and each.dtype in (torch.float32, torch.bfloat16) for each in tensors)
    )
