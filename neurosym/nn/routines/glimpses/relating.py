"""``relate``: decide from how alike the stored shapes are and where they lie, not what they are."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.routines.glimpses.looking import ANGLES, RINGS, Glimpses
from neurosym.support.bounds import require_positive, require_within

_MIDDLE, _UNIT = 63.5, 32.0  # of the frame, in pixels
_TOLERANCE = 1.5  # lengths that differ by about so many pixels are equal
_FAR = 1e3
_LIKENESSES, _MEASURES = 9, 11


class Likeness(nn.Module):
    """For each pair of views: how alike they are as they lie, at the best turn, and mirrored."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.encode = nn.Conv1d(RINGS, channels, 5, padding=2, padding_mode="circular")
        self.thresholds = nn.Parameter(torch.tensor([1.5, 2.25, 3.0]).repeat(3, 1))

    def forward(self, views: Tensor) -> Tensor:
        both = torch.stack([views, views.flip(-1)], 1)
        codes = self.encode(both.flatten(0, 2)).unflatten(0, both.shape[:3]).float()
        codes = codes - codes.mean(-1, keepdim=True)
        codes = codes / (codes.square().sum((-2, -1), keepdim=True) + 1e-6).sqrt()
        spectra = torch.fft.rfft(codes)
        products = torch.einsum("bicf,bmjcf->bijmf", spectra[:, 0], spectra.conj())
        turned, mirrored = torch.fft.irfft(products, ANGLES).unbind(3)
        cosines = torch.stack([turned[..., 0], turned.amax(-1), mirrored.amax(-1)], -1)
        closeness = -torch.log(1.01 - cosines.clamp(max=1))  # spreads out those near 1
        return (3 * (closeness[..., None] - self.thresholds)).sigmoid().flatten(-2)


class RelateShapes(nn.Module):
    """A network over the pairs of shapes.

    A pair hears from those that share a shape with it, from those that are as long, and from all.

    Args:
        sparsity: The weight of a penalty on each feature and message in use. A rule needs few.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        pair_width: int = 32,
        rounds: int = 2,
        channels: int = 8,
        sparsity: float = 0.01,
    ) -> None:
        super().__init__()
        require_positive(pair_width=pair_width, rounds=rounds, channels=channels)
        require_within("sparsity", sparsity, 0)
        self._sparsity = sparsity
        self.likeness = Likeness(channels)
        self.embed = nn.Linear(_LIKENESSES + _MEASURES, pair_width)
        self.updates = nn.ModuleList(nn.Linear(5 * pair_width, pair_width) for _ in range(rounds))
        # It starts as a search for a pair that is alike, which is the simplest of the rules.
        with torch.no_grad():
            self.embed.weight[:, :_LIKENESSES].abs_()
            for weight in self.updates.parameters():
                weight.mul_(0.1)

    def forward(self, call: Call, memory: Tensor) -> Tensor:
        shapes = Glimpses.of(memory)
        both = shapes.present[:, :, None] * shapes.present[:, None]
        itself = torch.eye(both.shape[1], device=call.device)
        # A lone shape has only itself to be paired with.
        pairs = both * (1 - itself * (shapes.present.sum(1) > 1)[:, None, None])
        offsets = shapes.centres[:, :, None] - shapes.centres[:, None]
        distances = (offsets.square().sum(-1) + 1e-6).sqrt()
        as_long = _as_long(distances, pairs)
        features = [
            self.likeness(shapes.views),
            _layout(shapes, offsets, distances, pairs, as_long),
        ]
        mask = pairs[..., None]
        state = F.relu(self.embed(torch.cat(features, -1))) * mask
        for update in self.updates:
            peers = (as_long @ state.flatten(1, 2)).view_as(state)
            rows, columns = state.sum(2, keepdim=True) / 2, state.sum(1, keepdim=True) / 2
            heard = state, peers, rows, columns, state.amax((1, 2), keepdim=True)
            state = (
                state
                + F.relu(update(torch.cat([each.expand_as(state) for each in heard], -1))) * mask
            )
        if self.training and self._sparsity:
            messages = (
                each.view(len(each), 5, -1).norm(dim=(0, 2))
                for each in self.updates.parameters()
                if each.ndim == 2
            )
            uses = torch.cat([self.embed.weight.norm(dim=0), *messages])
            call.penalize(len(call) * self._sparsity * uses)
        return state.amax((1, 2))  # unlike a sum, it carries over to other numbers of shapes


def _as_long(distances: Tensor, pairs: Tensor) -> Tensor:
    """``(batch, pair, pair)``: 1 / 2 where another pair, in either order, has the same length."""
    lengths, count = distances.flatten(1), distances.shape[1]
    numbers = torch.arange(count * count, device=pairs.device).view(count, count)
    unordered = torch.minimum(numbers, numbers.T).flatten()
    gaps = (lengths[:, :, None] - lengths[:, None]) / _TOLERANCE
    equal = (-gaps.square().clamp(max=40) / 2).exp()
    return equal * pairs.flatten(1)[:, None] * (unordered[:, None] != unordered) / 2


def _layout(
    shapes: Glimpses, offsets: Tensor, distances: Tensor, pairs: Tensor, as_long: Tensor
) -> Tensor:
    """``(batch, shape, shape, feature)``: each pair's sizes and places."""
    radii, lengths = shapes.radii.log(), shapes.lengths.clamp(min=1).log()
    others = distances + _FAR * (1 - pairs)
    detours = (others[:, :, :, None] + others[:, None]).amin(2) - distances
    middles = (shapes.centres[:, :, None, 0] + shapes.centres[:, None, :, 0]) / 2
    features = [
        radii[:, :, None] - radii[:, None],
        radii[:, :, None] + radii[:, None] - 4.5,
        lengths[:, :, None] - lengths[:, None],
        distances / _UNIT - 1.5,
        (distances / (shapes.radii[:, :, None] + shapes.radii[:, None])).clamp(0.2, 4).log(),
        as_long.sum(2).view_as(pairs),
        2 - _closeness(distances - others.amin((1, 2), keepdim=True)),
        _closeness(detours),
        *map(_closeness, (*offsets.unbind(-1), middles - _MIDDLE)),
    ]
    return torch.stack(features, -1)


def _closeness(gap: Tensor) -> Tensor:
    return 2 / (1 + gap.abs() / _TOLERANCE)
