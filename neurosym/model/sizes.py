"""Refuse a checkpoint whose sizes were edited, before memory is taken for them."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from neurosym.model.checkpoint import Checkpoint
from neurosym.support.errors import NeurosymError

T = TypeVar("T")

_SPARE_NUMBERS, _SPARE_TENSORS = 50 * 10**6, 10_000  # for buffers that are not stored
_BY_SHAPE = torch.empty, torch.zeros, torch.ones, torch.full, torch.rand, torch.randn


def build_to_fit(checkpoint: Checkpoint, part: str, build: Callable[[], T]) -> T:
    """Build a part, if it is not far larger than the header of its weights says.

    Most parts just get an allowance, since ``meta`` takes seconds to import and cannot run every
    constructor. One with pretrained weights is larger than its file, and is tried there first.
    """
    stored = checkpoint.shapes(part)
    tensors = _SPARE_TENSORS + 10 * len(stored)
    if not (named := tuple(checkpoint.pretrained.get(part, ()))):
        with _Allowance(part, _SPARE_NUMBERS + 2 * sum(map(math.prod, stored.values())), tensors):
            return build()
    outline = None
    with suppress(RuntimeError, TypeError), torch.device("meta"), _Allowance(part, 2**62, tensors):
        outline = build()
    weights = outline.state_dict(keep_vars=True) if isinstance(outline, nn.Module) else {}
    for name, tensor in weights.items():
        own = not (name.startswith(named) or nn.parameter.is_lazy(tensor))
        if own and stored.get(name) != tuple(tensor.shape):
            raise _misfit(part, f"{name} would be {tuple(tensor.shape)}, not {stored.get(name)}")
    return build()


class _Allowance(TorchFunctionMode):
    """Raises before the block makes more than so many numbers, or so many tensors."""

    def __init__(self, part: str, numbers: float, tensors: int) -> None:
        self._part, self._numbers, self._tensors = part, numbers, tensors

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        if func in _BY_SHAPE or func in (torch.arange, torch.eye):
            sizes = args[0] if args and isinstance(args[0], Sequence) else args
            shape = [abs(each) for each in sizes if isinstance(each, int | float)]
            longest = max(shape, default=0) ** (1 + (func is torch.eye))
            self._numbers -= math.prod(shape) if func in _BY_SHAPE else longest
            self._tensors -= 1
            if min(self._numbers, self._tensors) < 0:
                raise _misfit(self._part, "it describes far more than they hold")
        return func(*args, **kwargs or {})


def _misfit(part: str, detail: str) -> NeurosymError:
    return NeurosymError(f"the weights of the {part} do not fit it: {detail}")
