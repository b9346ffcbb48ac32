"""Half-precision products on a CPU that lacks them, at about the cost of float32's.

torch's own fallback takes up to thirty times as long. The numbers are those of hardware that has
the type, which also adds in float32 and rounds the result.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from neurosym.model.config import Precision

_INSTRUCTIONS = {"bfloat16": ("avx512_bf16", "amx_bf16"), "float16": ("avx512_fp16", "amx_fp16")}
_KERNELS = "mm", "addmm", "bmm", "baddbmm", "convolution", "convolution_backward"
_COMPOSITES = "linear", "matmul", "conv2d"  # in inference mode, these arrive whole
_PRODUCTS = {getattr(torch.ops.aten, name).default for name in (*_KERNELS, *_COMPOSITES)}


def cpu_has(precision: Precision) -> bool:
    """Whether it has x86's instructions for this half precision."""
    return any(map(torch.cpu.get_capabilities().get, _INSTRUCTIONS[precision]))


def is_emulated(device: torch.device, precision: Precision) -> bool:
    """Whether products are computed in float32 there. ARM's processors are left to torch."""
    is_x86 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx2", False)
    return is_x86 and precision in _INSTRUCTIONS and not cpu_has(precision)


def emulation(device: torch.device, precision: Precision) -> AbstractContextManager[object]:
    """A block for the forward or the backward pass. It does nothing unless `is_emulated`."""
    return _InFloat32() if is_emulated(device, precision) else nullcontext()  # type: ignore[no-untyped-call]


class _InFloat32(TorchDispatchMode):  # type: ignore[no-untyped-call]
    """It works below autograd, which saves and recomputes the same tensors with it as without."""

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True  # or else torch.compile would leave the modules eager

    def __torch_dispatch__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        if func not in _PRODUCTS or (half := _half_type(args)) is None:
            return func(*args, **(kwargs or {}))
        with torch.autocast("cpu", enabled=False):
            product = func(*tree_map_only(Tensor, Tensor.float, args), **(kwargs or {}))
        return tree_map_only(Tensor, lambda each: each.to(half), product)


def _half_type(args: Sequence[object]) -> torch.dtype | None:
    """The half-precision type that all the operands have, if there is one."""
    dtype, *others = {each.dtype for each in args if isinstance(each, Tensor)}
    return dtype if dtype in (torch.bfloat16, torch.float16) and not others else None
