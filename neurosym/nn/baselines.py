"""The plain Transformers that Yamada et al. (2022) compare TMNs with.

One sequence holds the head token, the visual tokens and a text: the question or the program.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.engine.vocabulary import NO_WORD
from neurosym.nn.layers import Norm, encoder_layers, run_layers
from neurosym.nn.positions import sine_positions
from neurosym.nn.tmn import WorkspaceStem
from neurosym.support.bounds import require_positive
from neurosym.support.conversion import Setting, to_float
from neurosym.support.errors import NeurosymError
from neurosym.support.settings import same_settings_as

THREADS = 8  # any later ones share the last embedding


class Reading(NamedTuple):
    workspace: Tensor
    visible: Tensor


class TextWorkspace(WorkspaceStem):
    """The stem: a TMN's workspace, then a token for each row of ``"words"`` and ``"threads"``."""

    @same_settings_as(WorkspaceStem.__init__)
    def __init__(self, spec: ModuleSpec, **settings: Setting) -> None:
        super().__init__(spec, **settings)
        width = self.visual.project.out_features
        self.words = nn.Embedding(len(spec.vocabulary.words), width, padding_idx=NO_WORD)
        self.threads = nn.Embedding(THREADS, width)
        nn.init.normal_(self.threads.weight, std=to_float(settings.get("init_scale", 1.0)))
        self.norm = nn.LayerNorm(width)

    def forward(self, call: Call) -> Reading:
        words = self.words(text_words(call))
        return reading(call, self.visual(call).workspace, words, self.threads, self.norm)


def text_words(call: Call) -> Tensor:
    if not call.has_input("words"):
        raise NeurosymError("a plain Transformer reads a text; say which with --text")
    return call.input("words")


def reading(
    call: Call, visual: Tensor, words: Tensor, threads: nn.Embedding, norm: nn.LayerNorm
) -> Reading:
    """``words`` are the embeddings of `text_words`, and are zero for no word."""
    text = words.sum(2) + threads(call.input("threads").clamp(max=THREADS - 1))
    _, length, width = text.shape
    positions = 2**0.5 * sine_positions(length, width, like=text, base=100.0)  # a word's size
    visible = F.pad(text_words(call)[..., 0] != NO_WORD, (visual.shape[1], 0), value=True)
    if call.has_input("mask"):
        visible = visible & F.pad(call.input("mask").bool(), (1, length), value=True)
    return Reading(torch.cat([visual, norm(text + positions)], dim=1), visible)


class PlainLayers(nn.Module):
    """Encoder layers over the whole sequence. They are told nothing of the step that they run."""

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        width: int = 64,
        heads: int = 4,
        depth: int = 12,
        feed_forward: int = 0,
        dropout: float = 0.0,
        norm: Norm = "pre",
        init_scale: float = 1.0,
        mimetic_init: float = 0.0,
    ) -> None:
        super().__init__()
        require_positive(depth=depth)
        self.layers = encoder_layers(
            depth, width, heads, feed_forward, dropout, norm, init_scale, mimetic_init
        )

    def forward(self, call: Call, *earlier: Tensor) -> Tensor:
        tokens = earlier[0] if earlier else call.input("workspace")
        return run_layers(self.layers, tokens, call.input("visible"), keep=call.tokens_read).tokens
