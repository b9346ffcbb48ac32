"""From an executor's result to its report, with the pictures that only a report needs."""

import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from PIL import Image

from neurosym.data.calibration_metrics import as_percentage
from neurosym.explain.overlays import Overlay, attention_overlay, value_overlay
from neurosym.explain.page import Page, Panel
from neurosym.explain.tokens import TokenLayout
from neurosym.model.answer import Answer
from neurosym.model.executor import EncodedBatch, Execution, Executor


def report_page(
    batch: EncodedBatch,
    layout: TokenLayout,
    executor: Executor,
    result: Execution,
    panels: Sequence[Panel],
    answer: Answer,
) -> Page:
    (example,), (program,) = batch.examples, batch.programs
    image, overlays = example.open_image(), [list[Overlay]() for _ in panels]
    if batch.preprocessor.routine and batch.preprocessor.modality.kind == "scenes":
        image = _add_routine_maps(batch, overlays)
    elif len(layout.shape) == 2 or len(layout.boxes):
        for step, value in enumerate(answer.values):
            overlays[step] += _token_overlays(batch, layout, result, step, value)
    sure = f", with confidence {as_percentage(answer.confidence)}" if answer.confidence else ""
    return Page(
        title=example.id or "an image",
        image=image,
        question=example.question,
        answer=panels[-1].value,
        basis=f"from {executor.title or type(executor).__name__}{sure}",
        paraphrase=answer.paraphrase or "",
        runner_up=str(answer.runner_up or ""),
        warnings=answer.warnings,
        program=program,
        panels=[attrs.evolve(p, overlays=o) for p, o in zip(panels, overlays, strict=True)],
        layout=layout,
    )


def _token_overlays(
    batch: EncodedBatch, layout: TokenLayout, result: Execution, step: int, value: object
) -> Iterator[Overlay]:
    readout = batch.preprocessor.readouts.of(batch.programs[0].steps[step].type)
    weights = readout.highlight(value, layout) if readout and value is not None else None
    if weights is not None:
        yield value_overlay(weights, layout)
    if result.trace and (attention := result.trace.steps[step].attention) is not None:
        slots = math.prod(batch.inputs["features"].shape[1:-1])
        # A class is read from the head token, and a selection from the visual ones.
        if shown := attention_overlay(attention, layout, slots=slots, from_head=weights is None):
            yield shown


def _add_routine_maps(batch: EncodedBatch, overlays: Sequence[list[Overlay]]) -> Image.Image:
    """Returns the stimulus as the routine got it, which is what the maps lie over."""
    from neurosym.model.attribution import explain  # slow to import

    explanation = explain(batch, methods=())
    for heatmap in explanation.maps:
        assert heatmap.step is not None
        overlays[heatmap.step].append(Overlay(caption=heatmap.kind, weights=heatmap.values))
    grey = Image.fromarray(np.rint(255 * (1 - explanation.stimulus.clip(0, 1))).astype(np.uint8))
    return grey.resize((4 * grey.width, 4 * grey.height), Image.Resampling.NEAREST)
