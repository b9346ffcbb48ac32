"""The loss."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.data.batching import NO_TARGET, Batch
from neurosym.engine.network import Network, Readings
from neurosym.language.signatures import CLASS_READOUT


class Measured(NamedTuple):
    loss: Tensor
    accuracy: Tensor


class Objective(nn.Module):
    """Cross-entropy of the answers, plus a loss on every step if the batch has step targets."""

    def __init__(self, encoder: nn.Module, network: Network) -> None:
        super().__init__()
        self.encoder = encoder
        self.network = network

    def forward(self, batch: Batch) -> Measured:
        inputs, targets = self.encoder(batch.inputs), batch.targets
        if "classes" in targets:
            logits, steps, penalty = self.network(inputs, batch.programs, steps=True)
        else:
            logits, steps, penalty = self.network(inputs, batch.programs), {}, 0.0
        total = penalty + F.cross_entropy(logits, targets["answers"], reduction="sum")
        for readout, readings in steps.items():
            total = total + _step_loss(readout, readings, targets, inputs)
        accuracy = (logits.argmax(-1) == targets["answers"]).float().mean()
        return Measured(total / len(batch.programs), accuracy)


def _step_loss(
    readout: str, readings: Readings, targets: Mapping[str, Tensor], inputs: Mapping[str, Tensor]
) -> Tensor | float:
    logits, examples, steps = readings
    if readout == CLASS_READOUT:
        classes = targets["classes"][examples, steps]
        return F.cross_entropy(logits, classes, ignore_index=NO_TARGET, reduction="sum")
    if readout not in ("object", "set"):
        return 0.0
    members = targets["members"][examples, steps].float()
    if "centres" in targets:
        members = _on_grid(members, targets["centres"][examples], inputs["features"])
    members = F.pad(members, (0, logits.shape[1] - members.shape[1]))
    if readout == "object":
        return F.cross_entropy(logits, members, reduction="sum")
    return F.binary_cross_entropy_with_logits(logits, members, reduction="sum")


def _on_grid(members: Tensor, centres: Tensor, features: Tensor) -> Tensor:
    """Move each object's membership to the cell that holds its centre."""
    _, rows, columns, _ = features.shape
    x, y = centres[:, : members.shape[1]].unbind(-1)
    row, column = (y * rows).long().clamp(0, rows - 1), (x * columns).long().clamp(0, columns - 1)
    cells = torch.zeros(len(members), rows * columns, device=members.device)
    return cells.scatter_add(1, row * columns + column, members).clamp(max=1)
