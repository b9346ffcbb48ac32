"""Where to draw a program's steps and edges. Values flow down, to the answer at the bottom."""

import itertools
from typing import NamedTuple

from neurosym.language.program import Program

_ROW, _BOX_HEIGHT, _GAP, _LETTER = 38, 24, 16, 7.3
_LONGEST_LABEL = 34


class Box(NamedTuple):
    """``x`` and ``y`` are its top left corner."""

    label: str
    x: float
    y: float


class Graph(NamedTuple):
    """``boxes`` has an entry for each step, and ``edges`` are SVG paths."""

    width: float
    height: float
    box_width: float
    box_height: float
    boxes: list[Box]
    edges: list[str]


def lay_out(program: Program) -> Graph:
    labels = [_shortened(f"{index} {step.label}") for index, step in enumerate(program.steps)]
    box_width = round(_LETTER * max(map(len, labels)) + 14)
    places = _places(program)
    top = max(height for height, _ in places)
    boxes = [
        Box(label, _GAP + lane * (box_width + _GAP), 2 + (top - height) * _ROW)
        for label, (height, lane) in zip(labels, places, strict=True)
    ]
    edges = [
        _edge(boxes[source], boxes[index], box_width)
        for index, step in enumerate(program.steps)
        for source in dict.fromkeys(ref.step for ref in step.inputs)
    ]
    width = max(box.x for box in boxes) + box_width + _GAP
    return Graph(width, top * _ROW + _BOX_HEIGHT + 4, box_width, _BOX_HEIGHT, boxes, edges)


def _places(program: Program) -> list[tuple[int, int]]:
    """Each step's height above the answer, and its lane: its reader's, or the next free one."""
    heights, lanes = [0] * len(program), [0] * len(program)
    for index in reversed(range(len(program))):
        for source, _ in program.steps[index].inputs:
            heights[source] = max(heights[source], heights[index] + 1)
    taken: set[tuple[int, int]] = set()
    for index in sorted(range(len(program)), key=heights.__getitem__):
        free = (
            lane for lane in itertools.count(lanes[index]) if (heights[index], lane) not in taken
        )
        lanes[index] = next(free)
        taken.add((heights[index], lanes[index]))
        for slot, (source, _) in enumerate(program.steps[index].inputs):
            if heights[source] == heights[index] + 1:
                lanes[source] = lanes[index] + slot
    return list(zip(heights, lanes, strict=True))


def _edge(source: Box, reader: Box, box_width: float) -> str:
    if reader.y - source.y > _ROW:  # go down the gap beside the boxes in between
        start, end = source.y + _BOX_HEIGHT / 2, reader.y - (_ROW - _BOX_HEIGHT) / 2
        return f"M{source.x},{start} h{-_GAP / 2} V{end} H{reader.x + box_width / 4} V{reader.y}"
    left, right = source.x + box_width / 2, reader.x + box_width / 2
    start = source.y + _BOX_HEIGHT
    return f"M{left},{start} C{left},{reader.y} {right},{start} {right},{reader.y}"


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
