"""What the modules are given of a photograph's regions, and how well words fit those."""

from typing import TYPE_CHECKING, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call
from neurosym.nn.photos import geometry
from neurosym.nn.photos.lexicon import MEANING, meaning
from neurosym.nn.photos.tokens import COLOR_LEVELS, Token
from neurosym.nn.probabilistic.concepts import Words

SHARPNESS = 50.0  # brings the embedder's cosines to the scale of logits
_USUAL_LOGIT = -4.0  # of the detector, for a thing that is there


class Regions(NamedTuple):
    """The stem's output: a `Token`'s fields, with the usual appearance taken away, and a code."""

    detection: Tensor
    calibration: Tensor
    colors: Tensor
    appearance: Tensor
    corners: Tensor
    code: Tensor


class RunningMean(nn.Module):
    """Takes away the mean of all the regions that it has been trained on."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean, self.batches = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.zeros(()))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        if self.training:
            mean = (values * mask[..., None]).sum((0, 1)) / mask.sum()
            self.mean.lerp_(mean.detach(), 1 / self.batches.add_(1))
        return values - self.mean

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
        both = self.centred(torch.cat([token.detection, token.appearance], -1), mask)
        # One dropout mask serves all of a photograph's regions, which is far quicker to draw.
        look = self.look(both * self.drop(torch.full_like(both[:, :1], 4)))
        shapes = torch.cat([geometry.shapes(token.boxes), token.calibration[..., 2:] + 3], -1)
        code = look + self.color(4 * token.colors - 0.3) + self.shape(shapes)
        return Regions(
            detection=token.detection.contiguous(),
            calibration=token.calibration,
            colors=token.colors,
            appearance=both[..., self.widths[0] :].contiguous(),
            corners=token.boxes,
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

    def forward(
        self,
        call: Call,
        words: Words,
        among: Tensor | None = None,
        rows: list[int] | slice = slice(None),
    ) -> Evidence:
        """``words`` are ``([batch,] word)``. ``among`` picks regions, and ``rows`` the batch."""
        detection, calibration, appearance, code = (
            call.input(name, among)[rows]
            for name in ("detection", "calibration", "appearance", "code")
        )
        whole = call.input("appearance", torch.zeros_like(call.examples)[:, None])[rows]
        shift, scale, best = calibration[..., None].unbind(-2)
        widths = [detection.shape[-1], appearance.shape[-1], MEANING]
        for_detector, for_embedder, _ = words.embeddings.split_with_sizes(widths, -1)
        return Evidence(
            detector=torch.addcmul(
                shift * scale - _USUAL_LOGIT, detection @ for_detector.mT, scale
            ),
            best_thing=best - _USUAL_LOGIT,
            region=SHARPNESS * (appearance @ for_embedder.mT),
            photograph=SHARPNESS * (whole @ for_embedder.mT),
            learned=F.pad(code / code.shape[-1] ** 0.5, (0, 1), value=1.0)
            @ self.code(meaning(words)).mT,
        )

    if TYPE_CHECKING:
        __call__ = forward


def silent_layer(inputs: int, outputs: int) -> nn.Linear:
    """It starts at zero, so that an untrained model goes by the pretrained ones alone."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
