"""An ``encode`` that learns which pixels are lines, which belong together, and where to look."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.crops import block
from neurosym.nn.loss import LossOutput
from neurosym.nn.routines.glimpses.ink import Ink, strongest
from neurosym.support.bounds import require_positive

_PATCH = 7
_VOTE = 8.0  # pixels between two centres that make their tags differ by 1
_SIZE_WEIGHT, _FREE_TAGS = 2.0, 3
_MOST_SHAPES, _STARTS = 16, 48


class LearnedInk(nn.Module):
    """Each point votes for its shape's centre and size, and that vote is its tag.

    It knows nothing of connectedness, so a gap in a line or a touch between two need not matter.
    The supervision ``outlines`` trains it.
    """

    def __init__(self, spec: ModuleSpec, *, points: int = 640, finder_width: int = 32) -> None:
        super().__init__()
        require_positive(points=points, finder_width=finder_width)
        self._points, width = points, finder_width
        self.lines = nn.Sequential(nn.Conv2d(1, 8, 5, padding=2), nn.ReLU(), nn.Conv2d(8, 1, 1))
        self.fine = nn.Sequential(block(1, width, 4, size=8), block(width, width))
        self.middle = nn.Sequential(
            block(width, 3 * width // 2, 2, size=4), block(3 * width // 2, width)
        )
        self.coarse = nn.Sequential(
            block(width, 2 * width, 2, size=4), block(2 * width, 2 * width), block(2 * width, width)
        )
        self.middle_again, self.fine_again = block(width, width), block(width, width)
        self.head = nn.Sequential(
            nn.Linear(width + _PATCH**2 + 2, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, 4 + _FREE_TAGS),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, call: Call) -> Tensor:
        return self._ink(self._line_logits(call.input("stimuli", item=call.numbers[:, 0]))).tokens()

    def loss(self, images: Tensor, shapes: Tensor) -> LossOutput:
        """``shapes`` numbers each pixel's from 1. The accuracy is a glimpse's overlap."""
        logits = self._line_logits(images)
        finding = 20 * F.binary_cross_entropy_with_logits(logits, (shapes > 0).float())
        ink = self._ink(logits.detach())
        numbers = _at(shapes[:, None], ink.places)[..., 0].long()
        real = (numbers > 0).float()
        misses = (ink.tags[..., :3] - _true_votes(numbers, ink.places)).abs().sum(-1)
        voting = (misses * real).sum() / real.sum()

        starts = (real + torch.rand_like(real)).topk(min(_STARTS, real.shape[1])).indices
        apart = (
            (ink.tags.take_along_dim(starts[..., None], 1)[:, :, None] - ink.tags[:, None])
            .square()
            .sum(-1)
        )
        same = (numbers.take_along_dim(starts, 1)[..., None] == numbers[:, None]).float()
        together = 3 * (1 - (apart + 1e-6).sqrt())
        surprise = F.binary_cross_entropy_with_logits(together, same, reduction="none")
        grouping = 4 * (surprise.mean(1) * real).sum() / real.sum()

        taken, wanted = (apart < 1) * real[:, None], same * real[:, None]
        overlap = (taken * wanted).sum(-1) / torch.maximum(taken, wanted).sum(-1).clamp(min=1)
        looking = F.mse_loss(ink.salience.take_along_dim(starts, 1), overlap)
        return LossOutput(finding + voting + grouping + looking, overlap.mean())

    def _line_logits(self, images: Tensor) -> Tensor:
        logits: Tensor = 8 * (self.lines(images[:, None])[:, 0].float() + images - 0.6)
        return logits

    def _ink(self, logits: Tensor) -> Ink:
        lines = logits.sigmoid()[:, None]
        fine = self.fine(lines)
        middle = self.middle(fine)
        middle = self.middle_again(middle + F.interpolate(self.coarse(middle), middle.shape[2:]))
        fine = self.fine_again(fine + F.interpolate(middle, fine.shape[2:]))

        _, places = strongest(logits, self._points)
        size = places.new_tensor(logits.shape[:0:-1])
        context = F.grid_sample(
            fine.float(), (2 * (places + 0.5) / size - 1)[:, None], align_corners=False
        )
        steps = torch.arange(_PATCH, device=places.device)
        around = places[:, :, None] + torch.cartesian_prod(steps, steps)
        patches = _at(F.pad(lines, [_PATCH // 2] * 4), around.flatten(1, 2)).view_as(around[..., 0])
        seen = self.head(
            torch.cat([context[:, :, 0].mT, patches, places % 4 / 2 - 0.75], -1)
        ).float()
        tags = torch.cat([places / _VOTE + seen[..., 1:3], seen[..., 3:]], -1)
        chances = _at(lines, places)[..., 0]
        return Ink(chances * (chances > 0.5), seen[..., 0].sigmoid(), places, tags)


def _at(maps: Tensor, places: Tensor) -> Tensor:
    """``(batch, point, channel)``, from ``(batch, channel, row, column)``."""
    x, y = places.long().unbind(-1)
    return maps.flatten(2).take_along_dim((y * maps.shape[3] + x)[:, None], 2).mT


def _true_votes(numbers: Tensor, places: Tensor) -> Tensor:
    members = (
        numbers[:, None] == torch.arange(_MOST_SHAPES, device=numbers.device)[:, None]
    ).float()
    shares = members / members.sum(2, keepdim=True).clamp(min=1)
    centres = members.mT @ (shares @ places)
    spreads = members.mT @ (shares @ (places - centres).square().sum(-1, keepdim=True))
    return torch.cat([centres / _VOTE, _SIZE_WEIGHT * (spreads.clamp(min=1).log() / 2 - 2)], -1)
