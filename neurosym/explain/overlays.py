"""The pictures of one step."""

import attrs
import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from neurosym.explain.tokens import TokenLayout


@attrs.frozen(kw_only=True, eq=False)
class Overlay:
    """``weights`` is ``(object,)``, or ``(row, column)`` over the image."""

    caption: str
    weights: NDArray[np.float32]
    selects: bool = False


def value_overlay(weights: NDArray[np.generic], layout: TokenLayout) -> Overlay:
    selects, shaped = weights.dtype == bool, weights.astype(np.float32).reshape(layout.shape)
    return Overlay(caption="selects" if selects else "value", weights=shaped, selects=selects)


def attention_overlay(
    attention: Tensor, layout: TokenLayout, *, slots: int, from_head: bool
) -> Overlay | None:
    """For a weight on each of ``slots`` tokens, or for a TMN's ``(head, query, key)`` weights."""
    workspace, count = 1 + slots, layout.count
    if attention.shape == (slots,):
        chosen = (
            (attention[:count] >= attention.max() / 2).float().cpu().numpy().reshape(layout.shape)
        )
        return Overlay(caption="is read from", weights=chosen, selects=True)
    if attention.ndim != 3 or attention.shape[1] != workspace:
        return None
    weights = attention[:, :1] if from_head else attention[:, 1 : 1 + count]
    read = attention.shape[2] // workspace * workspace  # the argument tokens come after these
    visual = weights.mean((0, 1))[:read].view(-1, workspace).sum(0)[1 : 1 + count]
    caption = f"attention ({float(visual.sum()):.0%} on the image)"
    return Overlay(caption=caption, weights=visual.float().cpu().numpy().reshape(layout.shape))
