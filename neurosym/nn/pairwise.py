"""A TMN module that compares every object with every other."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.tmn import penalize_drift
from neurosym.support.bounds import require_positive


class PairwiseModule(nn.Module):
    """Message passing over all pairs of visual tokens (Battaglia et al. 2018).

    Attention can only average. Here messages are summed, which counts, and their maximum is taken,
    which finds the nearest or the largest. Its inputs are joined token by token.

    Args:
        rounds: "The commonest" takes two: one to count, and one to compare the counts.
        drift_penalty: As for the kind ``transformer``.
    """

    def __init__(
        self, spec: ModuleSpec, *, width: int = 64, rounds: int = 2, drift_penalty: float = 0.0
    ) -> None:
        super().__init__()
        require_positive(width=width, rounds=rounds)
        self._drift_penalty, self._inputs = drift_penalty, spec.max_inputs
        self.words = nn.ModuleList(
            nn.Embedding(len(spec.vocabulary.words), width) for _ in range(spec.max_arguments)
        )
        self.operations = nn.Embedding(len(spec.vocabulary.operations), width)
        self.join = nn.Linear((2 + spec.max_inputs) * width, width)
        self.rounds = nn.ModuleList(_Round(width) for _ in range(rounds))
        self.result = nn.Linear(width, width)

    def forward(self, call: Call, *workspaces: Tensor) -> Tensor:
        start = call.input("workspace")
        instruction = self.operations(call.operations)
        for slot, table in enumerate(self.words):
            instruction = instruction + table(call.arguments[:, slot])
        absent = [torch.zeros_like(start)] * (self._inputs - len(workspaces))
        parts = [start, instruction[:, None].expand_as(start) / 2, *workspaces, *absent]
        tokens = self.join(torch.cat(parts, -1))
        present = call.input("mask") if call.has_input("mask") else torch.ones_like(start[:, 1:, 0])
        for each in self.rounds:
            tokens = tokens + each(tokens, instruction, present.to(tokens.dtype))
        workspace: Tensor = start + self.result(tokens)
        if self.training:
            penalize_drift(call, workspace, self._drift_penalty)
        return workspace


class _Round(nn.Module):
    """The head token gets messages too, but sends none.

    Half of a message's input is how far apart the two tokens are, in features that the instruction
    weights. Without that, "the same colour" and "the same shape" take very long to tell apart.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        half = (width + 1) // 2
        self.ends, self.gate = nn.Linear(width, 3 * half), nn.Linear(width, 3 * half)
        self.gate.weight.data *= 0.3
        self.message = nn.Linear(2 * half, width)
        self.update = nn.Sequential(
            nn.Linear(3 * width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor, instruction: Tensor, present: Tensor) -> Tensor:
        ends = self.ends(tokens) * (1 + self.gate(instruction)[:, None])
        receivers, senders, compared = ends.chunk(3, -1)
        pairs = F.relu(receivers[:, :, None] + senders[:, None, 1:])
        gaps = (compared[:, :, None] - compared[:, None, 1:]).abs()
        messages = F.relu(self.message(torch.cat([pairs, gaps], -1))) * present[:, None, :, None]
        added: Tensor = self.update(torch.cat([tokens, messages.sum(2) / 2, messages.amax(2)], -1))
        return added
