"""Where boxes are, alone and in pairs, and the English words for that."""

from collections.abc import Sequence

import torch
from torch import Tensor

from neurosym.nn.boxes import intersections

POSITIONS = {
    "left": "left",
    "right": "right",
    "top": "top",
    "bottom": "bottom",
    "middle": "middle center centre",
}
"""The words that suggest each of `position_cues`, in order. Training can overrule them."""

RELATIONS = {
    "left": "left",
    "right": "right",
    "above": "above over on atop top higher",
    "below": "below under underneath beneath lower",
    "nearer": "front",
    "farther": "behind",
    "within": "in inside within worn of",
    "around": "wearing has have with containing contain full filled covered covering surrounding",
    "touching": "on atop top in holding carrying using riding eating wearing worn against near "
    "next beside by at",
    "larger": "larger bigger taller longer",
    "smaller": "smaller shorter",
}
"""The same for `relation_cues`."""


def suggested(cues: dict[str, str], phrases: Sequence[str]) -> Tensor:
    """``(phrase, cue)``: 1 where a phrase has one of the cue's words."""
    words = [set(each.split()) for each in cues.values()]
    return torch.tensor(
        [[float(not each.isdisjoint(phrase.split())) for each in words] for phrase in phrases]
    )


def shapes(boxes: Tensor) -> Tensor:
    """``(..., 6)``: a box's centre, its sides and its size, each scaled to about 1."""
    centres, sides = _centres(boxes), _sides(boxes)
    size = sides.prod(-1, keepdim=True).log() / 2 + 1.5
    return torch.cat(
        [
            4 * centres - 2,
            sides.log() + 1.5,
            size,
            (centres - 0.5).norm(dim=-1, keepdim=True) * 4 - 1,
        ],
        -1,
    )


def position_cues(boxes: Tensor) -> Tensor:
    """``(..., cue)``, from -1 to 1."""
    x, y = (10 * (_centres(boxes) - 0.5)).tanh().unbind(-1)
    return torch.stack([-x, x, -y, y, 1 - x.abs() - y.abs()], -1)


def relation_cues(subjects: Tensor, targets: Tensor) -> Tensor:
    """``(..., cue)``, from -1 to 1, for boxes that broadcast."""
    x, y = (15 * (_centres(subjects) - _centres(targets))).tanh().unbind(-1)
    nearer = (15 * (subjects[..., 3] - targets[..., 3])).tanh()  # on a floor, lower is nearer
    shared, sizes = (
        intersections(subjects, targets),
        [_sides(each).prod(-1) for each in (subjects, targets)],
    )
    gap = (
        subjects[..., :2].maximum(targets[..., :2]) - subjects[..., 2:4].minimum(targets[..., 2:4])
    ).clamp(min=0)
    touching, larger = 2 * (-10 * gap.norm(dim=-1)).exp() - 1, (sizes[0] / sizes[1]).log().tanh()
    within, around = (2 * shared / each - 1 for each in sizes)
    return torch.stack(
        [-x, x, -y, y, nearer, -nearer, within, around, touching, larger, -larger], -1
    )


def _centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2


def _sides(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:4] - boxes[..., :2]).clamp(min=0.005)
