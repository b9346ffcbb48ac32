"""A small object detector, in two stages: find the objects' centres, then look closely at each.

A region is an object's x and y as fractions of the image, and its radius as one of the width.
"""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.nn.crops import ObjectViews, block, centred, square_crops
from neurosym.nn.encoders import Detector
from neurosym.nn.loss import LossOutput
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError

_CROP = 64
_CROP_RADII = 1.9  # a crop reaches this many radii from the centre, which takes in a cube
_USUAL_RADIUS = 0.05
_CLEAR_PEAK = 20.0  # from how far a score is from the threshold to a logit that it is decided right


class CentreDetector(Detector):
    """Gives each object a token: a probability for each class, and then its position.

    Args:
        classes: How many values each of an object's attributes has. The default is CLEVR's.
        coordinates: How many numbers follow them in a token.
        objects: The most objects to find.
        threshold: The score, from 0 to 1, at which a centre counts as an object.
        channels: Sets the size of both stages.
        color: Which of the ``classes`` is colour, from 0. If given, colour is read from single
            pixels and the rest from a grey crop, so that neither is guessed from the other.
    """

    def __init__(
        self,
        *,
        classes: tuple[int, ...] = (2, 8, 2, 3),
        coordinates: int = 2,
        objects: int = 10,
        threshold: float = 0.35,
        channels: int = 32,
        color: int | None = None,
        image_width: int = 480,
        image_height: int = 320,
    ) -> None:
        super().__init__()
        require_positive(classes=min(classes, default=0), coordinates=coordinates, objects=objects)
        require_positive(channels=channels)
        require_within("threshold", threshold, 0, 1)
        require_within("the image's shorter side", min(image_width, image_height), _CROP)
        self.image_size = image_width, image_height
        self._classes, self._coordinates = list(classes), coordinates
        self._objects, self._threshold = objects, threshold
        self.locate = _Locator(channels)
        self.classify: nn.Module = _Classifier(channels, sum(classes))
        if color is not None:
            require_within("color", color, 0, len(classes))
            self.classify = _ClassifierOfViews(channels, classes, color)
        self.place = nn.Sequential(
            nn.Linear(2 + sum(classes), 64),
            nn.SiLU(),
            nn.Linear(64, 64),
            nn.SiLU(),
            nn.Linear(64, coordinates),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def detect(self, images: Tensor) -> Mapping[str, Tensor]:
        pixels = centred(images)
        heat, cells = self.locate(pixels)
        peaks = heat.sigmoid() * (heat == F.max_pool2d(heat, 3, 1, 1))
        scores, best = peaks.flatten(1).topk(self._objects)
        regions = cells.flatten(1, 2).take_along_dim(best[..., None], 1)
        found = (scores > self._threshold) & ~_repeats(regions, images)
        order = found.byte().argsort(dim=1, descending=True, stable=True)
        regions, found = regions.take_along_dim(order[..., None], 1), found.take_along_dim(order, 1)

        logits = self.classify(
            square_crops(pixels, regions, _CROP, _CROP_RADII).flatten(0, 1), regions.flatten(0, 1)
        )
        groups = logits.unflatten(0, found.shape).split(self._classes, -1)
        chances = torch.cat([each.softmax(-1) for each in groups], -1)
        tokens = torch.cat([chances, self._position(regions, chances)], -1)
        named = torch.stack([each.softmax(-1).amax(-1) for each in groups]).prod(0)
        seen = (_CLEAR_PEAK * (scores - self._threshold).abs()).sigmoid()
        return {
            "features": tokens * found[..., None],
            "mask": found,
            "regions": regions,
            "certainty": (named.where(found, 1.0) * seen).prod(1),
        }

    def loss(self, images: Tensor, boxes: Tensor, tokens: Tensor) -> LossOutput:
        if tokens.shape[-1] != (size := sum(self._classes) + self._coordinates):
            cause = f"the detector's classes and coordinates make tokens of {size}"
            raise NeurosymError(f"{cause}, but the domain's have {tokens.shape[-1]} numbers")
        regions = _regions(boxes)
        pixels, present = centred(images), regions[..., 2] > 0
        truth, positions = tokens.split_with_sizes([sum(self._classes), self._coordinates], -1)
        heat, cells = self.locate(pixels)
        finding = _finding_loss(heat, cells, regions, present)
        naming, accuracy = self._naming_loss(pixels, regions, truth, present)

        # A camera's jitter moves all of an image's objects alike, so that part counts for little.
        misses = (self._position(regions, truth) - positions) * present[..., None]
        common = misses.sum(1, keepdim=True) / present.sum(1)[:, None, None]
        placing = ((misses - 0.8 * common).abs().sum(-1) * present).sum() / present.sum()
        return LossOutput(finding + naming + placing, accuracy)

    def _naming_loss(
        self, pixels: Tensor, regions: Tensor, truth: Tensor, present: Tensor
    ) -> LossOutput:
        # The regions are as far off as the first stage's may be.
        shift = torch.randn_like(regions) * torch.rand_like(regions[..., :1]) * 0.2
        radius = regions[..., 2:]
        regions = torch.cat(
            [regions[..., :2] + shift[..., :2] * radius, radius * shift[..., 2:].exp()], -1
        )
        count = int(0.65 * present.numel()) + 1  # about how many of the places hold an object
        chosen = _some(present.flatten(), count)
        crops = square_crops(pixels, regions, _CROP, _CROP_RADII).flatten(0, 1)[chosen]
        crops = crops + torch.randn_like(crops) * torch.rand_like(crops[:, :1, :1, :1]) * 0.05
        logits = self.classify(crops, regions.flatten(0, 1)[chosen]).split(self._classes, -1)
        wanted = [
            each.argmax(-1)
            for each in truth.flatten(0, 1)[chosen].split_with_sizes(self._classes, -1)
        ]
        pairs = list(zip(logits, wanted, strict=True))
        loss = torch.stack([F.cross_entropy(*pair) for pair in pairs]).sum()
        right = torch.stack([each.argmax(-1) == target for each, target in pairs]).all(0)
        return LossOutput(loss, right.float().mean())

    def _position(self, regions: Tensor, classes: Tensor) -> Tensor:
        """An object's size decides how high its centre is, and so where it stands."""
        position: Tensor = self.place(torch.cat([6 * (regions[..., :2] - 0.5), classes], -1))
        return position


class _Locator(nn.Module):
    """For each cell: a logit that a centre is near, and the region of the nearest object."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        fine, middle, coarse = channels, 2 * channels, 3 * channels
        self.fine = nn.Sequential(nn.AvgPool2d(2), block(3, fine, 4, size=6), block(fine, fine))
        self.middle = nn.Sequential(block(fine, middle, 2), block(middle, middle))
        self.coarse = nn.Sequential(
            block(middle, coarse, 2), block(coarse, coarse), block(coarse, middle)
        )
        self.middle_again = nn.Sequential(block(middle, middle), block(middle, fine))
        self.fine_again = block(fine, fine)
        self.heat = nn.Conv2d(fine, 1, 1)
        self.region = nn.Conv2d(fine, 3, 1)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(pixels)
        middle = self.middle(fine)
        middle = self.middle_again(middle + F.interpolate(self.coarse(middle), middle.shape[2:]))
        fine = self.fine_again(fine + F.interpolate(middle, fine.shape[2:]))
        right, down, scale = self.region(fine).float().unbind(1)
        row, column = _cell_centres(right)
        x, y = (column + right) / right.shape[2], (row + down) / right.shape[1]
        regions = torch.stack([x, y, _USUAL_RADIUS * scale.clamp(-3, 3).exp()], -1)
        return self.heat(fine)[:, 0].float() - 4, regions  # few cells hold a centre


class _Classifier(nn.Module):
    """A crop hides its object's size, so it is told the region too."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        first, second, third = max(1, 3 * channels // 4), 3 * channels // 2, 5 * channels // 2
        self.look = nn.Sequential(
            block(3, first, 2, size=4),
            block(first, second, 2),
            block(second, second),
            block(second, third, 2),
            block(third, third),
            block(third, third, 2),
            nn.Flatten(),
            nn.Linear(third * (_CROP // 16) ** 2, 3 * channels),
        )
        self.where = nn.Linear(3, 3 * channels)
        self.name = nn.Sequential(
            nn.LayerNorm(3 * channels), nn.ReLU(), nn.Linear(3 * channels, classes)
        )

    def forward(self, crops: Tensor, regions: Tensor) -> Tensor:
        seen = self.look(crops.contiguous(memory_format=torch.channels_last))
        logits: Tensor = self.name(seen + self.where(_whereabouts(regions)))
        return logits


class _ClassifierOfViews(nn.Module):
    def __init__(self, channels: int, classes: tuple[int, ...], color: int) -> None:
        super().__init__()
        self.views, self._color = ObjectViews(_CROP, channels, apart=True), color
        self.where = nn.Linear(3, self.views.width)
        self.names = nn.ModuleList(
            nn.Linear(self.views.color_width if index == color else self.views.width, count)
            for index, count in enumerate(classes)
        )

    def forward(self, crops: Tensor, regions: Tensor) -> Tensor:
        form, color = self.views(crops)
        form = (form + self.where(_whereabouts(regions))).relu()
        return torch.cat(
            [name(color if i == self._color else form) for i, name in enumerate(self.names)], -1
        )


def _whereabouts(regions: Tensor) -> Tensor:
    return 8 * torch.cat([regions[:, :2] - 0.5, (regions[:, 2:] / _USUAL_RADIUS).log()], -1)


def _regions(boxes: Tensor) -> Tensor:
    left, top, right, bottom = boxes.unbind(-1)
    return torch.stack([left + right, top + bottom, right - left], -1) / 2


def _cell_centres(maps: Tensor) -> tuple[Tensor, Tensor]:
    rows, columns = (torch.arange(size, device=maps.device) + 0.5 for size in maps.shape[1:3])
    return rows[:, None], columns


def _repeats(regions: Tensor, images: Tensor) -> Tensor:
    """Which regions, best first, have a better one's centre well within them."""
    centres = torch.stack(
        [regions[..., 0], regions[..., 1] * images.shape[1] / images.shape[2]], -1
    )
    radii = torch.minimum(regions[:, :, None, 2], regions[:, None, :, 2])
    apart: Tensor = (centres[:, :, None] - centres[:, None]).norm(dim=-1)
    return (apart < 0.8 * radii).tril(-1).any(-1)


def _some(present: Tensor, count: int) -> Tensor:
    """``count`` indices of true entries, each once before any comes twice."""
    order = (torch.rand_like(present, dtype=torch.float) + present).argsort(descending=True)
    return order[torch.arange(count, device=present.device) % present.sum()]


def _finding_loss(heat: Tensor, cells: Tensor, regions: Tensor, present: Tensor) -> Tensor:
    """The heat should be a bell around each centre, and cells near one should give its region."""
    _, rows, columns = heat.shape
    row, column = _cell_centres(heat)
    x, y, _ = regions[..., None, None].unbind(2)
    squared = (column - x * columns) ** 2 + (row - y * rows) ** 2
    squared, nearest = squared.masked_fill(~present[..., None, None], 1e4).min(1)
    bell = (-squared / 2).exp()
    surprise = F.binary_cross_entropy_with_logits(heat, bell, reduction="none")
    heat_loss = (surprise * (heat.sigmoid() - bell) ** 2).sum()

    wanted = regions.take_along_dim(nearest.flatten(1)[..., None], 1).view_as(cells)
    across, down, _ = (cells - wanted).abs().unbind(-1)
    misses = across * columns + down * rows + 2 * (cells[..., 2] / wanted[..., 2]).log().abs()
    return (2 * heat_loss + (misses * bell**2).sum() / 4) / present.sum()
