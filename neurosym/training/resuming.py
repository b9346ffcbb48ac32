"""What a run must have in common with the command that resumes it."""

import logging
from collections.abc import Mapping
from pathlib import Path

import attrs

from neurosym.model.config import TrainConfig
from neurosym.model.model import Model
from neurosym.model.spec import ModelSpec
from neurosym.support.conversion import convert, plain
from neurosym.support.errors import NeurosymError, located
from neurosym.support.release import this_release
from neurosym.training.data import TrainingData
from neurosym.training.run import Run

logger = logging.getLogger(__name__)
_HOW_OFTEN = "log_every", "validate_every", "save_minutes"
_FREE = {*_HOW_OFTEN, "workers", "threads", "accumulate", "recompute"}
_IDENTITY = {"language", "library", "structure", "routine", "encoder", "domain", "task", "seed"}
_FIRST_RELEASE = "0.1.0"  # whose runs do not name it


def starting_release(manifest: Mapping[str, object]) -> str:
    """The release that started the run. A new run has an empty manifest."""
    return str(manifest.get("release", _FIRST_RELEASE)) if manifest else this_release()


def resumed_config(run: Run, config: TrainConfig) -> TrainConfig:
    """Presets are tuned between releases, so a run from another release keeps its own recipe."""
    manifest = run.last_checkpoint().manifest
    with located(run.folder):
        stored = convert(manifest.get("config"), TrainConfig)
    before, now = attrs.asdict(stored), attrs.asdict(config.updated({}))
    if config.precision == "auto":
        del now["precision"]
    release = starting_release(manifest)
    kept = {}
    for field in sorted(now.keys() - _FREE):
        if _absolute(before[field]) == _absolute(now[field]):
            continue
        is_file = isinstance(before[field], Path) or isinstance(now[field], Path)
        if release == this_release() or field in _IDENTITY or is_file:
            raise NeurosymError(
                f"it was started with {field} = {before[field]}, not {now[field]}; "
                "to train on with other settings, use --init-from",
                at=run.folder,
            )
        kept[field] = getattr(stored, field)
    if kept:
        own = ", ".join(f"{field} = {value}" for field, value in kept.items())
        logger.warning(f"{run.folder}: release {release} started it, so it keeps its own {own}")
    return attrs.evolve(config, **kept)


def _absolute(value: object) -> object:
    return value.resolve() if isinstance(value, Path) else value


def require_same_setup(run: Run, model: Model, data: TrainingData) -> None:
    """The config names files, which may have been edited since."""
    stored = run.last_checkpoint().manifest
    with located(run.folder):
        before, now = (
            plain(convert(each, ModelSpec)) for each in (stored.get("model"), plain(model.spec))
        )
        if not _unchanged(before, now) or stored.get("data") != data.fingerprint:
            raise _changed("routine, library, language or examples")
        for name, digest in convert(stored.get("files", {}), dict[str, str]).items():
            if data.files.get(name, digest) != digest:
                raise _changed(name)


def _changed(what: str) -> NeurosymError:
    advice = "to train on from its weights, use --init-from"
    return NeurosymError(f"its {what} have changed since it was started; {advice}")


def _unchanged(before: object, now: object, name: str = "") -> bool:
    """A kind may have gained settings since the release that stored ``before``."""
    if not (isinstance(before, Mapping) and isinstance(now, Mapping)):
        return before == now
    same_keys = before.keys() <= now.keys() if name == "settings" else before.keys() == now.keys()
    return same_keys and all(_unchanged(before[key], now[key], key) for key in before)
