"""An encoder that finds a photograph's regions, and embeds each so that any word can be scored."""

import functools
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor

from neurosym.nn.boxes import areas, intersections, overlaps
from neurosym.nn.encoders import Encoder
from neurosym.nn.hugging_face import load_model
from neurosym.nn.photos.tokens import Token, color_bins
from neurosym.nn.photos.words import DETECTOR, EMBEDDER, detector_text
from neurosym.nn.precision import full_precision
from neurosym.nn.pretrained import mark_pretrained
from neurosym.support.bounds import require_positive
from neurosym.support.reading import read_text
from neurosym.support.resources import data_folder

_CLIP_MEAN, _CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_SAME_BOX = 0.7  # the intersection over union from which a weaker box is dropped
_REPEAT_COST = 0.25  # of logit, for each better box of the same thing
_UNDETECTED = -8.0, 1.0, -4.0  # the whole photograph's calibration
_FLATTENING = 0.25  # of the embedder's attention, which favours patches that sum up the whole image
_COLOR_GRID = 96


class PhotoEncoder(Encoder):
    """OWL-ViT (Minderer et al. 2022) finds boxes, and SigLIP (Zhai et al. 2023) embeds them.

    Args:
        detector: An OWL-ViT model's name on the Hugging Face Hub, or its folder.
        embedder: The same for a SigLIP model.
        regions: How many boxes to keep, beside the whole photograph.
        embedder_size: The side in pixels at which the embedder sees the photograph.
    """

    frozen = True
    things: Tensor

    def __init__(
        self,
        *,
        detector: str = DETECTOR,
        embedder: str = EMBEDDER,
        regions: int = 48,
        embedder_size: int = 384,
    ) -> None:
        super().__init__()
        require_positive(regions=regions, embedder_size=embedder_size)
        self._text = detector_text(detector)
        self._regions, self._embedder_size = regions, embedder_size
        owl_vit = load_model("OwlViTForObjectDetection", detector)
        del owl_vit.owlvit.text_model
        models = owl_vit, load_model("SiglipVisionModel", embedder)
        with ThreadPoolExecutor() as pool:  # each digest takes seconds
            self.detector, self.embedder = pool.map(mark_pretrained, models, (detector, embedder))
        self.image_size = (owl_vit.config.vision_config.image_size,) * 2
        self.register_buffer("things", torch.zeros(len(_things()), owl_vit.config.projection_dim))

    def forward(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        """Each feature is a packed `Token`. Stored ones pass through, and only get their boxes."""
        if not self.things.any():  # a checkpoint brings them
            self.things.copy_(self._text.vocabulary(_things()))
        if "image" in inputs:
            features = torch.cat([self._perceive(each[None]).packed() for each in inputs["image"]])
            inputs = {"features": features, "mask": features[..., -1] > 0}
        return {**inputs, "boxes": inputs["features"][..., -5:-1]}

    def token_names(self, features: Tensor) -> Sequence[str]:
        nearest = (features[1:, : self.things.shape[1]] @ self.things.T).argmax(1)
        return ["the whole photograph", *(_things()[each] for each in nearest.tolist())]

    @torch.no_grad()
    def _perceive(self, image: Tensor) -> Token:
        self.eval()
        pixels, grid = _pixels(image), self.detector.image_embedder(clip_normalized(image))[0]
        small = F.interpolate(pixels, (self._embedder_size,) * 2, mode="area")
        patches = self.embedder(2 * small - 1, interpolate_pos_encoding=True).last_hidden_state
        with full_precision(image.device):  # bfloat16 would move a box by pixels
            return self._regions_of(pixels[0], grid.float(), patches[0].float())

    def _regions_of(self, pixels: Tensor, grid: Tensor, patches: Tensor) -> Token:
        detection, calibration, boxes = self._detections(grid)
        boxes = torch.cat([boxes.new_tensor([[0, 0, 1, 1]]), boxes])
        fields = Token(
            detection=F.pad(detection, (0, 0, 1, 0)),
            calibration=torch.cat([calibration.new_tensor([_UNDETECTED]), calibration]),
            colors=_colors(pixels, boxes),
            appearance=self._appearance(patches, boxes),
            boxes=torch.cat([boxes, areas(boxes)[:, None]], -1),
        )
        missing = 1 + self._regions - len(boxes)
        return Token(*(F.pad(each, (0, 0, 0, missing))[None] for each in fields))

    def _detections(self, grid: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The boxes that look most like any common thing, though not too many of the same one."""
        cells, head = grid.flatten(1, 2), self.detector.class_head
        centres, sides = self.detector.box_predictor(cells, grid)[0].chunk(2, -1)
        boxes = torch.cat([centres - sides / 2, centres + sides / 2], -1).clamp(0, 1)
        embeddings = F.normalize(head.dense0(cells[0]))
        shift, scale = head.logit_shift(cells[0]), F.elu(head.logit_scale(cells[0])) + 1
        best, thing = ((embeddings @ self.things.T + shift) * scale).max(-1)

        duplicates = overlaps(boxes[:, None], boxes) > _SAME_BOX
        merit, kept = best.masked_fill(areas(boxes) == 0, -torch.inf), list[int]()
        while len(kept) < self._regions and merit.max() > -torch.inf:
            kept.append(index := int(merit.argmax()))
            merit = merit - _REPEAT_COST * (thing == thing[index])
            merit = merit.masked_fill(duplicates[index], -torch.inf)
        return embeddings[kept], torch.cat([shift, scale, best[:, None]], -1)[kept], boxes[kept]

    def _appearance(self, patches: Tensor, boxes: Tensor) -> Tensor:
        """The embedder's own attention pooling, held to the patches of each box."""
        head, side = self.embedder.head, round(len(patches) ** 0.5)
        inside = intersections(boxes[:, None], _cells(side, boxes)) * len(patches)
        bias = (inside + 1e-12).log() - 1.5 * _off_centre(boxes, side).clamp(max=3)
        probes = head.probe[0].expand(len(boxes), -1)
        pooled = head.attention(probes, _FLATTENING * patches, patches, attn_mask=bias)[0]
        return F.normalize(pooled + head.mlp(head.layernorm(pooled)))


def clip_normalized(images: Tensor) -> Tensor:
    pixels = _pixels(images)
    mean, std = (pixels.new_tensor(each)[:, None, None] for each in (_CLIP_MEAN, _CLIP_STD))
    return (pixels - mean) / std


def _pixels(images: Tensor) -> Tensor:
    return rearrange(images, "batch row column channel -> batch channel row column") / 255


def _colors(pixels: Tensor, boxes: Tensor) -> Tensor:
    bins = color_bins(F.adaptive_avg_pool2d(pixels, _COLOR_GRID).flatten(1).T)
    return ((-2.5 * _off_centre(boxes, _COLOR_GRID)).softmax(-1) @ bins).sqrt()


def _off_centre(boxes: Tensor, side: int) -> Tensor:
    """``(box, cell)`` squared distances, which are 1 at an edge. Corners are often background."""
    cells = _cells(side, boxes)
    offsets = (cells[:, :2] + cells[:, 2:]) - (boxes[:, None, :2] + boxes[:, None, 2:])
    sides = (boxes[:, None, 2:] - boxes[:, None, :2]).clamp(min=1 / side)
    return (offsets / sides).square().sum(-1)


def _cells(side: int, like: Tensor) -> Tensor:
    """The boxes of a square grid, in reading order."""
    starts = torch.arange(side, device=like.device) / side
    corners = torch.cartesian_prod(starts, starts).flip(-1)
    return torch.cat([corners, corners + 1 / side], -1)


@functools.cache
def _things() -> list[str]:
    lines = read_text(data_folder("programs") / "photos" / "things.txt").splitlines()
    return " ".join(line for line in lines if not line.startswith("#")).split(", ")
