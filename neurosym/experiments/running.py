"""From an experiment and the user's flags to a finished table."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from statistics import fmean

import attrs

from neurosym.engine.blueprint import known_settings
from neurosym.engine.library import read_library
from neurosym.experiments.cache import RunCache
from neurosym.experiments.configs import load_config
from neurosym.experiments.printing import Table
from neurosym.model.building import ModelBuilder, make_part
from neurosym.model.config import TrainConfig
from neurosym.model.experiment import (
    PUBLISHED,
    Cell,
    Experiment,
    ModelSource,
    Place,
    Selection,
    TableFlags,
)
from neurosym.model.loading import is_model, load
from neurosym.model.registries import Registries, load_language
from neurosym.support.errors import NeurosymError, brief, located
from neurosym.support.settings import require_known

_EVERY_ROW = (
    "seeds",
    "steps",
    "batch_size",
    "settings",
    "test_size",
    "executor",
    "workers",
    "precision",
)
_ALWAYS_TAKEN = "models", "also", "row_names", *_EVERY_ROW


def run_experiment(
    experiment: Experiment, name: str, selection: TableFlags, cache: RunCache
) -> Table:
    """Measure the selected cells that are not yet finished, and save the table."""
    accuracies: dict[Place, list[float]] = {}
    details = []
    cells = _checked_cells(experiment, name, selection, cache.registries)
    names = _row_names(selection, [cell for cell, _ in cells])
    for number, (cell, seed) in enumerate(cells, 1):
        result = cache.measure(cell, seed, f"cell {number} of {len(cells)}")
        details.append(
            {
                "row": names.get(cell.row, cell.row),
                "column": cell.column,
                "executor": cell.executor,
                **attrs.asdict(result),
            }
        )
        kind = cell.question_type
        score = result.by_type.get(kind) if kind else result.accuracy
        if score is not None:
            accuracies.setdefault((cell.row, cell.column), []).append(score)
    shown = _with_published(experiment, _with_means(experiment, accuracies))
    executor = f", with the executor {selection.executor}" if selection.executor else ""
    table = Table(
        title=experiment.title + executor,
        corner=experiment.corner,
        accuracies={(names.get(row, row), column): each for (row, column), each in shown.items()},
        cited=experiment.published.keys(),
        caption=cells[0][0].caveat or ("" if selection.data else experiment.caveat),
    )
    table.save(cache.folder, name, details)
    if experiment.figure:
        models = {names[cell.row]: cache.model_of(cell) for cell, _ in cells}
        experiment.figure(models, cache.folder / f"{name}.png")
    return table


def _row_names(selection: TableFlags, cells: Iterable[Cell]) -> dict[str, str]:
    names = {cell.row: cell.row for cell in cells}
    for pair in selection.row_names:
        row, _, name = pair.rpartition("=")
        if row not in names or not name.strip():
            cause = (
                f"expected ROW=NAME, with one of the rows {', '.join(names)}; found {brief(pair)}"
            )
            raise NeurosymError(cause, at="--row-names")
        names[row] = name.strip()
    if len(set(names.values())) < len(names):
        raise NeurosymError("two rows would have the same name", at="--row-names")
    return names


def _with_means(
    experiment: Experiment, measured: Mapping[Place, list[float]]
) -> dict[Place, list[float]]:
    known = dict(measured)
    for name, members in experiment.means.items():
        spans = {(name, column): [(row, column) for row in members] for _, column in measured}
        spans |= {(row, name): [(row, column) for column in members] for row, _ in measured}
        for place, span in spans.items():
            if all(each in known for each in span):
                by_seed = zip(*(known[each] for each in span), strict=True)
                known[place] = list(map(fmean, by_seed))
    return {place: each for place, each in known.items() if place[1] not in experiment.hidden}


def _with_published(
    experiment: Experiment, ours: Mapping[Place, list[float]]
) -> dict[Place, list[float]]:
    rows, columns = {row for row, _ in ours}, {column for _, column in ours}
    joined = dict(ours) | {
        (row, column): [percent / 100]
        for (row, column), percent in experiment.published.items()
        if row in rows or column in columns
    }
    order = list(dict.fromkeys(row.removesuffix(PUBLISHED) for row, _ in joined))
    places = sorted(joined, key=lambda place: order.index(place[0].removesuffix(PUBLISHED)))
    return {place: joined[place] for place in places}


def _checked_cells(
    experiment: Experiment, name: str, selection: TableFlags, registries: Registries
) -> list[tuple[Cell, int]]:
    """A wrong flag is refused now, and not hours into the table."""
    for field, value in attrs.asdict(selection).items():
        if value and field not in (*_ALWAYS_TAKEN, *experiment.takes):
            raise NeurosymError(f"the table {name} takes no --{field.replace('_', '-')}")
    flags, known = attrs.asdict(selection), partial(_find, registries)
    cells = {
        (cell.row, cell.column, seed): (_fitted(cell, selection, registries), seed)
        for seed in selection.seeds
        for cell in experiment.cells(Selection(**flags, seed=seed, find=known))
    }
    if not cells:
        raise NeurosymError(f"the flags select no cell of the table {name}")
    taken: set[str] = set()
    for model, cell in {cell.model: cell for cell, _ in cells.values()}.items():
        if cell.language:
            with located(cell.row):
                _require_language(model, cell.language, registries)
        if isinstance(model, TrainConfig):
            ModelBuilder(model, registries)
            make_part(registries.tasks, model.supervision, model.supervision_settings)
            taken |= _known_settings(model, registries)
    if not taken and (selection.settings or selection.batch_size):
        raise NeurosymError("a trained model is only tested, so it takes no settings")
    require_known(selection.settings, taken)
    return list(cells.values())


def _find(registries: Registries, name: str, task: str) -> ModelSource | None:
    if is_model(name, registries):
        return Path(name)
    if name not in registries.presets:
        return None
    preset = load_config(name, task=task or None, registries=registries)
    # A routine or a library of the same name comes first, unless it is the preset's own.
    others = registries.routines if preset.routine else registries.libraries
    return None if name in others and name != (preset.routine or preset.library) else preset


def _require_language(model: ModelSource, language: str, registries: Registries) -> None:
    if isinstance(model, TrainConfig):
        known = load_language(model.language, registries=registries).schema
    else:
        known = load(model, device="cpu", registries=registries).language.schema
    if load_language(language, registries=registries).schema.operations.keys() - known.operations:
        raise NeurosymError(f"its language is {known.name}, and the table's is {language}")


def _fitted(cell: Cell, selection: TableFlags, registries: Registries) -> Cell:
    """Rows share their settings, and each keeps those that its library takes.

    Those in a user's own library file come before the table's, though not before ``--settings``.
    """
    cell = attrs.evolve(cell, executor=selection.executor or cell.executor)
    registries.executors[cell.executor]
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
