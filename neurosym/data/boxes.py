"""Where objects are, and which of an encoder's tokens shows which.

A box is left, top, right and bottom, as fractions of the image. Padding is all zeros.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from neurosym.data.domain import ObjectBoxes, SceneObjects
from neurosym.nn.boxes import overlaps
from neurosym.support.errors import NeurosymError

_REACH = 1.5  # how far a token's centre may be from its object's, in half sides
_OVERLAPS = 0.25, 0.5  # the least intersection over union for an object's best region, and others


def scene_boxes(domain: SceneObjects, scene: object, aspect: float) -> Tensor:
    """``(object, 4)``. ``aspect`` is the image's width over its height."""
    if isinstance(domain, ObjectBoxes):
        return torch.from_numpy(domain.object_boxes(scene))
    return _around(torch.from_numpy(domain.object_regions(scene)), aspect)


def token_boxes(inputs: Mapping[str, Tensor], aspect: float = 1.0) -> Tensor | None:
    """``(batch, token, 4)``, if the encoder gave ``"boxes"``, or discs as ``"regions"``."""
    if "boxes" in inputs or "regions" not in inputs:
        return inputs.get("boxes")
    return _around(inputs["regions"], aspect)


def showing_tokens(boxes: Tensor, inputs: Mapping[str, Tensor]) -> Tensor:
    """``(batch, object, token)``, true where the token shows the object in one of the ``boxes``.

    On a grid, which covers the image or its ``"window"``, that is the cell nearest to the object's
    centre. A region shows each object that it mostly overlaps, or overlaps best. A disc shows the
    nearest object, unless its centre is outside that.
    """
    centres, half_sides = _centres(boxes), (boxes[..., 2:] - boxes[..., :2]) / 2
    present = inputs["mask"][:, None].bool() if "mask" in inputs else True
    if "boxes" in inputs:
        overlap = overlaps(boxes[:, :, None], inputs["boxes"][:, None]) * present
        return overlap >= overlap.amax(2, keepdim=True).clamp(*_OVERLAPS)
    if "regions" in inputs:
        offsets = centres[:, :, None] - inputs["regions"][:, None, :, :2]
        apart: Tensor = offsets.norm(dim=-1).masked_fill(half_sides[..., :1] == 0, torch.inf)
        within: Tensor = (offsets / half_sides[:, :, None]).norm(dim=-1) < _REACH
        return (apart == apart.amin(1, keepdim=True)) & within & present
    if inputs["features"].ndim != 4:
        raise NeurosymError('objects in images need an encoder that gives a grid, or "boxes"')
    _, rows, columns, _ = inputs["features"].shape
    if "window" in inputs:
        corner, opposite = inputs["window"][:, None].chunk(2, dim=-1)
        centres = (centres - corner) / (opposite - corner)
    x, y = centres.unbind(-1)
    row, column = (y * rows).long().clamp(0, rows - 1), (x * columns).long().clamp(0, columns - 1)
    return (row * columns + column)[..., None] == torch.arange(rows * columns, device=x.device)


def _centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def _around(discs: Tensor, aspect: float) -> Tensor:
    x, y, radius = discs.unbind(-1)
    return torch.stack([x - radius, y - radius * aspect, x + radius, y + radius * aspect], -1)
