"""From an answer to the contents of its report."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image
from torch import Tensor

from neurosym.data.images import open_rgb
from neurosym.pipeline.inquiry import Inquiry, StepValue
from neurosym.pipeline.sight import as_set
from neurosym.report.page import Overlay, Page, Panel, Region

if TYPE_CHECKING:
    from neurosym.pipeline.answer import Answer


class Findings(NamedTuple):
    """By step: the true scene's value, whether the answer's agrees, and what makes no sense."""

    truth: Sequence[StepValue]
    agreement: Sequence[bool]
    failures: Mapping[int, str]


def page(answer: "Answer", inquiry: Inquiry, findings: Findings) -> Page:
    source, regions = inquiry.example.image, inquiry.sight.regions()
    assert source is not None
    image, overlays = open_rgb(source), [list[Overlay]() for _ in answer.values]
    if inquiry.model.routine and inquiry.model.encoder.image_size is None:
        image = _add_routine_maps(inquiry, overlays)
    elif len(inquiry.sight.shape) == 2 or len(regions):
        for index, value in enumerate(answer.values):
            attention = answer.trace.steps[index].attention if answer.trace else None
            overlays[index] += _token_overlays(inquiry, value, attention)

    def panel(index: int) -> Panel:
        agrees, difference = None, ""
        if index < len(findings.truth):
            agrees = findings.agreement[index]
            difference = _difference(inquiry, answer.values[index], findings.truth[index])
        replaced = index in inquiry.outputs or index in inquiry.values
        return Panel(
            value=answer.describe(index),
            agrees=agrees,
            difference=difference,
            note=findings.failures.get(index) or ("replaced" if replaced else ""),
            overlays=overlays[index],
        )

    panels = [panel(index) for index in range(len(answer.values))]
    sure = "" if answer.probability is None else f", with probability {answer.probability:.0%}"
    return Page(
        title=source.name if isinstance(source, Path) else "an image",
        image=image,
        question=answer.question,
        answer=answer.answer,
        basis=f"from the network{sure}" if answer.trace else "from the symbolic executor",
        warnings=answer.warnings,
        program=answer.program,
        panels=panels,
        regions=[Region(x=x, y=y, radius=radius) for x, y, radius in regions.tolist()],
        objects=answer.objects,
    )


def _difference(inquiry: Inquiry, own: StepValue, true: StepValue) -> str:
    if own is None or isinstance(own, str):
        return f"The executor has {true}."
    names = inquiry.model.domain.object_names(inquiry.example.scene)
    shown = {index: inquiry.sight.tokens_showing(index) for index in sorted(as_set(true))}
    lacking = [
        names[i] if names else f"object {i}"
        for i, each in shown.items()
        if not each or not each <= as_set(own)
    ]
    extra = as_set(own).difference(*filter(None, shown.values()))
    parts = [f"has the {', the '.join(lacking)}"] * bool(lacking)
    parts += [f"does not have {inquiry.sight.in_words(extra)}"] * bool(extra)
    return f"The executor {', and '.join(parts)}."


def _token_overlays(
    inquiry: Inquiry, value: StepValue, attention: Tensor | None
) -> Iterator[Overlay]:
    shape = inquiry.sight.shape
    count, selects = math.prod(shape), isinstance(value, int | frozenset)
    if selects:
        chosen = np.isin(np.arange(count), list(as_set(value))).astype(np.float32)
        yield Overlay(caption="selects", weights=chosen.reshape(shape), selects=True)

    workspace = 1 + math.prod(inquiry.sight.inputs["features"].shape[1:-1])
    if attention is None or attention.ndim != 3 or attention.shape[1] != workspace:
        return
    # A class is read from the head token, and a selection from the visual ones.
    weights = attention[:, 1 : 1 + count] if selects else attention[:, :1]
    read = attention.shape[2] // workspace * workspace  # the argument tokens come after these
    visual = weights.mean((0, 1))[:read].view(-1, workspace).sum(0)[1 : 1 + count]
    caption = f"attention ({float(visual.sum()):.0%} on the image)"
    yield Overlay(caption=caption, weights=visual.float().cpu().numpy().reshape(shape))


def _add_routine_maps(inquiry: Inquiry, overlays: Sequence[list[Overlay]]) -> Image.Image:
    """Returns the stimulus as the routine got it, which is what the maps lie over."""
    from neurosym.pipeline.attribution import explain  # slow to import

    explanation = explain(inquiry.model, inquiry.example, methods=())
    for heatmap in explanation.maps:
        assert heatmap.step is not None
        overlays[heatmap.step].append(Overlay(caption=heatmap.kind, weights=heatmap.values))
    ink = Image.fromarray(np.rint(255 * (1 - explanation.stimulus.clip(0, 1))).astype(np.uint8))
    return ink.resize((4 * ink.width, 4 * ink.height), Image.Resampling.NEAREST)
