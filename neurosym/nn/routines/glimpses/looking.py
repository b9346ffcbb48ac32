"""``attend`` and ``store``: pick a shape that has not been seen, and keep a view of it."""

import math
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.precision import full_precision
from neurosym.nn.routines.glimpses.ink import Ink
from neurosym.nn.routines.plumbing import Stateless, append

RINGS, ANGLES = 8, 32

_FEWEST_POINTS = 8  # less is a speck, and no shape
_RECENTRINGS = 2
_REACH, _BLUR, _CANVAS = 2.0, 0.11, 80  # the first two in radii


class Glimpses(NamedTuple):
    """What is stored of each shape. Once every shape has been seen, further glimpses are empty.

    Attributes:
        present: ``(batch, glimpse)``: 0 for an empty one, and else 1.
        centres: ``(batch, glimpse, 2)``.
        radii: ``(batch, glimpse)``: the root of its points' mean squared distance from the centre.
        lengths: ``(batch, glimpse)``: how many points it has.
        views: ``(batch, glimpse, ring, angle)``: its outline, whatever its place and size.
    """

    present: Tensor
    centres: Tensor
    radii: Tensor
    lengths: Tensor
    views: Tensor

    @classmethod
    def of(cls, memory: Tensor) -> "Glimpses":
        present, x, y, radii, lengths = memory[..., :5].unbind(-1)
        views = torch.unflatten(memory[..., 5:], -1, (RINGS, ANGLES))
        return cls(present, torch.stack([x, y], -1), radii, lengths, views)


class NextShape(Stateless):
    """``attend(ink, seen)``: a weight for each point of the most salient shape that is unseen."""

    def forward(self, call: Call, tokens: Tensor, seen: Tensor) -> Tensor:
        ink = Ink.of(tokens)
        unseen = ink.weights * (seen == 0)
        start = ((unseen > 0) * ink.salience).argmax(1)
        tag = ink.tags.take_along_dim(start[:, None, None], 1)
        for _ in range(_RECENTRINGS + 1):
            weights = unseen * ((ink.tags - tag).square().sum(-1) < 1)
            total = weights.sum(1)[:, None, None].clamp(min=1e-6)
            tag = (weights[..., None] * ink.tags).sum(1, keepdim=True) / total
        return weights


class StoreView(nn.Module):
    """``store(memory, ink, weights)``: adds the attended shape's place, size and blurred outline.

    To turn a shape is to shift its ``polar`` view. A ``square`` one has rows and columns.
    """

    grid: Tensor
    blur: Tensor

    def __init__(self, spec: ModuleSpec, *, view: Literal["polar", "square"] = "polar") -> None:
        super().__init__()
        across = (torch.arange(ANGLES) + 0.5) * 2 / ANGLES - 1
        if view == "polar":
            rings = torch.arange(1, RINGS + 1)[:, None] / RINGS
            x, y = rings * (math.pi * across).sin(), rings * (math.pi * across).cos()
        else:
            x, y = torch.meshgrid(across, torch.linspace(-0.8, 0.8, RINGS), indexing="xy")
        self.grid = nn.Buffer(torch.stack([x, y], -1), persistent=False)
        ticks = torch.linspace(-_REACH, _REACH, _CANVAS) / _BLUR
        apart = (ticks[:, None] - ticks).abs()
        self.blur = nn.Buffer((-apart.square() / 2).exp() * (apart < 5), persistent=False)

    def forward(self, call: Call, memory: Tensor, tokens: Tensor, weights: Tensor) -> Tensor:
        places, length = Ink.of(tokens).places, weights.sum(1, keepdim=True)
        shares = (weights / length.clamp(min=1e-6))[..., None]
        centre = (shares * places).sum(1)
        offsets = places - centre[:, None]
        radius = (shares * offsets.square()).sum((1, 2)).clamp(min=1).sqrt()[:, None]
        with full_precision(call.device):
            view = self._view(offsets / radius[..., None], shares)
        present = ((weights > 0).sum(1, keepdim=True) >= _FEWEST_POINTS).float()
        return append(memory, torch.cat([present, centre, radius, length, view.flatten(1)], 1))

    def _view(self, offsets: Tensor, shares: Tensor) -> Tensor:
        """The points are drawn on a square canvas, which is blurred and then sampled."""
        cells = ((offsets / _REACH + 1) * (_CANVAS - 1) / 2).round()
        inside = ((cells >= 0) & (cells < _CANVAS)).all(-1)
        x, y = cells.long().clamp(0, _CANVAS - 1).unbind(-1)
        canvas = shares.new_zeros(len(shares), _CANVAS**2)
        canvas = canvas.scatter_add(1, y * _CANVAS + x, shares[..., 0] * inside)
        blurred = self.blur @ canvas.view(-1, 1, _CANVAS, _CANVAS) @ self.blur / _BLUR
        grid = self.grid.expand(len(canvas), -1, -1, -1)
        return F.grid_sample(blurred, grid, align_corners=True)[:, 0]
