"""The kinds of a Transformer Module Network (Yamada et al. 2022).

Every step's value is a workspace, ``(batch, token, width)``: a head token, then the visual tokens.
"""

from typing import NamedTuple, Protocol, runtime_checkable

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
_RULED_OUT = 50.0  # no more, since a dataset has some such answers, which would swamp the loss


class Start(NamedTuple):
    workspace: Tensor


@runtime_checkable
class SharedWords(Protocol):
    """A stem with one table of words for all of a library's modules."""

    def embedded_arguments(self, call: Call, slots: int) -> Tensor:
        """``(batch, slot, width)``."""
        ...


def embedded_arguments(call: Call, table: nn.Embedding | None, slots: int) -> Tensor:
    """``(batch, slot, width)``, from a module's own table or else from the stem's."""
    if table is not None:
        words: Tensor = table(call.arguments[:, :slots])
        return words
    if not isinstance(call.stem, SharedWords):
        raise NeurosymError("it takes its words from the stem, and this stem has none")
    return call.stem.embedded_arguments(call, slots)


def with_head(call: Call, tokens: Tensor) -> Tensor:
    """A workspace, whose head token is the mean of the visual ones."""
    if not call.has_input("mask"):
        return torch.cat([tokens.mean(1, keepdim=True), tokens], dim=1)
    present = call.input("mask").bool()[..., None]
    tokens = tokens.where(present, 0.0)
    head = tokens.sum(1, keepdim=True) / present.sum(1, keepdim=True).clamp(min=1)
    return torch.cat([head, tokens], dim=1)


def penalize_drift(call: Call, workspace: Tensor, weight: float) -> None:
    """For the mean squared distance of its tokens from those of the starting workspace."""
    if not weight:
        return
    drift = F.mse_loss(workspace, call.input("workspace").detach(), reduction="none").mean(-1)
    present = torch.ones_like(drift)
    if call.has_input("mask"):
        present = F.pad(call.input("mask").bool(), (1, 0), value=True)
    call.penalize(weight * (drift * present).sum(1) / present.sum(1))


def within_limits(call: Call, logits: Tensor, answers: int) -> Tensor:
    """Class logits, with those that the input ``"allowed"`` rules out put far behind the rest."""
    allowed = torch.zeros_like(logits, dtype=torch.bool)
    if call.has_input("allowed"):
        table = call.input("allowed")  # it ends with the longest program that has a limit
        own = table[torch.arange(len(call)), call.steps.clamp(max=table.shape[1] - 1)]
        allowed = F.pad(own, (0, logits.shape[1] - own.shape[1]))
    is_answer = torch.arange(logits.shape[1], device=call.device) < answers
    return logits - _RULED_OUT * ~allowed.where(allowed.any(1, keepdim=True), is_answer)


class Workspace(Shortcuts):
    """The stem: projects the ``"features"`` into the ``"workspace"`` that programs start from.

    A grid gets 2-D sine positions. A list of tokens gets a learned position for each of ``slots``,
    by which a merging module can tell that two branches' tokens are the same object. With
    ``shared_words``, it holds one table of words for all the modules.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        features: int,
        width: int = 64,
        slots: int = 0,
        init_scale: float = 1.0,
        shared_words: bool = False,
    ) -> None:
        super().__init__()
        require_positive(features=features, width=width)
        require_within("slots", slots, 0)
        self.project = nn.Linear(features, width)
        self.norm = nn.LayerNorm(width)
        self.slots = nn.Parameter(torch.randn(slots, width) * init_scale / 2) if slots else None
        self.words = nn.Embedding(len(spec.vocabulary.words), width) if shared_words else None

    @property
    def repeatable(self) -> bool:
        return True

    def embedded_arguments(self, call: Call, slots: int) -> Tensor:
        if self.words is None:
            raise NeurosymError("it takes its words from the stem; set shared_words there too")
        return embedded_arguments(call, self.words, slots)

    def forward(self, call: Call) -> Start:
        features = call.input("features")
        if features.ndim not in (3, 4) or features.shape[-1] != self.project.in_features:
            raise NeurosymError(
                f"expected features of shape (batch, token, {self.project.in_features}) or "
                f"(batch, row, column, {self.project.in_features}), found {tuple(features.shape)}"
            )
        return Start(with_head(call, self._placed(self.norm(self.project(features)))))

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
        shared_words: Take the arguments' embeddings from the stem, and keep no table.
        mimetic_init: How strongly an untrained layer attends to the tokens that are like its own.
            It helps where visual tokens and words are embedded alike.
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
        shared_words: bool = False,
        mimetic_init: float = 0.0,
    ) -> None:
        super().__init__()
        require_positive(width=width, layers=layers)
        self.drift_penalty, self._drops = drift_penalty, dropout > 0
        self.words = None if shared_words else nn.Embedding(len(spec.vocabulary.words), width)
        self.word_positions = nn.Parameter(torch.randn(max(1, spec.max_arguments), width) / 2)
        several = len(spec.signatures) > 1
        self.operations = nn.Embedding(len(spec.vocabulary.operations), width) if several else None
        merges = spec.max_inputs > 1
        self.segments = nn.Parameter(torch.randn(spec.max_inputs, width) / 2) if merges else None
        self.layers = encoder_layers(
            layers, width, heads, feed_forward, dropout, norm, init_scale, mimetic_init
        )

    @property
    def repeatable(self) -> bool:
        return not (self.training and self._drops)

    def forward(self, call: Call, *workspaces: Tensor) -> Tensor:
        parts = list(workspaces) or [call.input("workspace")]
        if self.segments is not None and len(parts) > 1:
            parts = [part + segment for part, segment in zip(parts, self.segments, strict=False)]
        instruction = self._instruction(call)
        rest = torch.cat([*parts[1:], instruction], dim=1) if parts[1:] else instruction
        mask = None
        if call.has_input("mask"):
            present = call.input("mask").bool()
            always = present.new_ones(len(call), instruction.shape[1])
            mask = torch.cat([*[always[:, :1], present] * len(parts), always], dim=1)

        keep = call.tokens_read or parts[0].shape[1]
        done = run_layers(
            self.layers,
            parts[0],
            mask,
            keep=None if call.plain else keep,
            weights=call.tracing,
            rest=rest,
            shortcuts=not (call.plain or call.tracing),
        )
        kept = done.tokens[:, :keep] if call.plain else done.tokens
        if done.weights is not None:
            call.record("attention", done.weights)
        if self.training and not call.tokens_read:
            penalize_drift(call, kept, self.drift_penalty)
        return kept

    def _instruction(self, call: Call) -> Tensor:
        words = embedded_arguments(call, self.words, len(self.word_positions))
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
        return within_limits(call, logits, logits.shape[1]) if call.has_input("allowed") else logits


def among_present(call: Call, logits: Tensor) -> Tensor:
    return logits.where(call.input("mask").bool(), _ABSENT) if call.has_input("mask") else logits


class TokenScorer(nn.Module):
    """Reads an object or a set of objects: ``(batch, token)`` logits, one a visual token."""

    def __init__(self, spec: ModuleSpec, *, width: int = 64) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, call: Call, workspace: Tensor) -> Tensor:
        return among_present(call, self.score(workspace)[:, 1:, 0])
