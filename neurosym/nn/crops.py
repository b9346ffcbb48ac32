"""A close look at each object: its crop, and views of that which hide what should not matter.

A region is an object's x and y as fractions of the image, and its radius as one of the width.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from neurosym.nn.encoders import Encoder
from neurosym.support.bounds import require_positive, require_within

_COLOR_WIDTH = 32


class Views(NamedTuple):
    """``(object, width)`` features, for its shape, size and material, and for its colour."""

    form: Tensor
    color: Tensor


class ObjectViews(nn.Module):
    """Keeps an object's colour apart from its form, so that neither can be guessed from the other.

    Form is read from a grey crop. Colour is read from single pixels, each weighted by whether the
    form says that it is the object's. In training, grey is a random mix of the three channels.

    Args:
        crop: The crops' side, in pixels.
        channels: Sets the size of the convolutions.
        apart: If false, both views are the same features of the coloured crop.
    """

    def __init__(self, crop: int, channels: int, *, apart: bool) -> None:
        super().__init__()
        first, second, third = max(1, 3 * channels // 4), 3 * channels // 2, 2 * channels
        self.width, self._apart = 3 * channels, apart
        self.color_width = _COLOR_WIDTH if apart else self.width
        self.fine = nn.Sequential(
            block(1 if apart else 3, first, 2, size=4),
            block(first, second, 2),
            block(second, second),
        )
        self.coarse = nn.Sequential(
            block(second, third, 2), block(third, third), block(third, third, 2)
        )
        self.form = nn.Sequential(
            nn.Flatten(), nn.Linear(third * (crop // 16) ** 2, self.width), nn.LayerNorm(self.width)
        )
        if apart:
            steps = torch.linspace(-1, 1, crop // 4).square()
            self.nearness = nn.Parameter(-12 * (steps + steps[:, None]).flatten())
            self.belongs = nn.Conv2d(second, 1, 1)
            self.pixel = nn.Sequential(
                nn.Linear(3, _COLOR_WIDTH),
                nn.ReLU(),
                nn.Linear(_COLOR_WIDTH, _COLOR_WIDTH),
                nn.ReLU(),
            )
            self.color_norm = nn.LayerNorm(_COLOR_WIDTH)

    def forward(self, crops: Tensor) -> Views:
        seen = self._grey(crops) if self._apart else crops
        fine = self.fine(seen.contiguous(memory_format=torch.channels_last))
        form = self.form(self.coarse(fine))
        if not self._apart:
            return Views(form, form)
        weights = (self.belongs(fine).flatten(1) + self.nearness).softmax(1)
        pixels = F.avg_pool2d(crops, 4).flatten(2).mT
        pixels = 3 * pixels - 2 * pixels.mean(-1, keepdim=True)  # hue matters more than light
        return Views(form, self.color_norm((weights[..., None] * self.pixel(pixels)).sum(1)))

    def _grey(self, crops: Tensor) -> Tensor:
        if not self.training:
            return crops.mean(1, keepdim=True)
        mix = (1.5 * torch.randn_like(crops[:, :, :1, :1])).softmax(1)
        return (crops * mix).sum(1, keepdim=True)


class ObjectCrops(Encoder):
    """A token for each object, from a crop around its centre. It is told the centres, and no more.

    Beside the ``"features"``, it gives their parts: ``"form"``, ``"color"`` and ``"place"``.

    Args:
        views: With ``apart``, colour and form are read from different views of the crop.
        reach: From a crop's centre to its edge, as a fraction of the image's width.
        crop: Its side in pixels, once resampled. A multiple of 16.
        channels: Sets the size of the convolutions.
    """

    told_centres = True

    def __init__(
        self,
        *,
        views: Literal["apart", "shared"] = "apart",
        reach: float = 0.1,
        crop: int = 64,
        channels: int = 24,
        image_width: int = 480,
        image_height: int = 320,
    ) -> None:
        super().__init__()
        require_within("reach", reach, 0.001, 1)
        require_within("crop", crop, 16)
        require_positive(channels=channels)
        self.image_size = image_width, image_height
        self._reach, self._crop = reach, crop
        self.views = ObjectViews(crop, channels, apart=views == "apart")
        self.where = nn.Linear(2, self.views.width)

    def forward(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        centres, mask = inputs["centres"], inputs["mask"]
        regions = F.pad(centres, (0, 1), value=self._reach)
        shaken = _shaken(regions) if self.training else regions
        crops = square_crops(centred(inputs["image"]), shaken, self._crop).flatten(0, 1)
        crops = _exposed(crops) if self.training else crops
        place = 4 * (centres - 0.5)
        form, color = (each.unflatten(0, mask.shape) for each in self.views(crops))
        parts = {"form": form + self.where(place), "color": color, "place": place}
        discs = F.pad(centres, (0, 1), value=self._reach / 2)
        return {
            "features": torch.cat([*parts.values()], -1),
            "mask": mask,
            "regions": discs,
            **parts,
        }


def block(before: int, after: int, stride: int = 1, size: int = 3) -> nn.Module:
    convolve = nn.Conv2d(before, after, size, stride, padding=(size - stride + 1) // 2, bias=False)
    return nn.Sequential(convolve, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def centred(images: Tensor) -> Tensor:
    pixels = rearrange(images, "batch row column channel -> batch channel row column")
    return pixels.float().sub_(112).div_(48)


def square_crops(pixels: Tensor, regions: Tensor, side: int, radii: float = 1.0) -> Tensor:
    """``(batch, object, 3, row, column)``: each reaches so many radii from its region's centre."""
    x, y, radius = regions[..., None, None].unbind(2)
    reach = radius * torch.linspace(-radii, radii, side, device=pixels.device)
    aspect = pixels.shape[3] / pixels.shape[2]
    across = (x + reach).expand(-1, -1, side, -1)
    down = (y + aspect * reach.mT).expand_as(across)
    grid = torch.stack([across, down], -1)
    crops = F.grid_sample(pixels, 2 * grid.flatten(1, 2) - 1, "bilinear", "border", False)
    return rearrange(
        crops, "batch rgb (object row) column -> batch object rgb row column", row=side
    )


def _shaken(regions: Tensor) -> Tensor:
    return regions + 0.02 * regions[..., 2:] * torch.randn_like(regions)


def _exposed(crops: Tensor) -> Tensor:
    """Lighter or darker, with more or less contrast and noise. No hue changes."""
    contrast, light, noise = torch.rand(3, len(crops), 1, 1, 1, device=crops.device).unbind()
    return (
        crops * (0.8 + 0.4 * contrast)
        + 0.6 * (light - 0.5)
        + 0.05 * noise * torch.randn_like(crops)
    )
