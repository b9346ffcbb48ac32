"""Executors: the ways of running a batch of programs."""

import abc
import functools
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager

import attrs
import torch
from torch import Tensor

from neurosym.data.batching import collate
from neurosym.data.boxes import scene_boxes, showing_tokens
from neurosym.data.domain import Domain
from neurosym.data.examples import Example
from neurosym.engine.network import Network
from neurosym.engine.trace import Trace
from neurosym.language.program import Program
from neurosym.model.config import Precision
from neurosym.model.precision import autocast, encoded, resolved
from neurosym.model.preprocessing import Preprocessor
from neurosym.model.readout import Decoded
from neurosym.nn.encoders import Encoder
from neurosym.support.errors import RecordError, located


class EncodedBatch:
    """Some examples as a model sees them. The encoder runs once, when its output is first needed.

    Attributes:
        examples: They have no answers.
        programs: One for each example.
        network: The model's.
        domain: The model's.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        preprocessor: Preprocessor,
        encoder: Encoder,
        network: Network,
        device: torch.device,
        precision: Precision = "float32",
    ) -> None:
        self.examples: Sequence[Example] = [attrs.evolve(each, answer=None) for each in examples]
        self.network: Network = network
        self.domain: Domain = preprocessor.domain
        self.preprocessor, self._encoder, self._device = preprocessor, encoder, device
        self._precision = precision
        with located(examples[0].place):
            self.programs: Sequence[Program] = list(map(preprocessor.program_of, examples))

    @functools.cached_property
    @torch.no_grad()
    def inputs(self) -> Mapping[str, Tensor]:
        """The network's inputs, with a row for each example."""
        rows = list(map(self.preprocessor, self.examples))
        subjects = [each.subject for each in self.examples]
        batch = collate(rows, subjects).to(self._device)
        return batch.encoded(functools.partial(encoded, self._encoder, self._precision))

    def autocast(self) -> AbstractContextManager[None]:
        """Within it, the network computes in the model's precision."""
        return autocast(self._device, resolved(self._precision, [self.network], self._device))

    @property
    def detected(self) -> bool:
        """Whether the `scenes` are what a detector sees in the images."""
        modality = self.preprocessor.modality
        return modality.detects and not modality.reads_scene_of(self.examples[0])

    @functools.cached_property
    def scenes(self) -> Sequence[object]:
        """What the model's detector sees, or else the examples' own scenes."""
        if not self.detected:
            return [each.scene for each in self.examples]
        tokens, found = self.inputs["features"].float().cpu(), self.inputs["mask"].cpu()
        pairs = zip(tokens.numpy(), found.numpy(), strict=True)
        return [self.domain.perceived_scene(each[mask]) for each, mask in pairs]

    def decode(self, logits: Tensor, example: int, step: int = -1) -> Decoded:
        """The value that the logits of one example's step stand for, by that step's read-out."""
        type_name, readouts = self.programs[example].steps[step].type, self.preprocessor.readouts
        if (readout := readouts.of(type_name)) is None:
            return Decoded(None)
        logits, mask = logits.float().cpu(), self.inputs.get("mask")
        if readout.over_objects and mask is not None and mask.shape[1:] == logits.shape:
            logits = logits.where(mask[example].bool().cpu(), -torch.inf)
        return readout.decode(logits, readouts.types[type_name], self.programs[example].steps[step])

    def token_names(self, example: int) -> Sequence[str]:
        return (
            self._encoder.token_names(self.inputs["features"][example])
            if "features" in self.inputs
            else ()
        )

    def tokens_by_object(self, example: int) -> list[frozenset[int]]:
        """For each object of an example's true scene, the tokens that show it."""
        boxes = scene_boxes(
            self.domain, self.examples[example].scene, self.preprocessor.modality.aspect
        )
        own = {name: each[example, None] for name, each in self.inputs.items()}
        shows = showing_tokens(boxes[None].to(self._device), own)[0].cpu()
        return [frozenset(row.nonzero().flatten().tolist()) for row in shows]


@attrs.frozen(kw_only=True, eq=False)
class Execution:
    """What an executor made of one program. An object is its index among those that the model saw.

    Attributes:
        answer: The last step's value, such as ``"red"``, ``3``, ``True`` or ``{0, 4}``.
        confidence: From 0 to 1.
        steps: Every step's value, with None for one that is not known.
        warnings: Reasons to doubt the answer.
        trace: A network's outputs and attention, for the report.
    """

    answer: object
    confidence: float | None = None
    steps: Sequence[object] = ()
    warnings: Sequence[str] = ()
    trace: Trace | None = None


class Executor(abc.ABC):
    """Runs programs on a batch. `Model.predict`, `Model.evaluate` and `Model.ask` take any.

    Attributes:
        reads_scenes: Whether it works from `EncodedBatch.scenes`, and not from the network's
            inputs. Unless a detector gives those, the true scenes are then read.
        title: What a report calls it.
    """

    reads_scenes: bool = False
    title: str = ""

    @abc.abstractmethod
    def run(self, batch: EncodedBatch, *, steps: bool) -> Sequence[Execution | RecordError]:
        """A result for each program, in order. Every step's value is wanted only with ``steps``.

        It may also raise a `RecordError`. The batch is then split to find the examples at fault.
        """
