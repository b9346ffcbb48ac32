"""A trained model: an encoder, a network and a question parser, with what it takes to feed them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from neurosym.data.batching import Batch, Preparer, collate
from neurosym.data.domain import Domain
from neurosym.data.examples import Example, Invalid, Prediction, Sources
from neurosym.data.metrics import Scores
from neurosym.data.text import Text
from neurosym.engine.blueprint import Blueprint, Part
from neurosym.engine.network import Network
from neurosym.engine.trace import Trace
from neurosym.language.language import Language, LanguageSpec
from neurosym.language.parsers import QuestionParser
from neurosym.language.program import Program
from neurosym.nn.encoders import Detector, Encoder
from neurosym.pipeline.sources import sources_for
from neurosym.pipeline.symbolic import perceived_scenes, solve
from neurosym.pipeline.understanding import understand
from neurosym.support.chunks import chunks
from neurosym.support.conversion import plain
from neurosym.support.errors import NeurosymError, RecordError, located, suggestion
from neurosym.support.resources import expanded
from neurosym.training.checkpoint import write_checkpoint

if TYPE_CHECKING:
    from neurosym.pipeline.answer import Answer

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


class Model(nn.Module):
    """Answers examples. Get one from `load` or `train`.

    Attributes:
        encoder: Turns images into the network's inputs.
        network: Runs the programs.
        parser: Turns questions into programs, if the model has one.
        domain: Reads and scores the data.
        routine: The program of examples that bring none, as MAREO's do.
    """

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
        return isinstance(self.encoder, Detector)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, inputs: Mapping[str, Tensor], programs: Sequence[Program]) -> Tensor:
        """``(batch, answer)`` logits, from the inputs that the encoder takes."""
        logits: Tensor = self.network({**inputs, **self.encoder(inputs)}, programs)
        return logits

    def read(
        self,
        questions: str | Path | None = None,
        *,
        scenes: str | Path | None = None,
        images: str | Path | None = None,
        features: str | Path | None = None,
        from_text: bool = False,
    ) -> Iterator[Example | Invalid]:
        """Stream a dataset's examples, joined to whichever of the other files the model uses.

        A question needs its program or its text. With ``from_text``, programs are not read.
        """
        paths = [
            None if each is None else expanded(each)
            for each in (questions, scenes, images, features)
        ]
        sources = Sources(
            questions=paths[0],
            scenes=paths[1],
            images=paths[2],
            features=paths[3],
            programs="ignored" if from_text else "optional",
        )
        return self.domain.read(sources_for(sources, self.domain, self.encoder), self.language)

    def predict(
        self,
        examples: Iterable[Example | Invalid],
        *,
        executor: Executor = "neural",
        parser: QuestionParser | None = None,
        batch_size: int = 64,
    ) -> Iterator[Prediction]:
        """A prediction for each example, in order. One that cannot run has an error instead.

        Args:
            examples: Those that have only their text are parsed first.
            executor: The network, or the symbolic executor on what the detector sees (NS-VQA).
                Where there is no image or no detector, that runs on the examples' own scenes.
            parser: To use in place of the model's own.
            batch_size: Examples in a forward pass.
        """
        executor = _checked(executor)
        for chunk in chunks(examples, batch_size):
            self._stop_training()
            ready = [each.example for each in understand(chunk, self, parser)]
            valid = [example for example in ready if isinstance(example, Example)]
            answered = iter(self._predict(valid, executor) if valid else [])
            for example in ready:
                if isinstance(example, Invalid):
                    yield Prediction(example=example, error=example.error)
                else:
                    yield next(answered)

    def evaluate(
        self,
        examples: Iterable[Example | Invalid],
        *,
        executor: Executor = "neural",
        parser: QuestionParser | None = None,
        batch_size: int = 64,
    ) -> Scores:
        """The domain's scores for `predict`'s answers."""
        predictions = self.predict(
            examples, executor=executor, parser=parser, batch_size=batch_size
        )
        return self.domain.score(predictions)

    def ask(
        self,
        image: str | Path | Image.Image | NDArray[np.uint8],
        text: str | Program | None = None,
        *,
        scene: str | Path | None = None,
        executor: Executor = "neural",
        parser: QuestionParser | None = None,
    ) -> "Answer":
        """Answer one question, and keep every step.

        Args:
            image: A file, a Pillow image, or ``(row, column, 3)`` bytes.
            text: A question or a program. A model with a routine takes none.
            scene: A file with the image's true scene, to compare each step with.
            executor: The network, or the symbolic executor on the objects that the model sees.
            parser: To use in place of the model's own.
        """
        from neurosym.pipeline.asking import ask  # which is built on this class

        self._stop_training()
        return ask(self, image, text, scene, _checked(executor), parser)

    @torch.no_grad()
    def trace(self, example: Example) -> Trace:
        """Each step's output, read-out and attention on one example."""
        self._stop_training()
        batch = self.batch([example])
        return self.network.trace(batch.encoded(self.encoder), batch.programs)[0]

    def save(self, folder: str | Path) -> None:
        """Write a checkpoint for `load`, into a new or empty folder."""
        parts = {name: part.state_dict() for name, part in self.named_children()}
        write_checkpoint(Path(folder), {"model": plain(self.spec)}, parts)

    def batch(self, examples: Sequence[Example]) -> Batch:
        """The examples as padded tensors, on the model's device."""
        prepare = Preparer(
            domain=self.domain,
            schema=self.language.schema,
            vocabulary=self.network.vocabulary,
            image_size=self.encoder.image_size,
            detects=self.detects,
            stored=self.encoder.provenance is not None,
            routine=self.routine,
            text=self.spec.text,
        )
        return collate(list(map(prepare, examples))).to(self.device)

    def _stop_training(self) -> None:
        if any(part.training for part in self.children()):
            self.eval()

    def _predict(self, examples: Sequence[Example], executor: Executor) -> list[Prediction]:
        try:
            return (self._run_network if executor == "neural" else self._run_executor)(examples)
        except RecordError as error:
            if len(examples) == 1:
                return [Prediction(example=examples[0], error=str(error))]
            half = len(examples) // 2  # narrow down which ones fail; the others are answered
            first, second = examples[:half], examples[half:]
            return self._predict(first, executor) + self._predict(second, executor)

    @torch.no_grad()
    def _run_network(self, examples: Sequence[Example]) -> list[Prediction]:
        batch = self.batch(examples)
        with located(examples[0].place):
            for program in batch.programs:
                self.language.schema.answer_type(program)
            logits = self.network(batch.encoded(self.encoder), batch.programs)
            if not logits.isfinite().all():
                raise RecordError("the network's output is not finite; are its numbers in range?")
        answers = [
            self.network.vocabulary.likeliest(row, self.language.schema.answer_type(program))
            for row, program in zip(logits.tolist(), batch.programs, strict=True)
        ]
        return [Prediction(example=e, answer=a) for e, a in zip(examples, answers, strict=True)]

    @torch.no_grad()
    def _run_executor(self, examples: Sequence[Example]) -> list[Prediction]:
        if not self.detects or examples[0].image is None:
            return list(solve(examples, self.language, self.domain))
        scenes = perceived_scenes(self.batch(examples).encoded(self.encoder), self.domain)
        seen = [attrs.evolve(e, scene=scene) for e, scene in zip(examples, scenes, strict=True)]
        return list(solve(seen, self.language, self.domain, lenient=True))


def _checked(executor: Executor) -> Executor:
    if executor not in (known := get_args(Executor)):
        raise NeurosymError(f"{executor!r} is not an executor{suggestion(str(executor), known)}")
    return executor
