"""An experiment: which cells a table has, and what is known to compare them with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

import attrs

from neurosym.experiments.cells import Cell, Workbench
from neurosym.experiments.selection import Selection
from neurosym.pipeline.building import ModelBuilder
from neurosym.report.tables import Place, Table
from neurosym.support.errors import NeurosymError


@attrs.frozen(kw_only=True)
class Experiment:
    """One of the papers' tables.

    Attributes:
        title: What it shows.
        corner: What its rows are.
        cells: Its cells for a selection and a seed.
        ignores: The fields of a `Selection` that mean nothing to it.
        groups: Extra rows, each the mean of some others. One is shown only if all those are.
        published: Others' percentages, in rows or columns that are named for their source.
    """

    title: str
    corner: str
    cells: Callable[[Selection, int], Iterable[Cell]]
    ignores: tuple[str, ...] = ("holdouts", "data", "even_only")
    groups: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    published: Mapping[Place, float] = attrs.field(factory=dict)

    def run(self, name: str, selection: Selection, workbench: Workbench) -> Table:
        """Measure the selected cells that are not yet finished, and save the table."""
        cells = self._checked_cells(name, selection, workbench)
        accuracies: dict[Place, list[float]] = {}
        details = []
        for cell in cells:
            result = workbench.measure(cell)
            accuracies.setdefault((cell.row, cell.column), []).append(result.accuracy)
            details.append({"row": cell.row, "column": cell.column, **attrs.asdict(result)})

        columns = dict.fromkeys(column for _, column in accuracies)
        for group, members in self.groups.items():
            for column in columns:
                if all((row, column) in accuracies for row in members):
                    by_seed = zip(*(accuracies[row, column] for row in members), strict=True)
                    accuracies[group, column] = list(map(fmean, by_seed))
        rows = {row for row, _ in accuracies}
        for (row, column), percent in self.published.items():
            if row in rows or column in columns:
                accuracies[row, column] = [percent / 100]

        table = Table(title=self.title, corner=self.corner, accuracies=accuracies)
        table.save(workbench.folder, name, details)
        return table

    def _checked_cells(self, name: str, selection: Selection, workbench: Workbench) -> list[Cell]:
        """A wrong flag is refused now, and not hours into the table."""
        for field in self.ignores:
            if getattr(selection, field):
                raise NeurosymError(f"the table {name} takes no --{field.replace('_', '-')}")
        cells = [cell for seed in selection.seeds for cell in self.cells(selection, seed)]
        if not cells:
            raise NeurosymError(f"the flags select no cell of the table {name}")
        for config in dict.fromkeys(cell.config for cell in cells):
            ModelBuilder(config, workbench.registries)
        return list({(cell.row, cell.column, cell.config.seed): cell for cell in cells}.values())
