"""A picture of where a model looked: a row for each example, and a column for each map."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neurosym.data.transforms.noise import Pixels
from neurosym.support.errors import NeurosymError
from neurosym.support.writing import replacing_file

_FORMATS = ("png", "pdf", "svg")
_PANEL_INCHES = 1.6
_FONT_SIZE = 8


@attrs.frozen(kw_only=True, eq=False)
class Heatmap:
    """``values`` is ``(row, column)``, over the pixels or a coarser grid of the same area."""

    subject: str
    kind: str
    values: Pixels
    step: int | None = None
    signed: bool = False

    @property
    def title(self) -> str:
        return f"{self.subject}\n{self.kind}"


@attrs.frozen(kw_only=True, eq=False)
class Explanation:
    """One row of the picture.

    Attributes:
        name: The example's id.
        prediction: The model's answer.
        probability: What the model gives that answer.
        answer: The right one, if known.
        stimulus: ``(row, column)`` foreground from 0 to 1.
        maps: What to lay over the stimulus, each in a column of its own.
    """

    name: str
    prediction: str
    probability: float
    answer: str | None = None
    stimulus: Pixels
    maps: tuple[Heatmap, ...]


def picture_format(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in _FORMATS:
        raise NeurosymError("a picture's name must end in .png, .pdf or .svg", at=path)
    return suffix


def save_picture(explanations: Sequence[Explanation], path: Path) -> None:
    with replacing_file(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a box in a file name does no harm
        draw(explanations).savefig(file.buffer, format=picture_format(path), dpi=150)


def draw(explanations: Sequence[Explanation]) -> Figure:
    columns = 1 + max(len(each.maps) for each in explanations)
    aspect = max(each.stimulus.shape[0] / each.stimulus.shape[1] for each in explanations)
    size = columns * _PANEL_INCHES + 0.4, len(explanations) * (aspect * _PANEL_INCHES + 0.55)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.add_gridspec(len(explanations), columns)
    for row, explanation in enumerate(explanations):
        axes = figure.add_subplot(grid[row, 0])
        _label(axes, _verdict(explanation))
        axes.set_ylabel(_fitted(explanation.name), fontsize=_FONT_SIZE, parse_math=False)
        axes.imshow(explanation.stimulus, cmap="gray_r", vmin=0, vmax=1)
        for column, heatmap in enumerate(explanation.maps, start=1):
            axes = figure.add_subplot(grid[row, column])
            _label(axes, heatmap.title)
            _overlay(axes, heatmap, explanation.stimulus)
    return figure


def _fitted(name: str) -> str:
    """The end of a file's path, on two lines at most, without any bytes that are not text."""
    return textwrap.fill(name.encode(errors="replace").decode()[-48:], 24)


def _verdict(explanation: Explanation) -> str:
    verdict = f"predicts {explanation.prediction} ({explanation.probability:.0%})"
    return verdict if explanation.answer is None else f"{verdict}\nlabel {explanation.answer}"


def _label(axes: Axes, title: str) -> None:
    axes.set_title(title, fontsize=_FONT_SIZE, parse_math=False)
    axes.set(xticks=[], yticks=[])


def _overlay(axes: Axes, heatmap: Heatmap, stimulus: Pixels) -> None:
    sizes = np.abs(heatmap.values[heatmap.values != 0])
    top = np.quantile(sizes, 0.99) if sizes.size else 1.0  # lest a few pixels set the whole scale
    axes.set_xlabel(f"peak {sizes.max(initial=0):.2g}", fontsize=_FONT_SIZE, color="gray")
    colours, bottom = ("RdBu_r", -top) if heatmap.signed else ("Oranges", 0)
    area = (0, stimulus.shape[1], stimulus.shape[0], 0)
    axes.imshow(heatmap.values, cmap=colours, vmin=bottom, vmax=top, extent=area)
    # Signed values lie on the foreground itself, which must not hide them.
    foreground = np.zeros((*stimulus.shape, 4))
    foreground[..., 3] = stimulus.clip(0, 1) * (0.15 if heatmap.signed else 0.6)
    axes.imshow(foreground, extent=area)
