"""An experiment: which cells a table has, and what is known to compare them with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import attrs

from neurosym.engine.blueprint import known_settings
from neurosym.engine.library import read_library
from neurosym.experiments.cache import RunCache
from neurosym.experiments.cells import Cell, Selection, TableFlags
from neurosym.experiments.printing import Place, Table
from neurosym.model.building import ModelBuilder
from neurosym.model.config import TrainConfig
from neurosym.model.loading import is_model, load
from neurosym.model.registries import Registries, load_language
from neurosym.support.errors import NeurosymError
from neurosym.support.settings import require_known

PUBLISHED = ", published"
"""A row whose name is another's and this is shown right under that one."""

_ALWAYS_TAKEN = "models", "also", "seeds", "steps", "batch_size", "settings", "test_size"


@attrs.frozen(kw_only=True)
class Experiment:
    """One of the papers' tables.

    Attributes:
        title: What it shows.
        corner: What its rows are.
        cells: Its cells for a selection.
        takes: The fields of a `Selection` that mean something to it, but not to every table.
        means: Extra rows or columns, each the mean of some others, and shown only if all those are.
        hidden: Columns that are measured only for a mean.
        published: Others' percentages, in rows or columns that are named for their source.
        caveat: Why ours are not comparable with those, unless they are from the user's data.
    """

    title: str
    corner: str
    cells: Callable[[Selection], Iterable[Cell]]
    takes: tuple[str, ...]
    means: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    hidden: Sequence[str] = ()
    published: Mapping[Place, float] = attrs.field(factory=dict)
    caveat: str = ""

    def run(self, name: str, selection: TableFlags, cache: RunCache) -> Table:
        """Measure the selected cells that are not yet finished, and save the table."""
        accuracies: dict[Place, list[float]] = {}
        details = []
        cells = self._checked_cells(name, selection, cache.registries)
        for number, (cell, seed) in enumerate(cells, 1):
            result = cache.measure(cell, seed, f"cell {number} of {len(cells)}")
            details.append({"row": cell.row, "column": cell.column, **attrs.asdict(result)})
            kind = cell.question_type
            score = result.by_type.get(kind) if kind else result.accuracy
            if score is not None:
                accuracies.setdefault((cell.row, cell.column), []).append(score)
        shown = self._with_published(self._with_means(accuracies))
        table = Table(
            title=self.title,
            corner=self.corner,
            accuracies=shown,
            cited=self.published.keys(),
            caption="" if selection.data else self.caveat,
        )
        table.save(cache.folder, name, details)
        return table

    def _with_means(self, measured: Mapping[Place, list[float]]) -> dict[Place, list[float]]:
        shown = {place: each for place, each in measured.items() if place[1] not in self.hidden}
        for name, members in self.means.items():
            spans = {(name, column): [(row, column) for row in members] for _, column in measured}
            spans |= {(row, name): [(row, column) for column in members] for row, _ in measured}
            for place, span in spans.items():
                if all(each in measured for each in span):
                    by_seed = zip(*(measured[each] for each in span), strict=True)
                    shown[place] = list(map(fmean, by_seed))
        return shown

    def _with_published(self, ours: Mapping[Place, list[float]]) -> dict[Place, list[float]]:
        rows, columns = {row for row, _ in ours}, {column for _, column in ours}
        joined = dict(ours) | {
            (row, column): [percent / 100]
            for (row, column), percent in self.published.items()
            if row in rows or column in columns
        }
        order = list(dict.fromkeys(row.removesuffix(PUBLISHED) for row, _ in joined))
        places = sorted(joined, key=lambda place: order.index(place[0].removesuffix(PUBLISHED)))
        return {place: joined[place] for place in places}

    def _checked_cells(
        self, name: str, selection: TableFlags, registries: Registries
    ) -> list[tuple[Cell, int]]:
        """A wrong flag is refused now, and not hours into the table."""
        for field, value in attrs.asdict(selection).items():
            if value and field not in (*_ALWAYS_TAKEN, *self.takes):
                raise NeurosymError(f"the table {name} takes no --{field.replace('_', '-')}")
        flags, known = attrs.asdict(selection), partial(is_model, registries=registries)
        cells = {
            (cell.row, cell.column, seed): (_fitted(cell, selection, registries), seed)
            for seed in selection.seeds
            for cell in self.cells(Selection(**flags, seed=seed, is_model=known))
        }
        if not cells:
            raise NeurosymError(f"the flags select no cell of the table {name}")
        taken: set[str] = set()
        for model, language in {cell.model: cell.language for cell, _ in cells.values()}.items():
            if isinstance(model, TrainConfig):
                ModelBuilder(model, registries)
                taken |= _known_settings(model, registries)
            elif language:
                _require_language(model, language, registries)
        if not taken and (selection.settings or selection.batch_size):
            raise NeurosymError("a trained model is only tested, so it takes no settings")
        require_known(selection.settings, taken)
        return list(cells.values())


def _require_language(model: Path, language: str, registries: Registries) -> None:
    known = load(model, device="cpu", registries=registries).language.schema
    if load_language(language, registries=registries).schema.operations.keys() - known.operations:
        raise NeurosymError(
            f"its language is {known.name}, and the table's is {language}", at=model
        )


def _fitted(cell: Cell, selection: TableFlags, registries: Registries) -> Cell:
    """Rows share their settings, and each keeps those that its library takes.

    Those in a user's own library file come before the table's, though not before ``--settings``.
    """
    if not isinstance(config := cell.model, TrainConfig):
        return cell
    known = _known_settings(config, registries)
    if config.library not in registries.libraries:
        own = read_library(config.library, registries.libraries).settings
        known -= own.keys() - selection.settings.keys()
    settings = {name: value for name, value in config.settings.items() if name in known}
    return attrs.evolve(cell, model=attrs.evolve(config, settings=settings))


def _known_settings(config: TrainConfig, registries: Registries) -> set[str]:
    return known_settings(read_library(config.library, registries.libraries), registries.kinds)
