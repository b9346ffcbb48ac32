"""A trained model: an encoder, a network and a question parser, with what it takes to feed them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from neurosym.data.examples import Example, Invalid, Prediction, Sources
from neurosym.data.metrics import Scores
from neurosym.engine.trace import Trace
from neurosym.language.parsers import QuestionParser
from neurosym.language.program import Program
from neurosym.model.answer import Answer
from neurosym.model.asking import ask
from neurosym.model.checkpoint import write_checkpoint
from neurosym.model.parsing import parse_examples
from neurosym.model.parts import Executor, ModelParts
from neurosym.model.symbolic import perceived_scenes, solve
from neurosym.support.chunks import chunks, each_or_error
from neurosym.support.conversion import plain
from neurosym.support.errors import NeurosymError, RecordError, located, suggestion
from neurosym.support.resources import expanded


class Model(ModelParts):
    """Answers examples. Get one from `load` or `train`.

    Attributes:
        encoder: Turns images into the network's inputs.
        network: Runs the programs.
        parser: Turns questions into programs, if the model has one.
        domain: Reads and scores the data.
        routine: The program of examples that bring none, as MAREO's do.
    """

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
        named = {"questions": questions, "scenes": scenes, "images": images, "features": features}
        paths = {name: expanded(path) for name, path in named.items() if path is not None}
        sources = Sources(**paths, programs="ignored" if from_text else "optional")
        used = self.preprocessor.modality.select(sources, self.domain, {"inputs"})
        return self.domain.read(used, self.language)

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
        run = self._run_network if _checked(executor) == "neural" else self._run_executor
        for chunk in chunks(examples, batch_size):
            self._stop_training()
            ready = [
                each.example
                for each in parse_examples(chunk, parser or self.parser, self.preprocessor)
            ]
            valid = [example for example in ready if isinstance(example, Example)]
            answered = iter(each_or_error(run, valid))
            for example in ready:
                result = example.error if isinstance(example, Invalid) else next(answered)
                if not isinstance(result, Prediction):
                    result = Prediction(example=example, error=str(result))
                yield result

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
    ) -> Answer:
        """Answer one question, and keep every step.

        Args:
            image: A file, a Pillow image, or ``(row, column, 3)`` bytes.
            text: A question or a program. A model with a routine takes none.
            scene: A file with the image's true scene, to compare each step with.
            executor: The network, or the symbolic executor on the objects that the model sees.
            parser: To use in place of the model's own.
        """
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

    def _stop_training(self) -> None:
        if any(part.training for part in self.children()):
            self.eval()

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
