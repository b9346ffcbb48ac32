"""From pixels to tokens, by convolutions that a library lists stage by stage."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.positions import grid_positions
from neurosym.support.errors import NeurosymError


class Convolutions(nn.Module):
    """``encode[c]()``: candidate ``c`` of the ``(batch, candidate, row, column)`` ``"stimuli"``."""

    def __init__(self, spec: ModuleSpec, *, width: int, stages: tuple[str, ...]) -> None:
        super().__init__()
        self.stages, channels = build_stages(stages)
        if channels != width:
            raise NeurosymError(f"the stages end with {channels} channels, but width is {width}")

    def forward(self, call: Call) -> Tensor:
        return as_tokens(self._maps(call))

    def _maps(self, call: Call) -> Tensor:
        maps: Tensor = self.stages(call.input("stimuli", item=call.numbers[:, 0])[:, None])
        return maps


class PlacedConvolutions(Convolutions):
    """The same, with 2-D sine positions added."""

    def forward(self, call: Call) -> Tensor:
        maps = self._maps(call)
        _, width, rows, columns = maps.shape
        return as_tokens(maps) + grid_positions(rows, columns, width, like=maps)


class ObjectConvolutions(nn.Module):
    """A token for each of the ``(batch, object, row, column)`` ``"objects"``, encoded alone."""

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        width: int,
        object_stages: tuple[str, ...] = ("block 32 4 2", "block 32 4 2", "block 32 4 2"),
    ) -> None:
        super().__init__()
        self.stages, _ = build_stages(object_stages)
        self.embed = nn.LazyLinear(width)

    def forward(self, call: Call) -> Tensor:
        objects = rearrange(
            call.input("objects"), "batch object row column -> (batch object) 1 row column"
        )
        tokens = F.relu(self.embed(self.stages(objects).flatten(1)))
        return rearrange(tokens, "(batch object) width -> batch object width", batch=len(call))


class Smooth(nn.Module):
    """A fixed Gaussian blur and subsampling, as one matrix product on each side."""

    _SPREAD = 0.75  # the blur's standard deviation, in output pixels

    def __init__(self, stride: int) -> None:
        super().__init__()
        self.stride = stride

    def forward(self, images: Tensor) -> Tensor:
        rows, columns = (self._weights(size, images) for size in images.shape[-2:])
        return rows @ (images @ columns.T)

    def _weights(self, size: int, like: Tensor) -> Tensor:
        pixels = torch.arange(size, device=like.device, dtype=like.dtype)
        centres = pixels[: size // self.stride] * self.stride + (self.stride - 1) / 2
        distances = (centres[:, None] - pixels).abs() / (self._SPREAD * self.stride)
        # The far tails are cut, as they would be denormal numbers, which are slow.
        return torch.exp(-distances.clamp(max=5).square() / 2).where(distances < 4, 0.0)


def as_tokens(maps: Tensor) -> Tensor:
    return rearrange(maps, "batch width row column -> batch (row column) width")


def build_stages(stages: Sequence[str]) -> tuple[nn.Module, int]:
    """The layers for one-channel images, and the number of channels that they end with."""
    layers: list[nn.Module] = []
    channels = 1
    for stage in stages:
        name, *words = stage.casefold().split() or [""]
        numbers = [int(word) for word in words if word.isdecimal() and int(word)]
        match name if len(numbers) == len(words) else "", numbers:
            case "conv" | "block", [after, *shape] if len(shape) <= 2:
                kernel, stride = [*shape, *(3, 1)[len(shape) :]]
                padding = max(0, (kernel - stride + 1) // 2)
                layers.append(nn.Conv2d(channels, after, kernel, stride, padding, bias=False))
                channels = after
            case "max", [size]:
                layers.append(nn.MaxPool2d(size))
            case "average", [size]:
                layers.append(nn.AvgPool2d(size))
            case "smooth", [stride]:
                layers.append(Smooth(stride))
            case "norm", []:
                pass
            case _:
                raise NeurosymError(
                    f"{stage!r} is not a stage; expected 'conv CHANNELS [KERNEL [STRIDE]]', "
                    "'block' with the same, 'norm', 'max SIZE', 'average SIZE' or 'smooth STRIDE'"
                )
        if name in ("block", "norm"):
            layers += [nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
    for layer in layers:
        if isinstance(layer, nn.Conv2d):  # much the faster layout on a CPU
            layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
    return nn.Sequential(*layers), channels
