"""The module kind that learns ``between``."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import neurosym as ns


class AnchoredFilter(nn.Module):
    """Updates each token of a set, given the objects that the other inputs point at.

    Like a Transformer module it maps workspaces to a workspace, ``(batch, token, width)``: a head
    token, then the visual tokens. A library's settings fill the keyword-only parameters.
    """

    def __init__(self, spec: ns.ModuleSpec, *, width: int = 64, hidden: int = 64) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.point = nn.Linear(width, 1, bias=False)  # a softmax would ignore a bias
        self.update = nn.Sequential(
            nn.Linear(spec.max_inputs * width, hidden), nn.GELU(), nn.Linear(hidden, width)
        )

    def forward(self, call: ns.Call, objects: Tensor, *anchors: Tensor) -> Tensor:
        """The inputs come in the order of the operation's signature."""
        chosen = [self._chosen(call, anchor).expand_as(objects) for anchor in anchors]
        change: Tensor = self.update(torch.cat([self.norm(objects), *chosen], dim=-1))
        return objects + change

    def _chosen(self, call: ns.Call, workspace: Tensor) -> Tensor:
        """``(batch, 1, width)``: the visual token that a workspace points at."""
        tokens: Tensor = self.norm(workspace[:, 1:])
        scores = self.point(tokens).mT
        if call.has_input("mask"):  # or else the result would depend on the batch's padding
            scores = scores.where(call.input("mask")[:, None], -torch.inf)
        return F.softmax(scores, dim=-1) @ tokens
