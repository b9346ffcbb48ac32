"""A program's graph as SVG. Values flow down, to the answer at the bottom."""

import html
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

_ROW, _BOX_HEIGHT, _GAP, _LETTER = 38, 24, 16, 7.3
_LONGEST_LABEL = 34
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Node(NamedTuple):
    """``title`` shows on hovering, and ``inputs`` are the indices of earlier nodes."""

    label: str
    title: str
    inputs: Sequence[int]


class _Corner(NamedTuple):
    x: float
    y: float


def draw_graph(nodes: Sequence[Node], css_classes: Sequence[str] = ()) -> str:
    """A page's style sheet can restyle it, by a class for each node if need be."""
    labels = [_shortened(f"{index} {node.label}") for index, node in enumerate(nodes)]
    box_width = round(_LETTER * max(map(len, labels)) + 14)
    places = _places(nodes)
    top = max(height for height, _ in places)
    corners = [
        _Corner(_GAP + lane * (box_width + _GAP), 2 + (top - height) * _ROW)
        for height, lane in places
    ]
    edges = [
        f'<path fill="none" stroke="gray" d="{_edge(corners[source], corner, box_width)}"/>'
        for node, corner in zip(nodes, corners, strict=True)
        for source in dict.fromkeys(node.inputs)
    ]
    boxes = [
        f'<g class="{html.escape(css_class)}"><title>{_escaped(node.title)}</title>'
        f'<rect x="{x}" y="{y}" width="{box_width}" height="{_BOX_HEIGHT}" rx="5" '
        f'fill="white" stroke="gray"/><text x="{x + 7}" y="{y + _BOX_HEIGHT / 2}" '
        f'dominant-baseline="central">{_escaped(label)}</text></g>'
        for node, label, (x, y), css_class in zip(
            nodes, labels, corners, css_classes or [""] * len(nodes), strict=True
        )
    ]
    width, height = max(x for x, _ in corners) + box_width + _GAP, top * _ROW + _BOX_HEIGHT + 4
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'style="min-width:{0.7 * width:.0f}px" font-family="monospace" font-size="12" role="img">'
        f"{''.join(edges)}{''.join(boxes)}</svg>"
    )


def _places(nodes: Sequence[Node]) -> list[tuple[int, int]]:
    """Each step's height above the answer, and its lane: its reader's, or the next free one."""
    heights, lanes = [0] * len(nodes), [0] * len(nodes)
    for index in reversed(range(len(nodes))):
        for source in nodes[index].inputs:
            heights[source] = max(heights[source], heights[index] + 1)
    taken: set[tuple[int, int]] = set()
    for index in sorted(range(len(nodes)), key=heights.__getitem__):
        free = (
            lane for lane in itertools.count(lanes[index]) if (heights[index], lane) not in taken
        )
        lanes[index] = next(free)
        taken.add((heights[index], lanes[index]))
        for slot, source in enumerate(nodes[index].inputs):
            if heights[source] == heights[index] + 1:
                lanes[source] = lanes[index] + slot
    return list(zip(heights, lanes, strict=True))


def _edge(source: _Corner, reader: _Corner, box_width: float) -> str:
    if reader.y - source.y > _ROW:  # go down the gap beside the boxes in between
        start, end = source.y + _BOX_HEIGHT / 2, reader.y - (_ROW - _BOX_HEIGHT) / 2
        return f"M{source.x},{start} h{-_GAP / 2} V{end} H{reader.x + box_width / 4} V{reader.y}"
    left, right = source.x + box_width / 2, reader.x + box_width / 2
    start = source.y + _BOX_HEIGHT
    return f"M{left},{start} C{left},{reader.y} {right},{start} {right},{reader.y}"


def _escaped(text: str) -> str:
    """XML has no way to write some characters, so those are spelt as in JSON."""
    return html.escape(_NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
