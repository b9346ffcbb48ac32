"""The figures of Yamada et al. (2022), which tmn_figures.toml holds."""

from pathlib import Path

import attrs

from neurosym.experiments.experiment import PUBLISHED
from neurosym.report.tables import Place
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml


@attrs.frozen
class _Figures:
    columns: list[str]
    rows: dict[str, list[float]]


def tmn_figures(table: str) -> dict[Place, float]:
    figures = convert(read_toml(Path(__file__).with_name("tmn_figures.toml"))[table], _Figures)
    return {
        (row + PUBLISHED, column): percent
        for row, percents in figures.rows.items()
        for column, percent in zip(figures.columns, percents, strict=False)
    }
