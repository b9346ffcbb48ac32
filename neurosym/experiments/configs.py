"""A config from a preset's name or a TOML file."""

from pathlib import Path

import attrs

from neurosym.experiments.presets import PRESETS
from neurosym.pipeline.config import TrainConfig
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, located, suggestion
from neurosym.support.reading import read_toml
from neurosym.support.resources import expanded

_NAME_OR_PATH = ("language", "library", "routine")


def load_config(source: str | Path, *, task: str | None = None) -> TrainConfig:
    """The preset of this name, or the config in this TOML file.

    A file may start from a preset or another file with ``extends``. Its relative paths start at
    its own folder. Give the ``task`` here rather than later, since ART's presets vary with it.
    """
    config = _load(source, Path(), (), task)
    return config if task is None else config.updated({"task": task})


def _load(
    source: str | Path, folder: Path, children: tuple[Path, ...], task: str | None
) -> TrainConfig:
    if isinstance(source, str) and (name := source.strip().casefold()) in PRESETS:
        return PRESETS[name](fold(task or ""))
    path = folder / expanded(source)
    if not path.is_file():
        hint = "" if path.suffix else suggestion(str(source), PRESETS)
        raise NeurosymError(f"{source} is neither a preset nor a file{hint}")
    if path.resolve() in children:
        raise NeurosymError(f"extending {source} makes a cycle")
    data = read_toml(path)
    fields = {fold(key): value for key, value in data.items()}
    with located(path):
        if len(fields) < len(data):
            raise NeurosymError("a key is given twice, in different spellings")
        base, task = TrainConfig(), task or str(fields.get("task", ""))
        if (parent := fields.pop("extends", None)) is not None:
            base = _load(str(parent).strip(), path.parent, (*children, path.resolve()), task)
        config = base.updated(fields)

    anchored = {
        key: path.parent / value
        for key, value in attrs.asdict(config).items()
        if key in fields and value is not None and _is_relative_path(key, value, path.parent)
    }
    return config.updated(anchored)


def _is_relative_path(key: str, value: object, folder: Path) -> bool:
    """Some fields hold a registered name, unless there is a file of that name."""
    if key == "init_from" and isinstance(value, Path):
        return len(value.parts) > 1 or (folder / value).exists()
    return isinstance(value, Path) or (key in _NAME_OR_PATH and (folder / str(value)).is_file())
