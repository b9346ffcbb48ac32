"""A config from a preset's name or a TOML file."""

from pathlib import Path

import attrs

from neurosym.model.config import TrainConfig
from neurosym.model.registries import Registries
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, suggestion
from neurosym.support.extends import read_extending
from neurosym.support.reading import read_toml
from neurosym.support.resources import expanded, hub_address

_NAME_OR_PATH = ("language", "library", "routine")


def load_config(
    source: str | Path, *, task: str | None = None, registries: Registries | None = None
) -> TrainConfig:
    """The preset of this name, or the config in this TOML file.

    A file may start from a preset or another file with ``extends``. Its relative paths start at
    its own folder. Give the ``task`` here rather than later, since ART's presets vary with it.
    """
    presets = (registries or Registries()).presets
    tasks = [task]  # the nearest file that names one decides for the preset that it extends

    def find(name: str | Path, beside: Path | None) -> Path | TrainConfig:
        if beside:
            tasks.extend(str(v) for k, v in read_toml(beside).items() if fold(k) == "task")
        if isinstance(name, str) and name in presets:
            return presets[name](fold(next(filter(None, tasks), "")))
        path = (beside.parent if beside else Path()) / expanded(name)
        if not path.is_file():
            hint = "" if path.suffix else suggestion(str(name), presets)
            raise NeurosymError(f"{name} is neither a preset nor a file{hint}")
        return path

    config = read_extending(source, find, _merged)
    return config if task is None else config.updated({"task": task})


def _merged(path: Path, table: dict[str, object], parent: TrainConfig | None) -> TrainConfig:
    config = (parent or TrainConfig(precision="auto")).updated(table)
    anchored = {
        key: path.parent / value
        for key, value in attrs.asdict(config).items()
        if key in table and value is not None and _is_relative_path(key, value, path.parent)
    }
    return config.updated(anchored)


def _is_relative_path(key: str, value: object, folder: Path) -> bool:
    """Some fields hold a registered name, unless there is a file of that name."""
    if key == "init_from" and isinstance(value, Path):
        return not hub_address(value) and (len(value.parts) > 1 or (folder / value).exists())
    return isinstance(value, Path) or (key in _NAME_OR_PATH and (folder / str(value)).is_file())
