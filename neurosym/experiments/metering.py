"""Counting the work and the memory of some tensor operations, on any device."""

import math
import weakref
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

_PRODUCTS = "mm", "addmm", "bmm", "baddbmm"
_FREE = "_unsafe_view", "empty", "empty_like", "new_empty", "empty_strided"


class Meter(TorchDispatchMode):
    """Counts within a ``with`` block.

    Attributes:
        flops: Those of matrix products, attention's included, but not what its kernel redoes.
        operations: Those that compute or copy, and so would each launch a kernel on a GPU.
        peak_bytes: The most memory that tensors made in the block held at once.
    """

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.flops = self.operations = self.peak_bytes = self._bytes = 0
        self._known: set[int] = set()

    def __torch_dispatch__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        result = func(*args, **(kwargs or {}))
        given = [each for each in args if isinstance(each, Tensor)]
        name = func.__name__.partition(".")[0]
        self.flops += _flops(name, given)
        self.operations += not (getattr(func, "is_view", False) or name in _FREE)
        old = {id(each.untyped_storage()) for each in given}
        for each in result if isinstance(result, tuple | list) else [result]:
            if isinstance(each, Tensor) and id(storage := each.untyped_storage()) not in old:
                self._track(storage)
        return result

    def _track(self, storage: torch.UntypedStorage) -> None:
        if id(storage) not in self._known:
            self._known.add(id(storage))
            self._bytes += storage.nbytes()
            self.peak_bytes = max(self.peak_bytes, self._bytes)
            weakref.finalize(storage, self._release, id(storage), storage.nbytes())

    def _release(self, identity: int, size: int) -> None:
        self._known.discard(identity)
        self._bytes -= size


def _flops(name: str, tensors: Sequence[Tensor]) -> int:
    if name in _PRODUCTS:
        return 2 * tensors[-2].numel() * tensors[-1].shape[-1]
    if name == "_linear_pointwise":
        return 2 * tensors[0].numel() * len(tensors[1])
    if not name.startswith("_scaled_dot_product"):
        return 0
    backward = name.endswith("backward")
    query, key = tensors[backward], tensors[backward + 1]
    return (8 if backward else 4) * math.prod(query.shape) * key.shape[-2]
