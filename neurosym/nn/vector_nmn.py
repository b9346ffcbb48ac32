"""The kinds of Vector-NMN (Bahdanau et al. 2020).

Every step reads the original features, and its value is one vector: ``(batch, 1, width)``.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec, Shortcuts
from neurosym.nn.tmn import WorkspaceStem
from neurosym.support.bounds import require_positive


class Start(NamedTuple):
    feature_map: Tensor


class FeatureMap(WorkspaceStem, Shortcuts):
    """The stem: a TMN's visual tokens, in the shape that the ``"features"`` have."""

    @property
    def repeatable(self) -> bool:
        return True

    def forward(self, call: Call) -> Start:
        tokens = self.visual(call).workspace[:, 1:]
        return Start(tokens.unflatten(1, call.input("features").shape[1:-1]))


class VectorModule(Shortcuts):
    """Residual blocks of two convolutions, modulated (FiLM) by the instruction and the inputs.

    A list of tokens has no neighbours, so there a convolution is its kernel's centre.
    """

    def __init__(
        self, spec: ModuleSpec, *, width: int = 64, blocks: int = 2, kernel: int = 3
    ) -> None:
        super().__init__()
        require_positive(width=width, blocks=blocks, kernel=kernel)
        self._slots, self._arity = max(1, spec.max_arguments), spec.max_inputs
        self.operations = nn.Embedding(len(spec.vocabulary.operations), width)
        self.words = nn.Embedding(len(spec.vocabulary.words), width)
        told = (1 + self._slots + self._arity) * width
        self.films = nn.ModuleList(
            nn.Sequential(nn.Linear(told, 2 * width), nn.ReLU(), nn.Linear(2 * width, 4 * width))
            for _ in range(blocks)
        )
        self.convolutions = nn.ModuleList(_Convolution(width, kernel) for _ in range(2 * blocks))
        self.norm = nn.LayerNorm(width)

    @property
    def repeatable(self) -> bool:
        return True

    def forward(self, call: Call, *inputs: Tensor) -> Tensor:
        operation = self.operations(call.operations)[:, None]
        absent = [torch.zeros_like(operation)] * (self._arity - len(inputs))
        words = self.words(call.arguments[:, : self._slots])
        told = torch.cat([operation, words, *inputs, *absent], dim=1).flatten(1)

        tokens = call.input("feature_map")
        told = told.view(len(call), *[1] * (tokens.ndim - 2), -1)
        for index, film in enumerate(self.films):
            first, second = self.convolutions[2 * index], self.convolutions[2 * index + 1]
            scale, shift, next_scale, next_shift = film(told).chunk(4, dim=-1)
            hidden = first(_modulated(tokens, scale, shift)).relu()
            tokens = (tokens + second(_modulated(hidden, next_scale, next_shift))).relu()
        tokens = tokens.flatten(1, -2)
        if call.has_input("mask"):
            tokens = tokens.where(call.input("mask").bool()[..., None], 0.0)
        vector: Tensor = self.norm(tokens.max(1, keepdim=True).values)
        return vector


class _Convolution(nn.Conv2d):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__(width, width, kernel, padding="same")

    def forward(self, tokens: Tensor) -> Tensor:
        if tokens.ndim == 3:
            centre = self.kernel_size[0] // 2
            return F.linear(tokens, self.weight[:, :, centre, centre], self.bias)
        maps = rearrange(tokens, "batch row column width -> batch width row column")
        return rearrange(super().forward(maps), "batch width row column -> batch row column width")


def _modulated(tokens: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return torch.addcmul(shift, tokens, 1 + 2 * scale.tanh())  # bounded, or long programs diverge
