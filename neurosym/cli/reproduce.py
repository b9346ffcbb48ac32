from pathlib import Path
from typing import Annotated

import attrs
import tyro

from neurosym.cli.flags import Callbacks, Device, Plugins, Settings
from neurosym.cli.logs import advising_on_interruption
from neurosym.model.experiment import TableFlags
from neurosym.model.registries import Registries, make_callbacks
from neurosym.support.errors import NeurosymError


def reproduce(
    table: str,
    /,
    *,
    out: Path,
    selection: Annotated[TableFlags, tyro.conf.arg(name="")],
    seed: int | None = None,
    callback: Callbacks = (),
    callback_settings: Settings = {},  # noqa: B006 - never changed
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Run one of the papers' experiments. A finished cell is never run again.

    Args:
        table: Of the TMN paper: overall, closure, cogent, libraries, tmn-ablations, depth, features
            or gqa. Of MAREO's: svrt, art, art-noise, mareo-ablations, zero-shot, composition,
            robustness or abstract-variable. Ours: svrt-noise or similarity-ablations.
            Or a plugin's.
        out: A folder for the table and its runs. Tables that share one share their runs.
        seed: Short for --seeds with one seed.
        callback_settings: For the callbacks that take them.
    """
    from neurosym.experiments.cache import RunCache  # only now, so that --help is quick
    from neurosym.experiments.running import run_experiment
    from neurosym.training.distributed import is_distributed

    registries = Registries(plugin)
    experiment = registries.tables[table]
    make_callbacks(registries, callback, callback_settings)  # refuses a wrong one before any work
    if is_distributed():
        raise NeurosymError("reproduce is one process; run several, with other --models or --seeds")
    if seed is not None:
        if selection.seeds != TableFlags().seeds:
            raise NeurosymError("give either --seed or --seeds")
        selection = attrs.evolve(selection, seeds=(seed,))
    cache = RunCache(out, device, registries, callback, callback_settings)
    with cache.claimed(table, selection), advising_on_interruption("run the same command again"):
        print(run_experiment(experiment, table, selection, cache).markdown(), end="")
    return 0
