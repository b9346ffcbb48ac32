"""What the modules are given of a photograph's regions, and how well words fit those."""

from typing import TYPE_CHECKING, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call
from neurosym.nn.photos import geometry
from neurosym.nn.photos.lexicon import MEANING, projected
from neurosym.nn.photos.tokens import COLOR_LEVELS, Token
from neurosym.nn.precision import full_precision
from neurosym.nn.probabilistic.concepts import Words

SHARPNESS = 50.0  # brings the embedder's cosines to the scale of logits
_USUAL_LOGIT = -4.0  # of the detector, for a thing that is there


class Regions(NamedTuple):
    """The stem's output: a `Token`'s fields, with the usual appearance taken away, and more."""

    detection: Tensor
    calibration: Tensor
    colors: Tensor
    appearance: Tensor
    corners: Tensor
    shapes: Tensor
    code: Tensor


class RunningMean(nn.Module):
    """Gives the mean of all the regions that it has been trained on."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean, self.batches = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.zeros(()))

    def forward(self, mask: Tensor, *parts: Tensor) -> Tensor:
        """The ``parts`` are ``(batch, region, ...)``, and side by side they have its width."""
        if self.training:
            with torch.no_grad(), full_precision(mask.device):
                shares = mask.flatten() / mask.sum()
                mean = torch.cat([shares @ each.flatten(0, 1).float() for each in parts])
            self.mean.lerp_(mean, 1 / self.batches.add_(1))
        return self.mean

    if TYPE_CHECKING:
        __call__ = forward


class RegionCoder(nn.Module):
    """Learns a short code of each region's look, colours and shape."""

    def __init__(self, widths: tuple[int, int], rank: int, dropout: float) -> None:
        super().__init__()
        self.widths, self.drop = widths, nn.Dropout(dropout)
        self.centred = RunningMean(sum(widths))
        self.look = nn.Linear(sum(widths), rank)
        self.color = nn.Sequential(nn.Linear(COLOR_LEVELS**3, 64), nn.GELU(), nn.Linear(64, rank))
        self.shape = nn.Sequential(nn.Linear(7, 32), nn.GELU(), nn.Linear(32, rank))

    def forward(self, features: Tensor, mask: Tensor) -> Regions:
        token = Token.unpacked(features, self.widths)
        usual = self.centred(mask, token.detection, token.appearance).split_with_sizes(self.widths)
        appearance = token.appearance - usual[1]
        # One dropout mask serves all of a photograph's regions, which is far quicker to draw.
        kept = self.drop(features.new_full((len(features), 1, sum(self.widths)), 4))
        # The two embeddings are never joined, since a copy takes half as long as the layer.
        gains, weights = (each.split(self.widths, -1) for each in (kept, self.look.weight))
        look = F.linear((token.detection - usual[0]).mul_(gains[0]), weights[0], self.look.bias)
        look = look + F.linear(appearance * gains[1], weights[1])
        shapes = geometry.shapes(token.boxes)
        shape = self.shape(torch.cat([shapes, token.calibration[..., 2:] + 3], -1))
        code = look + self.color(4 * token.colors - 0.3) + shape
        return Regions(
            detection=token.detection.contiguous(),
            calibration=token.calibration.contiguous(),
            colors=token.colors.contiguous(),
            appearance=appearance,
            corners=token.boxes.contiguous(),
            shapes=shapes,
            # Codes are soon learned by heart, and the pretrained scores must count without them.
            code=code * self.drop(torch.ones_like(code[:, :1, :1])),
        )


class Evidence(NamedTuple):
    """How well words fit regions, by each source. All broadcast to ``(batch, region, word)``.

    Attributes:
        detector: Its logit.
        best_thing: Its best logit for any common thing, against which the first is judged.
        region: The embedder's similarity with the region.
        photograph: The same with the whole photograph.
        learned: The product of the region's code and the word's.
    """

    detector: Tensor
    best_thing: Tensor
    region: Tensor
    photograph: Tensor
    learned: Tensor


class WordFit(nn.Module):
    """Gathers the `Evidence` for words in one role, such as names."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        self.code = silent_layer(MEANING, rank + 1)

    def forward(self, call: Call, words: Words, among: Tensor | None = None) -> Evidence:
        """``words`` are ``([batch,] word)``, and ``among`` picks regions."""
        detection, calibration, code = (
            call.input(name, among) for name in ("detection", "calibration", "code")
        )
        # The first region is the whole photograph.
        appearance = call.input("appearance", None if among is None else F.pad(among, (1, 0)))
        shift, scale, best = calibration[..., None].unbind(-2)
        widths = [detection.shape[-1], appearance.shape[-1], MEANING]
        for_detector, for_embedder, _ = words.embeddings.split_with_sizes(widths, -1)
        similarity = (appearance @ for_embedder.mT).mul_(SHARPNESS)
        code = F.pad(code / code.shape[-1] ** 0.5, (0, 1), value=1.0)
        return Evidence(
            detector=torch.addcmul(
                shift * scale - _USUAL_LOGIT, detection @ for_detector.mT, scale
            ),
            best_thing=best - _USUAL_LOGIT,
            region=similarity[:, -code.shape[1] :],
            photograph=similarity[:, :1],
            learned=code @ projected(self.code, words).mT,
        )

    if TYPE_CHECKING:
        __call__ = forward


def silent_layer(inputs: int, outputs: int) -> nn.Linear:
    """It starts at zero, so that an untrained model goes by the pretrained ones alone."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
