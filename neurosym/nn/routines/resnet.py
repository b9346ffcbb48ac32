"""The CNN baselines, from timm and trained from scratch."""

import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.layers import EncoderLayer
from neurosym.nn.positions import grid_positions
from neurosym.nn.routines.encoding import as_tokens
from neurosym.support.bounds import require_positive
from neurosym.support.extras import import_extra


class ResNet50(nn.Module):
    """``encode[c]()``: the last feature map of a stimulus that is resized to a square."""

    def __init__(self, spec: ModuleSpec, *, image_size: int = 256) -> None:
        super().__init__()
        require_positive(image_size=image_size)
        self.image_size = image_size
        self.resnet = import_extra("timm", "vision").create_model(
            "resnet50", in_chans=1, num_classes=0, global_pool=""
        )

    def forward(self, call: Call) -> Tensor:
        images = call.input("stimuli", item=call.numbers[:, 0])[:, None]
        return as_tokens(self.resnet(F.interpolate(images, self.image_size, mode="bilinear")))


class AttentionResNet50(ResNet50):
    """The same, with a Transformer layer over the places of the second stage's feature map."""

    def __init__(self, spec: ModuleSpec, *, image_size: int = 256) -> None:
        super().__init__(spec, image_size=image_size)
        self.resnet.layer2.append(_MapAttention(512))


class _MapAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = EncoderLayer(width, heads=4, feed_forward=width, dropout=0.0, norm="pre")

    def forward(self, maps: Tensor) -> Tensor:
        _, width, rows, columns = maps.shape
        tokens = as_tokens(maps) + grid_positions(rows, columns, width, like=maps)
        attended: Tensor = self.layer(tokens, keep=rows * columns).tokens
        return attended.mT.reshape(maps.shape)
