"""The last layers of a routine. They are lazy, so an edit before them needs no new sizes."""

import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.support.bounds import require_positive
from neurosym.support.errors import NeurosymError


class ReluLayer(nn.Module):
    def __init__(self, spec: ModuleSpec, *, layer_width: int = 256) -> None:
        super().__init__()
        require_positive(layer_width=layer_width)
        self.linear = nn.LazyLinear(layer_width)

    def forward(self, call: Call, vector: Tensor) -> Tensor:
        return F.relu(self.linear(vector))


class Decision(nn.Module):
    """A vector to ``(batch, answer)`` logits."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()
        if not spec.vocabulary.answers:
            raise NeurosymError("it has no answers to decide between; give compose a vocabulary")
        self.linear = nn.LazyLinear(len(spec.vocabulary.answers))

    def forward(self, call: Call, evidence: Tensor) -> Tensor:
        logits: Tensor = self.linear(evidence)
        return logits


class JointChoice(Decision):
    """One linear layer over all the candidates' vectors side by side."""

    def forward(self, call: Call, evidence: Tensor) -> Tensor:
        return super().forward(call, evidence.flatten(1))


class SharedChoice(Decision):
    """The same linear layer scores each candidate. A lone candidate gets every answer's score."""

    def forward(self, call: Call, evidence: Tensor) -> Tensor:
        scores = super().forward(call, evidence)
        return scores[:, 0] if evidence.shape[1] == 1 else scores[:, :, 0]
