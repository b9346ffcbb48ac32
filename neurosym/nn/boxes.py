"""Boxes as left, top, right and bottom. Their shapes broadcast."""

import torch
from torch import Tensor


def areas(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:4] - boxes[..., :2]).clamp(min=0).prod(-1)


def intersections(one: Tensor, other: Tensor) -> Tensor:
    """The areas that boxes share."""
    corners = one[..., :2].maximum(other[..., :2]), one[..., 2:4].minimum(other[..., 2:4])
    return areas(torch.cat(corners, -1))


def overlaps(one: Tensor, other: Tensor) -> Tensor:
    """Intersection over union. It is 0 for padding."""
    shared = intersections(one, other)
    return shared / (areas(one) + areas(other) - shared).clamp(min=1e-9)
