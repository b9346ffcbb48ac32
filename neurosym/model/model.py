"""A trained model: an encoder, a network and a question parser, with what it takes to feed them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from neurosym.data.batching import Batch, collate, encode
from neurosym.data.calibration_metrics import scores_with_calibration
from neurosym.data.domain import Domain
from neurosym.data.examples import Example, Invalid, Prediction, Sources
from neurosym.data.metrics import Scores
from neurosym.data.modality import Modality
from neurosym.engine.network import Network
from neurosym.engine.trace import Trace
from neurosym.language.language import Language
from neurosym.language.parsers import QuestionParser
from neurosym.language.program import Program
from neurosym.model.answer import Answer
from neurosym.model.asking import image_example, image_warnings, with_question
from neurosym.model.calibration import Calibration, joined
from neurosym.model.card import model_card
from neurosym.model.checkpoint import write_checkpoint
from neurosym.model.config import Precision
from neurosym.model.executor import EncodedBatch, Executor
from neurosym.model.inspection import Inspection, token_layout
from neurosym.model.parsing import parse_examples
from neurosym.model.prediction import predictions
from neurosym.model.preprocessing import Preprocessor
from neurosym.model.readout import Readouts
from neurosym.model.seen_images import SeenImages
from neurosym.model.spec import ModelSpec
from neurosym.nn.encoders import Encoder
from neurosym.support.chunks import chunks, each_or_error
from neurosym.support.conversion import plain
from neurosym.support.errors import NeurosymError, RecordError
from neurosym.support.registry import Registry
from neurosym.support.resources import expanded


class Model(nn.Module):
    """Answers examples. Get one from `load` or `train`.

    Attributes:
        encoder: Turns images into the network's inputs.
        network: Runs the programs.
        parser: Turns questions into programs, if the model has one.
        domain: Reads and scores the data.
        routine: The program of examples that bring none, as MAREO's do.
        training_images: The ids of the images in the files that it, or a model that it started
            from, was trained on.
        precision: That in which it answers. With "auto", its encoder and its network each use
            bfloat16 if the device has it and they are wide enough to gain.
    """

    precision: Precision = "float32"

    def __init__(
        self,
        spec: ModelSpec,
        domain: Domain,
        encoder: Encoder,
        network: Network,
        readouts: Readouts,
        executors: Registry[Callable[[], Executor]],
    ) -> None:
        super().__init__()
        self.domain: Domain = domain
        self.encoder: Encoder = encoder
        self.network: Network = network
        self.parser: QuestionParser | None = None
        self.routine: Program | None = (
            None if spec.routine is None else network.language.parse(spec.routine)
        )
        self.spec, self.readouts, self._executors = spec, readouts, executors
        self.training_record: Mapping[str, object] = {}  # for the card
        self.training_images: frozenset[str] = frozenset()
        self.calibration = Calibration()
        self.steps_supervised = True
        self._seen = SeenImages()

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

    @property
    def preprocessor(self) -> Preprocessor:
        return Preprocessor(
            domain=self.domain,
            language=self.language,
            vocabulary=self.network.vocabulary,
            readouts=self.readouts,
            answerable=frozenset(self.network.blueprint.readouts),
            modality=Modality.of(self.encoder, self.spec.encoder),
            routine=self.routine,
            text=self.spec.text,
        )

    def forward(self, inputs: Mapping[str, Tensor], programs: Sequence[Program]) -> Tensor:
        """The answers' logits, from a `Batch`'s inputs or others that the encoder takes."""
        return self.network(encode(lambda raw: {**raw, **self.encoder(raw)}, inputs), programs)

    if TYPE_CHECKING:
        __call__ = forward

    def read(
        self,
        questions: str | Path | None = None,
        *,
        scenes: str | Path | None = None,
        images: str | Path | None = None,
        features: str | Path | None = None,
        from_text: bool = False,
        executor: str | Executor = "neural",
    ) -> Iterator[Example | Invalid]:
        """Stream a dataset's examples, joined to whichever of the other files will be used.

        A question needs its program or its text. With ``from_text``, programs are not read.
        ``executor`` is the one that will answer them.
        """
        named = {"questions": questions, "scenes": scenes, "images": images, "features": features}
        paths = {name: expanded(path) for name, path in named.items() if path is not None}
        sources = Sources(
            **paths, programs="ignored" if from_text else "optional", more_questions=()
        )
        exact = self._executor(executor).reads_scenes and not (
            self.detects and (images or not scenes)
        )
        return self.preprocessor.read(sources, {"scenes" if exact else "inputs"})

    def predict(
        self,
        examples: Iterable[Example | Invalid],
        *,
        executor: str | Executor = "neural",
        parser: QuestionParser | None = None,
        batch_size: int = 64,
    ) -> Iterator[Prediction]:
        """A prediction for each example, in order. One that cannot run has an error instead.

        Args:
            examples: Those that have only their text are parsed first.
            executor: An `Executor` or a registered one's name. ``"neural"`` is the network.
                ``"symbolic"`` is exact, on what the detector sees (NS-VQA) or else on the scenes.
            parser: To use in place of the model's own.
            batch_size: Examples in a forward pass.
        """
        run = partial(self.run, executor=self._executor(executor))
        for chunk in chunks(examples, batch_size):
            self._stop_training()
            parsed = parse_examples(chunk, parser or self.parser, self.preprocessor, run)
            valid = [each.example for each in parsed if isinstance(each.example, Example)]
            answered = iter(each_or_error(run, valid))
            for each in parsed:
                result = each.example.error if isinstance(each.example, Invalid) else next(answered)
                if isinstance(result, Prediction):
                    evidence = joined(each.evidence, result.evidence, result.answer or "")
                    yield attrs.evolve(
                        result,
                        confidence=self.calibration.confidence(evidence),
                        warnings=each.warnings + result.warnings,
                        evidence=evidence,
                    )
                else:
                    yield Prediction(example=each.example, error=str(result))

    def evaluate(
        self,
        examples: Iterable[Example | Invalid],
        *,
        executor: str | Executor = "neural",
        parser: QuestionParser | None = None,
        batch_size: int = 64,
    ) -> Scores:
        """The domain's scores for `predict`'s answers, and measures of their confidence."""
        predictions = self.predict(
            examples, executor=executor, parser=parser, batch_size=batch_size
        )
        return scores_with_calibration(self.domain, predictions)

    def calibrate(
        self,
        examples: Iterable[Example | Invalid],
        *,
        executor: str | Executor = "neural",
        batch_size: int = 64,
    ) -> None:
        """Fit its confidence to how often it is right on these, which it must not have trained on.

        Only what they bear on is changed. So examples with programs and images can calibrate the
        detector's part, and others with text and scenes can then calibrate the parser's.
        """
        judged = [
            (each.evidence, each.answer == each.example.answer)
            for each in self.predict(examples, executor=executor, batch_size=batch_size)
            if each.evidence and isinstance(each.example, Example) and each.example.answer
        ]
        if not judged:
            raise NeurosymError("no example has both an answer and a prediction with a confidence")
        self.calibration = self.calibration.fitted(*zip(*judged, strict=True))

    def ask(
        self,
        image: str | Path | Image.Image | NDArray[np.uint8],
        text: str | Program | None = None,
        *,
        scene: str | Path | None = None,
        executor: str | Executor = "neural",
        parser: QuestionParser | None = None,
    ) -> Answer:
        """Answer one question, and keep every step.

        Args:
            image: A file, a Pillow image, or ``(row, column, 3)`` bytes.
            text: A question or a program. A model with a routine takes none.
            scene: A file with the image's true scene, to compare each step with.
            executor: As for `predict`.
            parser: To use in place of the model's own.
        """
        self._stop_training()
        chosen, preprocessor = self._executor(executor), self.preprocessor
        example = image_example(preprocessor, image, scene)
        picture = example.open_image()
        run = partial(self.run, executor=chosen)
        parsed = with_question(preprocessor, example, text, parser or self.parser, run)
        batch = self.encode([cast(Example, parsed.example)])
        layout = token_layout(batch, picture.width / picture.height)
        signs = tuple(image_warnings(preprocessor, picture, layout))
        untrained = () if self.steps_supervised else self.network.readouts_with_weights
        return Inspection(batch, layout, parsed, signs, self.calibration, untrained).answer(chosen)

    @torch.no_grad()
    def trace(self, example: Example) -> Trace:
        """Each step's output, read-out and attention on one example."""
        batch = self.encode([example])
        return self.network.trace(batch.inputs, batch.programs)[0]

    def save(self, folder: str | Path, *, copy_pretrained: bool = False) -> None:
        """Write a checkpoint for `load`, and a model card, into a new or empty folder.

        Frozen pretrained weights are only named, unless ``copy_pretrained`` is set.
        """
        parts = dict(self.named_children())
        write_checkpoint(
            expanded(folder),
            {
                "model": plain(self.spec),
                "training": self.training_record,
                "training_images": sorted(self.training_images),
                "steps_supervised": self.steps_supervised,
                "calibration": self.calibration.weights,
            },
            {name: each.state_dict() for name, each in parts.items()} if copy_pretrained else parts,
            card=model_card(Path(folder).name, self.spec, parts, self.training_record),
        )

    def batch(self, examples: Sequence[Example]) -> Batch:
        """The examples as padded tensors, on the model's device."""
        return collate(list(map(self.preprocessor, examples))).to(self.device)

    def encode(self, examples: Sequence[Example]) -> EncodedBatch:
        """The examples as an `Executor` takes them. Each needs its program."""
        self._stop_training()
        encoder, device, precision = self.encoder, self.device, self.precision
        examples = [self._seen.with_features(each, encoder, device, precision) for each in examples]
        return EncodedBatch(examples, self.preprocessor, encoder, self.network, device, precision)

    @torch.no_grad()
    def run(
        self, examples: Sequence[Example], *, executor: str | Executor
    ) -> list[Prediction | RecordError]:
        """One forward pass of `predict`, on examples that have their programs."""
        return predictions(self._executor(executor), self.encode(examples), examples)

    def _executor(self, executor: str | Executor) -> Executor:
        return self._executors[executor]() if isinstance(executor, str) else executor

    def _stop_training(self) -> None:
        if any(part.training for part in self.children()):
            self.eval()
