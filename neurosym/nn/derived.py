"""What is computed from buffers, and kept for as long as those stay the same."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

import torch
from torch import Tensor, nn

from neurosym.nn.precision import full_precision

Result = TypeVar("Result")


class Derived(nn.Module, Generic[Result]):
    """Computes again once a source has been written to or replaced, as by loading or moving it."""

    def __init__(self) -> None:
        super().__init__()
        self._kept: tuple[list[tuple[int, int]], tuple[Tensor, ...], Result] | None = None
        # A tensor that was made in inference mode does not count the writes to it.
        self.register_load_state_dict_post_hook(Derived._forget)  # type: ignore[no-untyped-call]

    def forward(self, compute: Callable[[], Result], *sources: Tensor) -> Result:
        state = [(id(each), 0 if each.is_inference() else each._version) for each in sources]
        if self._kept is None or self._kept[0] != state:
            # The result must not depend on the mode of whoever happens to ask first.
            with torch.inference_mode(False), torch.no_grad(), full_precision(sources[0].device):
                self._kept = state, sources, compute()  # the sources keep their ids from reuse
        return self._kept[2]

    if TYPE_CHECKING:
        __call__ = forward

    def _forget(self, _: object) -> None:
        self._kept = None
