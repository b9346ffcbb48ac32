"""Visual encoders: from what an example shows to a network's named inputs."""

import abc
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

import torch
from einops import rearrange
from torch import Tensor, nn

from neurosym.nn.loss import LossOutput
from neurosym.nn.pretrained import mark_pretrained
from neurosym.support.bounds import require_positive
from neurosym.support.errors import NeurosymError
from neurosym.support.extras import import_extra


class Encoder(nn.Module):
    """Passes the domain's own inputs on as they are. Other encoders subclass it.

    Attributes:
        image_size: The (width, height) at which it wants each example's ``"image"``, as
            ``(batch, row, column, 3)`` bytes. With None, it gets what the domain makes of scenes.
        provenance: If it gets a feature store's features instead, how they must have been made.
        frozen: Set it on a class whose output follows from the image and its settings alone. That
            is then computed once for each image, and may come from a feature store. So `forward`
            must also take its own ``"features"`` and ``"mask"`` in place of an ``"image"``.
        told_centres: Set it to be told where the scene's objects are: their ``"centres"``, as x and
            y in fractions of the image, with a ``"mask"``. It then needs scenes as well as images.
    """

    image_size: tuple[int, int] | None = None
    provenance: str | None = None
    frozen: bool = False
    told_centres: bool = False

    def fetch_weights(self) -> None:
        """Load any pretrained weights: before training, and if a checkpoint only names them."""

    def forward(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        return inputs

    def token_names(self, features: Tensor) -> Sequence[str]:
        """What a report calls one image's tokens, if they are not the objects of a scene."""
        return ()

    if TYPE_CHECKING:

        def __call__(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]: ...


class StoredFeatures(Encoder):
    def __init__(self, *, provenance: str = "") -> None:
        super().__init__()
        self.provenance = provenance
        self._has_boxes = "boxes=relative:" in provenance

    def forward(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        """A store's region ends with its box and that one's area."""
        return {**inputs, "boxes": inputs["features"][..., -5:-1]} if self._has_boxes else inputs


class Detector(Encoder, abc.ABC):
    """An encoder that finds objects, and gives each the token that the domain would give it.

    Its output can therefore be read as a scene, and a scene's tokens pass through it unchanged.
    """

    def forward(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        return self.detect(inputs["image"]) if "image" in inputs else inputs

    @abc.abstractmethod
    def detect(self, images: Tensor) -> Mapping[str, Tensor]:
        """``"features"``, ``"mask"`` and ``"boxes"``, each ``(batch, object, ...)``.

        The objects that were found come first. A box is left, top, right and bottom, as fractions
        of the image. For round objects, ``"regions"`` as in `Domain.object_regions` will do.
        A ``(batch,)`` ``"certainty"`` that all of it is right goes into the answers' confidence.
        """

    def loss(self, images: Tensor, boxes: Tensor, tokens: Tensor) -> LossOutput:
        """How well it finds these true objects, which are padded with zeros. Optional."""
        raise NeurosymError(f"the detector {type(self).__name__} has no loss, so it cannot learn")


class SmallCNN(Encoder):
    """A trainable grid of features. Each entry of ``channels`` is a stage that halves the image."""

    def __init__(
        self,
        *,
        image_width: int = 144,
        image_height: int = 96,
        channels: tuple[int, ...] = (16, 32, 64, 64),
    ) -> None:
        super().__init__()
        require_positive(image_width=image_width, image_height=image_height)
        self.image_size = image_width, image_height
        require_positive(channels=min(channels, default=0))
        self.stages = nn.Sequential()
        for before, after in zip((3, *channels), channels, strict=False):
            convolve = nn.Conv2d(before, after, 3, stride=2, padding=1, bias=False)
            self.stages.append(nn.Sequential(convolve, nn.BatchNorm2d(after), nn.ReLU()))

    def forward(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        return {"features": _channels_last(self.stages(_unit_range(inputs["image"]) - 0.5))}


class FrozenBackbone(Encoder):
    """The last feature map of a timm model. The default gives 10 x 15 tokens of 2048."""

    mean: Tensor
    std: Tensor
    _stage = -1

    def __init__(
        self,
        *,
        backbone: str = "resnet101.tv_in1k",
        weights: Literal["pretrained", "random"] = "pretrained",
        image_width: int = 480,
        image_height: int = 320,
    ) -> None:
        super().__init__()
        require_positive(image_width=image_width, image_height=image_height)
        self.image_size = image_width, image_height
        self._name = backbone.removeprefix("timm/")
        self._pretrained = weights == "pretrained"
        self.backbone, statistics = _timm_model(self._name, self._stage, pretrained=False)
        for name in ("mean", "std"):
            self.register_buffer(name, torch.tensor(statistics[name])[:, None, None])

    def fetch_weights(self) -> None:
        if self._pretrained:
            backbone, _ = _timm_model(self._name, self._stage, pretrained=True)
            self.backbone = mark_pretrained(backbone, f"timm/{self._name}")

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        """In place of `fetch_weights`: take the state dict of the whole timm model."""
        self.backbone, _ = _timm_model(self._name, self._stage, pretrained=True, weights=weights)

    def forward(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        self.backbone.eval()  # its batch norms stay frozen too
        maps = self.backbone((_unit_range(inputs["image"]) - self.mean) / self.std)
        return {"features": _channels_last(maps[-1])}


class StoredGrid(FrozenBackbone):
    """A feature map of a timm model, which training computes once for each image.

    Args:
        stage: Which of its maps. In a ResNet, 4 is the last, and each earlier one is twice as fine.
        patch: So many cells by so many make one token, with their features side by side.
        window: The part of the image to look at: left, top, right and bottom, as fractions of it.
    """

    frozen = True

    def __init__(
        self,
        *,
        backbone: str = "resnet18.tv_in1k",
        weights: Literal["pretrained", "random"] = "pretrained",
        stage: int = 3,
        patch: int = 1,
        window: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0),
        image_width: int = 240,
        image_height: int = 160,
    ) -> None:
        require_positive(patch=patch)
        left, top, right, bottom = window
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise NeurosymError(f"window must be a box within 0 and 1, found {window}")
        self._stage, self._patch = stage, patch
        self._rows = slice(round(top * image_height), round(bottom * image_height))
        self._columns = slice(round(left * image_width), round(right * image_width))
        sizes = {"image_width": image_width, "image_height": image_height}
        super().__init__(backbone=backbone, weights=weights, **sizes)
        self.window = nn.Buffer(torch.tensor(window), persistent=False)

    def forward(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        grid = self._grid(inputs["image"]) if "image" in inputs else inputs["features"]
        return {"features": grid, "window": self.window.expand(len(grid), 4)}

    def _grid(self, images: Tensor) -> Tensor:
        cells = super().forward({"image": images[:, self._rows, self._columns]})["features"]
        (_, rows, columns, _), size = cells.shape, self._patch
        if rows % size or columns % size:
            raise NeurosymError(f"a map of {rows} x {columns} has no whole patches of {size}")
        pattern = "batch (row y) (column x) feature -> batch row column (y x feature)"
        return rearrange(cells, pattern, y=size, x=size)


def _timm_model(
    name: str, stage: int, *, pretrained: bool, weights: Mapping[str, Tensor] | None = None
) -> tuple[nn.Module, Mapping[str, object]]:
    timm = import_extra("timm", "vision")
    overlay = None if weights is None else {"state_dict": dict(weights)}
    try:
        if weights is not None:  # timm would leave a missing tensor random, and only log it
            needed = dict(timm.create_model(name, num_classes=0).named_parameters())
            if missing := needed.keys() - weights.keys():
                raise NeurosymError(f"these are not weights of {name}: they lack {min(missing)}")
        model = timm.create_model(
            name,
            pretrained,
            pretrained_cfg_overlay=overlay,
            features_only=True,
            out_indices=[stage],
        )
    except (RuntimeError, OSError, IndexError) as error:
        raise NeurosymError(f"timm cannot load the backbone {name!r}: {error}") from None
    return model.requires_grad_(False), model.pretrained_cfg


def _unit_range(images: Tensor) -> Tensor:
    return rearrange(images, "batch row column channel -> batch channel row column") / 255


def _channels_last(maps: Tensor) -> Tensor:
    return rearrange(maps, "batch feature row column -> batch row column feature")
