from pathlib import Path
from typing import Annotated

import attrs
import tyro

from neurosym.cli.flags import Device, Plugins
from neurosym.experiments.cells import TableFlags
from neurosym.model.registries import Registries
from neurosym.support.errors import NeurosymError, suggestion


def reproduce(
    table: str,
    /,
    *,
    out: Path,
    selection: Annotated[TableFlags, tyro.conf.arg(name="")],
    seed: int | None = None,
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Run one of the papers' experiments. A finished cell is never run again.

    Args:
        table: Of the TMN paper: closure, cogent, libraries, tmn-ablations, depth, features or gqa.
            Of MAREO's: svrt, art, mareo-ablations, zero-shot, composition or robustness.
        out: A folder for the table and its runs. Tables that share one share their runs.
        seed: Short for --seeds with one seed.
    """
    from neurosym.experiments.art_tables import ART_TABLES
    from neurosym.experiments.cache import RunCache
    from neurosym.experiments.svrt_tables import SVRT_TABLES
    from neurosym.experiments.tmn_tables import TMN_TABLES
    from neurosym.training.distributed import is_distributed

    tables = TMN_TABLES | SVRT_TABLES | ART_TABLES
    if table not in tables:
        raise NeurosymError(f"there is no table named {table!r}{suggestion(table, tables)}")
    if is_distributed():
        raise NeurosymError("reproduce is one process; run several, with other --models or --seeds")
    if seed is not None:
        if selection.seeds != TableFlags().seeds:
            raise NeurosymError("give either --seed or --seeds")
        selection = attrs.evolve(selection, seeds=(seed,))
    cache = RunCache(out, device, Registries(plugin))
    print(tables[table].run(table, selection, cache).markdown(), end="")
    return 0
