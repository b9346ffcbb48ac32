"""Which of an encoder's tokens stands for which of a scene's objects."""

from collections.abc import Mapping

import torch
from torch import Tensor

from neurosym.support.errors import NeurosymError


def showing_tokens(regions: Tensor, inputs: Mapping[str, Tensor]) -> Tensor:
    """``(batch, object, token)``, true where the token shows the object.

    On a grid that is the cell with the object's centre. A detected token shows the nearest object,
    unless its centre is outside that one.

    Args:
        regions: ``(batch, object, 3)``, as from `Domain.object_regions`, padded with zeros.
        inputs: What the encoder gave.
    """
    x, y, radius = regions.unbind(-1)
    if "regions" in inputs:
        apart: Tensor = (regions[:, :, None, :2] - inputs["regions"][:, None, :, :2]).norm(dim=-1)
        apart = apart.masked_fill(radius[..., None] == 0, torch.inf)
        nearest = (apart == apart.amin(1, keepdim=True)) & (apart < 1.5 * radius[..., None])
        return nearest & inputs["mask"][:, None]
    if inputs["features"].ndim != 4:
        raise NeurosymError('step supervision needs an encoder that gives a grid, or "regions"')
    _, rows, columns, _ = inputs["features"].shape
    row, column = (y * rows).long().clamp(0, rows - 1), (x * columns).long().clamp(0, columns - 1)
    return (row * columns + column)[..., None] == torch.arange(rows * columns, device=x.device)
