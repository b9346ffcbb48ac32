"""The kinds of a Transformer Module Network (Yamada et al. 2022).

Every step's value is a workspace, ``(batch, token, width)``: a head token, then the visual tokens.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec, Shortcuts
from neurosym.nn.layers import Norm, encoder_layers, run_layers
from neurosym.nn.positions import grid_positions
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.conversion import Setting
from neurosym.support.errors import NeurosymError, RecordError
from neurosym.support.settings import construct, same_settings_as

_ABSENT = -1e4  # a logit that loses every softmax, yet is finite in half precision


class Start(NamedTuple):
    workspace: Tensor


class Workspace(nn.Module):
    """The stem: projects the ``"features"`` into the ``"workspace"`` that programs start from.

    A grid gets 2-D sine positions. A list of tokens gets a learned position for each of ``slots``,
    by which a merging module can tell that two branches' tokens are the same object.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        features: int,
        width: int = 64,
        slots: int = 0,
        init_scale: float = 1.0,
    ) -> None:
        super().__init__()
        require_positive(features=features, width=width)
        require_within("slots", slots, 0)
        self.project = nn.Linear(features, width)
        self.norm = nn.LayerNorm(width)
        self.slots = nn.Parameter(torch.randn(slots, width) * init_scale / 2) if slots else None

    def forward(self, call: Call) -> Start:
        features = call.input("features")
        if features.ndim not in (3, 4) or features.shape[-1] != self.project.in_features:
            raise NeurosymError(
                f"expected features of shape (batch, token, {self.project.in_features}) or "
                f"(batch, row, column, {self.project.in_features}), found {tuple(features.shape)}"
            )
        tokens = self._placed(self.norm(self.project(features)))
        if not call.has_input("mask"):
            return Start(torch.cat([tokens.mean(1, keepdim=True), tokens], dim=1))
        present = call.input("mask").bool()[..., None]
        tokens = tokens.where(present, 0.0)
        head = tokens.sum(1, keepdim=True) / present.sum(1, keepdim=True).clamp(min=1)
        return Start(torch.cat([head, tokens], dim=1))

    def _placed(self, tokens: Tensor) -> Tensor:
        if tokens.ndim == 4:
            _, rows, columns, width = tokens.shape
            tokens = rearrange(tokens, "batch row column width -> batch (row column) width")
            return tokens + grid_positions(rows, columns, width, like=tokens)
        if self.slots is None:
            return tokens
        if (count := tokens.shape[1]) > len(self.slots):
            raise RecordError(f"there are {count} objects, but only {len(self.slots)} slots")
        return tokens + self.slots[:count]


class WorkspaceStem(nn.Module):
    """The base of other models' stems, which start from a `Workspace` and have its settings."""

    @same_settings_as(Workspace.__init__)
    def __init__(self, spec: ModuleSpec, **settings: Setting) -> None:
        super().__init__()
        self.visual = construct(Workspace, settings, spec)


class TransformerModule(Shortcuts):
    """Encoder layers over ``[workspaces, argument tokens]``; keeps the first workspace's tokens.

    ``filter_color[red]`` reads one workspace and the token for "red". ``intersect`` reads two
    side by side, told apart by a segment embedding. ``scene`` reads the starting one. A module
    that serves several operations also gets a token for the operation.

    Args:
        feed_forward: The feed-forward block's width; 0 means twice ``width``.
        init_scale: Scales what an untrained layer adds to a token. With little, the features
            survive a long program, and a loss on the answer alone reaches its first steps.
        drift_penalty: The weight of a loss on the squared distance from the
            starting workspace. A module then leaves its result and no trace of itself, so
            another can read its output even if the two never met in training.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        width: int = 64,
        heads: int = 4,
        layers: int = 1,
        feed_forward: int = 0,
        dropout: float = 0.0,
        norm: Norm = "pre",
        init_scale: float = 1.0,
        drift_penalty: float = 0.0,
    ) -> None:
        super().__init__()
        require_positive(width=width, layers=layers)
        self.drift_penalty, self._drops = drift_penalty, dropout > 0
        self.words = nn.Embedding(len(spec.vocabulary.words), width)
        self.word_positions = nn.Parameter(torch.randn(max(1, spec.max_arguments), width) / 2)
        several = len(spec.signatures) > 1
        self.operations = nn.Embedding(len(spec.vocabulary.operations), width) if several else None
        merges = spec.max_inputs > 1
        self.segments = nn.Parameter(torch.randn(spec.max_inputs, width) / 2) if merges else None
        self.layers = encoder_layers(layers, width, heads, feed_forward, dropout, norm, init_scale)

    @property
    def repeatable(self) -> bool:
        return not (self.training and self._drops)

    def forward(self, call: Call, *workspaces: Tensor) -> Tensor:
        parts = list(workspaces) or [call.input("workspace")]
        if self.segments is not None and len(parts) > 1:
            parts = [part + segment for part, segment in zip(parts, self.segments, strict=False)]
        instruction = self._instruction(call)
        tokens = torch.cat([*parts, instruction], dim=1)
        mask = None
        if call.has_input("mask"):
            one = F.pad(call.input("mask").bool(), (1, 0), value=True)
            mask = F.pad(one.repeat(1, len(parts)), (0, instruction.shape[1]), value=True)

        keep = call.tokens_read or parts[0].shape[1]
        done = run_layers(
            self.layers, tokens, mask, keep=None if call.plain else keep, weights=call.tracing
        )
        kept = done.tokens[:, :keep] if call.plain else done.tokens
        if done.weights is not None:
            call.record("attention", done.weights)
        if self.drift_penalty and self.training and not call.tokens_read:
            drift = F.mse_loss(kept, call.input("workspace").detach(), reduction="none").mean(-1)
            present = torch.ones_like(drift) if mask is None else mask[:, :keep]
            call.penalize(self.drift_penalty * (drift * present).sum(1) / present.sum(1))
        return kept

    def _instruction(self, call: Call) -> Tensor:
        words: Tensor = self.words(call.arguments[:, : len(self.word_positions)])
        words = words + self.word_positions
        if self.operations is None:
            return words
        return torch.cat([self.operations(call.operations)[:, None], words], dim=1)


class HeadClassifier(Shortcuts):
    """Reads a class: ``(batch, answer)`` logits from the head token."""

    def __init__(self, spec: ModuleSpec, *, width: int = 64, answer_dropout: float = 0.0) -> None:
        super().__init__()
        require_within("answer_dropout", answer_dropout, 0, 1)
        self.classify = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.ReLU(),
            nn.Dropout(answer_dropout),
            nn.Linear(2 * width, len(spec.vocabulary.answers)),
        )

    @property
    def tokens_read(self) -> int:
        return 1

    def forward(self, call: Call, workspace: Tensor) -> Tensor:
        logits: Tensor = self.classify(workspace[:, 0])
        return logits


class TokenScorer(nn.Module):
    """Reads an object or a set of objects: ``(batch, token)`` logits, one a visual token."""

    def __init__(self, spec: ModuleSpec, *, width: int = 64) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, call: Call, workspace: Tensor) -> Tensor:
        logits: Tensor = self.score(workspace)[:, 1:, 0]
        if not call.has_input("mask"):
            return logits
        return logits.where(call.input("mask").bool(), _ABSENT)
