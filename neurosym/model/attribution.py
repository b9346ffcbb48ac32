"""Where in its image a routine looked at each step, and which pixels decided its answer."""

import math
from collections.abc import Collection, Iterator, Sequence
from types import ModuleType
from typing import Literal, TypeAlias, get_args

import torch
from einops import rearrange
from torch import Tensor

from neurosym.data.transforms.noise import Pixels
from neurosym.engine.trace import StepTrace
from neurosym.engine.values import leaves
from neurosym.explain.image_flow import ImageFlow
from neurosym.explain.saliency import Explanation, Heatmap
from neurosym.language.program import Program, Ref
from neurosym.model.executor import EncodedBatch
from neurosym.model.preprocessing import Preprocessor
from neurosym.support.errors import NeurosymError, suggestion
from neurosym.support.extras import import_extra

Method: TypeAlias = Literal["saliency", "integrated-gradients", "smoothgrad"]
METHODS: tuple[Method, ...] = get_args(Method)

_PATH_POINTS = (64, 256, 1024)
_TOLERANCE = 0.05
_NOISY_COPIES = 32
_NOISE = 0.03  # a standard deviation, where foreground is 1
_BATCH_SIZE = 16


def explain(
    batch: EncodedBatch,
    *,
    methods: Sequence[Method] = METHODS,
    operations: Collection[str] = (),
) -> Explanation:
    """A map for each step that looks at the image, and then one for each method.

    Args:
        batch: One example. For multiple choice, the maps are of the candidate that is chosen.
        methods: How to attribute the predicted answer's logit. SmoothGrad draws from torch's RNG.
        operations: Show the steps of these operations, in place of those that look.
    """
    probe = _Probe(batch)
    used = {step.operation for step in probe.routine.steps}
    for name in operations:
        if name not in used:
            raise NeurosymError(f"the routine has no step {name}{suggestion(name, used)}")
    # cuDNN has no backward pass for a recurrent layer in eval mode.
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        maps = (*probe.step_maps(operations), *map(probe.answer_map, methods))
    return Explanation(
        name=batch.examples[0].id,
        prediction=probe.prediction,
        probability=probe.probability,
        stimulus=probe.laid_out(probe.images),
        maps=maps,
    )


def require_routine(preprocessor: Preprocessor) -> Program:
    """The model's routine, if it has one and no encoder comes before it."""
    if preprocessor.routine is None or preprocessor.modality.kind != "scenes":
        raise NeurosymError(
            "explain needs a model that runs a routine on images, such as MAREO; "
            "for the steps of any other, use ask --report"
        )
    return preprocessor.routine


class _Probe:
    """A model on one example, as a function of its ``(1, layer, row, column)`` images.

    A layer is a candidate of the ``"stimuli"``, or else one of the ``"objects"``.
    """

    def __init__(self, batch: EncodedBatch) -> None:
        self.routine = require_routine(batch.preprocessor)
        self._network, self._inputs = batch.network, dict(batch.inputs)
        self._name = "stimuli" if "stimuli" in self._inputs else "objects"
        if self._name not in self._inputs or self._inputs[self._name].ndim != 4:
            raise NeurosymError(
                "explain needs an input 'stimuli' or 'objects' of shape (layer, row, column), "
                f"but the model's domain gives {', '.join(map(repr, self._inputs))}"
            )
        self.images = self._inputs[self._name].detach().requires_grad_()
        self._inputs[self._name] = self.images
        with torch.no_grad():
            probabilities = self._logits(self.images)[0].softmax(0)
        self._target = int(probabilities.argmax())
        self.probability = float(probabilities[self._target])
        self.prediction = batch.network.vocabulary.answers[self._target]
        candidates = list(map(str, range(self.images.shape[1] if self._name == "stimuli" else 0)))
        choosing = len(candidates) > 1 and self.prediction in candidates
        self._candidate = int(self.prediction) if choosing else None

    def step_maps(self, operations: Collection[str]) -> Iterator[Heatmap]:
        (trace,) = self._network.trace(self._inputs, [self.routine])
        flow = ImageFlow(trace, self._candidate)
        named = [i for i in flow.reached if trace.steps[i].step.operation in operations]
        for index in named if operations else flow.looking():
            traced = trace.steps[index]
            if (weights := flow.attention(index)) is None:
                kind, values = "gradient", self._gradient(traced)
            else:
                rows = _grid_rows(len(weights), *self.laid_out(self.images).shape)
                kind, values = "attention", _pixels(weights.view(rows, -1))
            subject = f"{Ref(index)} {traced.step.label}"
            yield Heatmap(subject=subject, kind=kind, values=values, step=index)

    def answer_map(self, method: Method) -> Heatmap:
        captum = import_extra("captum.attr", "explain")
        saliency = captum.Saliency(self._logits)
        match method:
            case "saliency":
                values = saliency.attribute(self.images, target=self._target)
            case "smoothgrad":
                values = captum.NoiseTunnel(saliency).attribute(
                    self.images,
                    target=self._target,
                    nt_samples=_NOISY_COPIES,
                    nt_samples_batch_size=_BATCH_SIZE,
                    stdevs=_NOISE,
                )
            case "integrated-gradients":
                return self._integrated_gradients(captum)
            case _:
                raise NeurosymError(f"{method!r} is not a method{suggestion(method, METHODS)}")
        return Heatmap(subject="answer", kind=method, values=self.laid_out(values))

    def laid_out(self, images: Tensor) -> Pixels:
        """The chosen candidate, or else all the layers as tiles in reading order."""
        layers = images[0] if self._candidate is None else images[:, self._candidate]
        down = _grid_rows(len(layers), 1, 1)
        pattern = "(down across) row column -> (down row) (across column)"
        return _pixels(rearrange(layers, pattern, down=down))

    def _logits(self, images: Tensor) -> Tensor:
        size = len(images)
        inputs = {name: each.expand(size, *each.shape[1:]) for name, each in self._inputs.items()}
        return self._network(inputs | {self._name: images}, [self.routine] * size)

    def _integrated_gradients(self, captum: ModuleType) -> Heatmap:
        """From a blank image, on ever more points until they sum to the change in the logit.

        Context normalisation makes that path steep in places, so no one number of points will do.
        """
        for points in _PATH_POINTS:
            values, gap = captum.IntegratedGradients(self._logits).attribute(
                self.images,
                target=self._target,
                n_steps=points,
                internal_batch_size=_BATCH_SIZE,
                return_convergence_delta=True,
            )
            if converged := bool(gap.abs() <= _TOLERANCE * (values.sum() - gap).abs()):
                break
        subject = "answer" if converged else "answer (not converged)"
        return Heatmap(
            subject=subject, kind="integrated-gradients", values=self.laid_out(values), signed=True
        )

    def _gradient(self, traced: StepTrace) -> Pixels:
        """How fast each pixel changes the length of the step's output."""
        parts = [each.flatten() for each in leaves(traced.output) if isinstance(each, Tensor)]
        length = torch.cat(parts).norm()
        (gradient,) = torch.autograd.grad(
            length, self.images, retain_graph=True, materialize_grads=True
        )
        return self.laid_out(gradient.abs())


def _grid_rows(cells: int, height: int, width: int) -> int:
    """The rows of the grid whose cells come closest to square on an area of this shape."""
    divisors = (rows for rows in range(1, cells + 1) if cells % rows == 0)
    ideal = math.sqrt(cells * height / width)
    return min(divisors, key=lambda rows: abs(rows - ideal))


def _pixels(values: Tensor) -> Pixels:
    return values.detach().float().cpu().numpy()
