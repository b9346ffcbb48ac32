"""A trained model: an encoder and a network, with what it takes to feed them."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs
import torch
from torch import Tensor, nn

from neurosym.data.batching import Prepared, Preparer, Supervision, collate
from neurosym.data.domain import Domain
from neurosym.data.examples import Example, Invalid, Prediction, Sources
from neurosym.data.metrics import Scores
from neurosym.engine.blueprint import Blueprint, Part
from neurosym.engine.network import Network
from neurosym.engine.trace import Trace
from neurosym.language.language import Language, LanguageSpec
from neurosym.language.program import Program
from neurosym.nn.encoders import Encoder
from neurosym.pipeline.registries import Registries, language_from
from neurosym.support.bounds import require_positive
from neurosym.support.conversion import convert
from neurosym.support.errors import NeurosymError, RecordError, located
from neurosym.support.settings import construct
from neurosym.training.checkpoint import MANIFEST
from neurosym.training.devices import choose_device
from neurosym.training.run import open_checkpoint


@attrs.frozen(kw_only=True)
class ModelSpec:
    """All of a model but its weights, as plain data. ``routine`` is in the canonical form."""

    language: LanguageSpec
    domain: Part
    encoder: Part
    network: Blueprint
    routine: str | None


class Model(nn.Module):
    """Answers examples. Get one from `load` or `train`.

    Attributes:
        encoder: Turns images into the network's inputs.
        network: Runs the programs.
        domain: Reads and scores the data.
        routine: The program of examples that bring none, as MAREO's do.
    """

    def __init__(self, spec: ModelSpec, domain: Domain, encoder: Encoder, network: Network) -> None:
        super().__init__()
        self.spec = spec
        self.domain = domain
        self.encoder = encoder
        self.network = network
        self.routine = None if spec.routine is None else network.language.parse(spec.routine)

    @property
    def language(self) -> Language:
        return self.network.language

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, inputs: Mapping[str, Tensor], programs: Sequence[Program]) -> Tensor:
        """``(batch, answer)`` logits, from the inputs that the encoder takes."""
        logits: Tensor = self.network(self.encoder(inputs), programs)
        return logits

    def read(
        self,
        questions: str | Path | None = None,
        *,
        scenes: str | Path | None = None,
        images: str | Path | None = None,
    ) -> Iterator[Example | Invalid]:
        """Stream a dataset's examples, joined to whichever of scenes and images the model uses."""
        paths = [None if each is None else Path(each) for each in (questions, scenes, images)]
        sources = Sources(questions=paths[0], scenes=paths[1], images=paths[2])
        return self.domain.read(sources_for(sources, self.domain, self.encoder), self.language)

    def predict(
        self, examples: Iterable[Example | Invalid], *, batch_size: int = 64
    ) -> Iterator[Prediction]:
        """A prediction for each example, in order. One that cannot run has an error instead."""
        require_positive(batch_size=batch_size)
        remaining = iter(examples)
        while chunk := list(itertools.islice(remaining, batch_size)):
            valid = [example for example in chunk if isinstance(example, Example)]
            answered = iter(self._predict(valid) if valid else [])
            for example in chunk:
                if isinstance(example, Invalid):
                    yield Prediction(example=example, error=example.error)
                else:
                    yield next(answered)

    def evaluate(self, examples: Iterable[Example | Invalid], *, batch_size: int = 64) -> Scores:
        return self.domain.score(self.predict(examples, batch_size=batch_size))

    @torch.no_grad()
    def trace(self, example: Example) -> Trace:
        """Each step's output, read-out and attention on one example."""
        self.eval()
        batch = collate([self.preparer()(example)]).to(self.device)
        return self.network.trace(self.encoder(batch.inputs), batch.programs)[0]

    def preparer(self, supervision: Supervision | None = None) -> Preparer:
        return Preparer(
            domain=self.domain,
            schema=self.language.schema,
            vocabulary=self.network.vocabulary,
            image_size=self.encoder.image_size,
            routine=self.routine,
            supervision=supervision,
        )

    def _predict(self, examples: Sequence[Example]) -> list[Prediction]:
        prepare = self.preparer()
        try:
            rows = [prepare(example) for example in examples]
            with located(examples[0].place):
                answers = self._answers(rows)
        except RecordError as error:
            if len(examples) == 1:
                return [Prediction(example=examples[0], error=str(error))]
            half = len(examples) // 2  # narrow down which ones fail; the others are answered
            return self._predict(examples[:half]) + self._predict(examples[half:])
        return [Prediction(example=e, answer=a) for e, a in zip(examples, answers, strict=True)]

    @torch.no_grad()
    def _answers(self, rows: Sequence[Prepared]) -> list[str]:
        batch = collate(rows).to(self.device)
        for program in batch.programs:
            self.language.schema.answer_type(program)
        if self.training:
            self.eval()
        logits = self(batch.inputs, batch.programs)
        if not logits.isfinite().all():
            raise RecordError("the network's output is not finite; are its numbers in range?")
        choices = logits.argmax(-1).tolist()
        return [self.network.vocabulary.answers[choice] for choice in choices]


def load(
    path: str | Path,
    *,
    device: str | torch.device | None = None,
    registries: Registries | None = None,
) -> Model:
    """Open a run's best checkpoint, or a checkpoint, in eval mode.

    Args:
        path: The folder.
        device: By default CUDA, then MPS, then the CPU.
        registries: Needed if the model has kinds or a domain that no installed package registers.
    """
    target, registries = choose_device(device), registries or Registries()
    checkpoint = open_checkpoint(Path(path))
    with located(checkpoint.folder / MANIFEST):
        spec = convert(checkpoint.manifest.get("model"), ModelSpec)
        language = language_from(spec.language, registries)
        model = Model(
            spec,
            construct(registries.domains[spec.domain.kind], spec.domain.settings),
            construct(registries.encoders[spec.encoder.kind], spec.encoder.settings),
            Network(language, spec.network, registries.kinds, registries.structures),
        )
    for name, part in model.named_children():
        checkpoint.restore(name, part)
    return model.to(target).eval()


def sources_for(
    sources: Sources, domain: Domain, encoder: Encoder, *, step_targets: bool = False
) -> Sources:
    """Drop the files that a model will not use, so that no fault in them can matter."""
    if not domain.needs_questions:
        return sources
    images = encoder.image_size is not None
    scenes = step_targets or not images
    if images and sources.images is None:
        raise NeurosymError("this model reads images; give their folder with --images")
    if scenes and sources.scenes is None:
        user = "step supervision" if images else "this model"
        raise NeurosymError(f"{user} reads scenes; give their file with --scenes")
    return Sources(
        questions=sources.questions,
        scenes=sources.scenes if scenes else None,
        images=sources.images if images else None,
    )
