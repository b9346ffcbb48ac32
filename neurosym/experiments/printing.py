"""A table of accuracies as Markdown, JSON and a plot."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev
from textwrap import fill

import attrs
from matplotlib.figure import Figure

from neurosym.model.experiment import Place
from neurosym.support.markdown import escaped
from neurosym.support.writing import replacing_file, write_errors, write_json


@attrs.frozen(kw_only=True)
class Table:
    """``accuracies`` has a fraction for each seed, and the ``cited`` ones are other people's.

    Rows and columns are in order of appearance.
    """

    title: str
    corner: str
    accuracies: Mapping[Place, Sequence[float]]
    cited: Container[Place] = ()
    caption: str = ""

    @property
    def rows(self) -> list[str]:
        return list(dict.fromkeys(row for row, _ in self.accuracies))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for _, column in self.accuracies))

    def markdown(self) -> str:
        """Percentages: the mean over seeds, and their standard deviation if there are several."""
        lines = [
            [escaped(each) for each in (self.corner, *self.columns)],
            ["---", *["---:"] * len(self.columns)],
        ]
        for row in self.rows:
            entries = (self.accuracies.get((row, column), ()) for column in self.columns)
            lines.append([escaped(row), *map(_percent, entries)])
        table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"{table}\n{self.caption}\n" if self.caption else table

    def save(self, folder: Path, name: str, details: object) -> None:
        """Write ``NAME.md``, ``NAME.png`` and ``NAME.json``, which also holds the ``details``."""
        with replacing_file(folder / f"{name}.md") as file:
            file.write(f"# {self.title}\n\n{self.markdown()}")
        entries = [
            {"row": row, "column": column, "mean": fmean(values), "accuracies": values}
            for (row, column), values in self.accuracies.items()
        ]
        heading = {"title": self.title, "caption": self.caption}
        write_json(folder / f"{name}.json", heading | {"table": entries, "cells": details})
        with write_errors(folder / f"{name}.png"):
            self._plot().savefig(folder / f"{name}.png", dpi=120)

    def _plot(self) -> Figure:
        rows, columns = self.rows, self.columns
        height = 2 + len(rows) * (0.15 + 0.13 * len(columns))
        figure = Figure(figsize=(9, height), layout="constrained")
        axes = figure.add_subplot(title=self.title, xlabel="accuracy (%)", xlim=(0, 107))
        figure.supxlabel(fill(self.caption, 130), fontsize="small")
        thickness = 0.8 / len(columns)
        for offset, column in enumerate(columns):
            filled = [row for row in rows if (row, column) in self.accuracies]
            values = [self.accuracies[row, column] for row in filled]
            bars = axes.barh(
                [rows.index(row) - 0.4 + (offset + 0.5) * thickness for row in filled],
                [100 * fmean(each) for each in values],
                thickness,
                xerr=[100 * stdev(each) if len(each) > 1 else 0 for each in values],
                label=column,
            )
            axes.bar_label(bars, fmt="%.1f", padding=2, fontsize="x-small")
            for row, bar in zip(filled, bars, strict=True):
                bar.set_alpha(0.4 if (row, column) in self.cited else 1)
        axes.set_yticks(range(len(rows)), [fill(row, 36) for row in rows], parse_math=False)
        axes.set_ylabel(self.corner)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        for label in figure.legend(loc="outside right upper").get_texts():
            label.set_parse_math(False)
        return figure


def _percent(values: Sequence[float]) -> str:
    if not values:
        return ""
    spread = f" ± {100 * stdev(values):.1f}" if len(values) > 1 else ""
    return f"{100 * fmean(values):.1f}{spread}"
