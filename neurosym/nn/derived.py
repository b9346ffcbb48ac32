"""What is computed from buffers, and kept for as long as those stay the same."""

from collections.abc import Callable
from typing import Generic, TypeVar

import torch
from torch import Tensor

Result = TypeVar("Result")


class Derived(Generic[Result]):
    """Computes again once a source has been written to or replaced, as by loading or moving it."""

    def __init__(self) -> None:
        self._kept: tuple[list[tuple[int, int]], tuple[Tensor, ...], Result] | None = None

    def __call__(self, compute: Callable[[], Result], *sources: Tensor) -> Result:
        state = [(id(each), 0 if each.is_inference() else each._version) for each in sources]
        if self._kept is None or self._kept[0] != state:
            # The result must not depend on the mode of whoever happens to ask first.
            exact = torch.autocast(sources[0].device.type, enabled=False)
            with torch.inference_mode(False), torch.no_grad(), exact:
                self._kept = state, sources, compute()  # the sources keep their ids from reuse
        return self._kept[2]
