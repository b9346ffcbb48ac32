"""The losses. Each objective holds the parts that it trains, under their names in a model."""

from collections.abc import Mapping

import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.data.batching import NO_TARGET, Batch
from neurosym.data.regions import showing_tokens
from neurosym.engine.network import Network, Readings
from neurosym.language.signatures import CLASS_READOUT
from neurosym.nn.encoders import Detector
from neurosym.nn.measured import Measured
from neurosym.nn.parser import SequenceParser


class DetectorObjective(nn.Module):
    def __init__(self, encoder: Detector) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, batch: Batch) -> Measured:
        images = batch.encoded(dict)["image"]
        return self.encoder.measure(images, batch.targets["regions"], batch.targets["tokens"])


class ParserObjective(nn.Module):
    def __init__(self, parser: SequenceParser) -> None:
        super().__init__()
        self.parser = parser

    def forward(self, batch: Batch) -> Measured:
        return self.parser.measure(batch.inputs["words"], batch.targets["turns"])


class NetworkObjective(nn.Module):
    """Cross-entropy of the answers, plus a loss on every step if the batch has step targets."""

    def __init__(self, encoder: nn.Module, network: Network) -> None:
        super().__init__()
        self.encoder = encoder
        self.network = network

    def forward(self, batch: Batch) -> Measured:
        inputs, targets = batch.encoded(self.encoder), batch.targets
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
    if "regions" in targets:
        shows = showing_tokens(targets["regions"], inputs)[examples, : members.shape[1]]
        members = (members[..., None] * shows).amax(1)
    members = F.pad(members, (0, logits.shape[1] - members.shape[1]))
    if readout == "object":
        return F.cross_entropy(logits, members, reduction="sum")
    return F.binary_cross_entropy_with_logits(logits, members, reduction="sum")
