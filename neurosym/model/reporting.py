"""From an answer to the contents of its report."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from torch import Tensor

from neurosym.data.images import open_rgb
from neurosym.explain.page import Overlay, Page, Panel, Region
from neurosym.model.inspection import Findings, Inspection, StepValue, as_set


def page(inspection: Inspection, answer: Findings) -> Page:
    source, regions = inspection.example.image, inspection.perception.regions()
    assert source is not None
    image, overlays = open_rgb(source), [list[Overlay]() for _ in answer.values]
    if inspection.model.routine and inspection.model.encoder.image_size is None:
        image = _add_routine_maps(inspection, overlays)
    elif len(inspection.perception.shape) == 2 or len(regions):
        for index, value in enumerate(answer.values):
            attention = answer.trace.steps[index].attention if answer.trace else None
            overlays[index] += _token_overlays(inspection, value, attention)

    def panel(index: int) -> Panel:
        agrees, difference = None, ""
        if index < len(answer.truth):
            agrees = answer.agreement[index]
            difference = _difference(inspection, answer.values[index], answer.truth[index])
        replaced = index in inspection.outputs or index in inspection.values
        return Panel(
            value=inspection.describe(answer.values[index]),
            agrees=agrees,
            difference=difference,
            note=answer.failures.get(index) or ("replaced" if replaced else ""),
            overlays=overlays[index],
        )

    panels = [panel(index) for index in range(len(answer.values))]
    sure = "" if answer.probability is None else f", with probability {answer.probability:.0%}"
    return Page(
        title=source.name if isinstance(source, Path) else "an image",
        image=image,
        question=inspection.example.question,
        answer=panels[-1].value,
        basis=f"from the network{sure}" if answer.trace else "from the symbolic executor",
        warnings=[*inspection.warnings, *answer.failures.values()],
        program=inspection.program,
        panels=panels,
        regions=[Region(x=x, y=y, radius=radius) for x, y, radius in regions.tolist()],
        objects=inspection.perception.names,
    )


def _difference(inspection: Inspection, own: StepValue, true: StepValue) -> str:
    if own is None or isinstance(own, str):
        return f"The executor has {true}."
    names = inspection.model.domain.object_names(inspection.example.scene)
    shown = {index: inspection.perception.tokens_showing(index) for index in sorted(as_set(true))}
    lacking = [
        names[i] if names else f"object {i}"
        for i, each in shown.items()
        if not each or not each <= as_set(own)
    ]
    extra = as_set(own).difference(*filter(None, shown.values()))
    parts = [f"has the {', the '.join(lacking)}"] * bool(lacking)
    parts += [f"does not have {inspection.perception.in_words(extra)}"] * bool(extra)
    return f"The executor {', and '.join(parts)}."


def _token_overlays(
    inspection: Inspection, value: StepValue, attention: Tensor | None
) -> Iterator[Overlay]:
    shape = inspection.perception.shape
    count, selects = math.prod(shape), isinstance(value, int | frozenset)
    if selects:
        chosen = np.isin(np.arange(count), list(as_set(value))).astype(np.float32)
        yield Overlay(caption="selects", weights=chosen.reshape(shape), selects=True)

    workspace = 1 + math.prod(inspection.perception.inputs["features"].shape[1:-1])
    if attention is None or attention.ndim != 3 or attention.shape[1] != workspace:
        return
    # A class is read from the head token, and a selection from the visual ones.
    weights = attention[:, 1 : 1 + count] if selects else attention[:, :1]
    read = attention.shape[2] // workspace * workspace  # the argument tokens come after these
    visual = weights.mean((0, 1))[:read].view(-1, workspace).sum(0)[1 : 1 + count]
    caption = f"attention ({float(visual.sum()):.0%} on the image)"
    yield Overlay(caption=caption, weights=visual.float().cpu().numpy().reshape(shape))


def _add_routine_maps(inspection: Inspection, overlays: Sequence[list[Overlay]]) -> Image.Image:
    """Returns the stimulus as the routine got it, which is what the maps lie over."""
    from neurosym.model.attribution import explain  # slow to import

    explanation = explain(inspection.model, inspection.example, methods=())
    for heatmap in explanation.maps:
        assert heatmap.step is not None
        overlays[heatmap.step].append(Overlay(caption=heatmap.kind, weights=heatmap.values))
    foreground = Image.fromarray(
        np.rint(255 * (1 - explanation.stimulus.clip(0, 1))).astype(np.uint8)
    )
    return foreground.resize(
        (4 * foreground.width, 4 * foreground.height), Image.Resampling.NEAREST
    )
