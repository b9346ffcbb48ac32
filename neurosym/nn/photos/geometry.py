"""Where boxes are, alone and in pairs, and the English words for that."""

from collections.abc import Sequence

import torch
from torch import Tensor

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
    "in line": "above over on atop top below under underneath beneath",
    "level": "",
    "close": "",
    "stands in": "",
    "stands round": "",
}
"""The same for `relation_cues`."""

_LEAST_SIDE = 0.005
_EXTENTS = (
    (
        "large huge giant heavy long tall wide thick fat deep",
        "small tiny little light short narrow thin skinny shallow",
    ),
    ("tall long standing", "short sitting"),
)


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
    off_centre = (centres - 0.5).norm(dim=-1, keepdim=True) * 4 - 1
    return torch.cat([4 * centres - 2, sides.log() + 1.5, size, off_centre], -1)


def extent_cues(box_shapes: Tensor) -> Tensor:
    """``(..., 2)``: how large a box is, and how upright."""
    width, height, size = box_shapes[..., 2:5].unbind(-1)
    return torch.stack([size, height - width], -1)


def extent_signs(words: Sequence[str]) -> Tensor:
    """``(word, 2)``: 1 where a word suggests much of one of the `extent_cues`, and -1 little."""
    ends = [(much.split(), little.split()) for much, little in _EXTENTS]
    return torch.tensor(
        [[float(word in much) - (word in little) for much, little in ends] for word in words]
    )


def position_cues(boxes: Tensor) -> Tensor:
    """``(..., cue)``, from -1 to 1."""
    x, y = (10 * (_centres(boxes) - 0.5)).tanh().unbind(-1)
    return torch.stack([-x, x, -y, y, 1 - x.abs() - y.abs()], -1)


def relation_cues(subjects: Tensor, targets: Tensor) -> Tensor:
    """``(..., cue)``, from -1 to 1, for boxes of one shape."""
    # The axes are the subject and the target, then x and y, and then the pairs, which are many.
    boxes = torch.stack([subjects.movedim(-1, 0)[:4], targets.movedim(-1, 0)[:4]]).contiguous()
    starts, ends = boxes.chunk(2, 1)
    centres, sizes = (starts + ends) / 2, (ends - starts).clamp(min=_LEAST_SIDE).prod(1)
    offset, gap = centres[0] - centres[1], starts.amax(0) - ends.amin(0)
    shared, gap = (-gap).relu().prod(0), gap.relu()
    x, y = (15 * offset).tanh()
    nearer = (15 * (ends[0, 1] - ends[1, 1])).tanh()  # on a floor, lower is nearer
    touching = 2 * (-10 * torch.hypot(*gap)).exp() - 1
    larger = (sizes[0] / sizes[1]).log().tanh()
    within, around = 2 * shared / sizes - 1
    in_line, level = 2 * (-20 * gap).exp() - 1
    close = 1 - 4 * torch.hypot(*offset).clamp(max=0.5)
    # A box stands in another if the middle of its lower edge is in that.
    feet = torch.stack([centres[:, 0], ends[:, 1]], 1)
    margins = (feet - starts.flip(0)).minimum(ends.flip(0) - feet).amin(1)
    stands = (30 * (margins + 0.02)).tanh()
    sides = -x, x, -y, y, nearer, -nearer
    cues = *sides, within, around, touching, larger, -larger, in_line, level, close, *stands
    return torch.stack(cues).movedim(0, -1)


def _centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2


def _sides(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:4] - boxes[..., :2]).clamp(min=_LEAST_SIDE)
