"""What a model is made of."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import attrs
import torch
from torch import Tensor, nn

from neurosym.data.batching import Batch, Preprocessor, collate
from neurosym.data.domain import Domain
from neurosym.data.examples import Example
from neurosym.data.modality import Modality
from neurosym.data.text import Text
from neurosym.engine.blueprint import Blueprint, Part
from neurosym.engine.network import Network
from neurosym.language.language import Language, LanguageSpec
from neurosym.language.parsers import QuestionParser
from neurosym.language.program import Program
from neurosym.nn.encoders import Encoder

Executor: TypeAlias = Literal["neural", "symbolic"]


@attrs.frozen(kw_only=True)
class ModelSpec:
    """All of a model but its weights, as plain data. ``routine`` is in the canonical form."""

    language: LanguageSpec
    domain: Part
    encoder: Part
    network: Blueprint
    routine: str | None
    parser: Part | None = None
    text: Text | None = None


class ModelParts(nn.Module):
    def __init__(
        self,
        spec: ModelSpec,
        domain: Domain,
        encoder: Encoder,
        network: Network,
        parser: QuestionParser | None = None,
    ) -> None:
        super().__init__()
        self.spec = spec
        self.domain = domain
        self.encoder = encoder
        self.network = network
        self.parser = parser
        self.routine = None if spec.routine is None else network.language.parse(spec.routine)

    @property
    def language(self) -> Language:
        return self.network.language

    @property
    def detects(self) -> bool:
        """Whether its encoder finds objects, so that it can run the symbolic executor on images."""
        return self.preprocessor.modality.detects

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, inputs: Mapping[str, Tensor], programs: Sequence[Program]) -> Tensor:
        """``(batch, answer)`` logits, from the inputs that the encoder takes."""
        logits: Tensor = self.network({**inputs, **self.encoder(inputs)}, programs)
        return logits

    @property
    def preprocessor(self) -> Preprocessor:
        return Preprocessor(
            domain=self.domain,
            language=self.language,
            vocabulary=self.network.vocabulary,
            modality=Modality.of(self.encoder),
            routine=self.routine,
            text=self.spec.text,
        )

    def batch(self, examples: Sequence[Example]) -> Batch:
        """The examples as padded tensors, on the model's device."""
        return collate(list(map(self.preprocessor, examples))).to(self.device)
