import argparse
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

import attrs
import tyro

import neurosym as ns
from neurosym.cli.flags import Callbacks, Compile, Device, Plugins, Settings, call_with_flags
from neurosym.cli.logs import advising_on_interruption, is_main_process
from neurosym.model.config import TrainConfig
from neurosym.model.registries import Registries, make_callbacks
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, located
from neurosym.support.settings import require_known


def run(arguments: Sequence[str]) -> int:
    # The preset, for its task, gives every other flag its default, so those are read first.
    early = argparse.ArgumentParser(prog="neurosym train", add_help=False, allow_abbrev=False)
    early.add_argument("--task")
    early.add_argument("--plugin", nargs="*", action="extend", default=[])
    flags, _ = early.parse_known_args(arguments)
    registries = ns.Registries(flags.plugin)
    base, presets = TrainConfig(precision="auto"), ", ".join(registries.presets)
    if arguments and not arguments[0].startswith("-"):
        base = ns.load_config(arguments[0], task=flags.task, registries=registries)
        with located(arguments[0]):
            registries.tasks[base.supervision]
    elif not {"-h", "--help"} & set(arguments):
        raise NeurosymError(f"name a config file or a preset first: {presets}")

    def train(
        source: Annotated[str, tyro.conf.arg(help=f"A config file, or {presets}.")],
        /,
        *,
        out: Path,
        resume: bool = False,
        callback: Callbacks = (),
        callback_settings: Settings = {},  # noqa: B006 - never changed
        compile: Compile = False,
        device: Device = None,
        plugin: Plugins = (),
        config: Annotated[TrainConfig, tyro.conf.arg(name="")] = base,
    ) -> int:
        """Train a model. Flags override the preset or the file.

        Args:
            out: The run's folder.
            resume: Go on from the run's last checkpoint, if it has one.
            callback_settings: For the callbacks that take them.
        """
        fields = attrs.asdict(config).items()
        changes = {name: value for name, value in fields if value != getattr(base, name)}
        config = base.updated(changes)
        _require_taken(
            {*map(fold, changes.get("settings", ()))} & {*config.settings}, config, registries
        )
        callbacks = make_callbacks(registries, callback, callback_settings)
        with advising_on_interruption("add --resume"):
            ns.train(
                config,
                out,
                resume=resume,
                device=device,
                registries=registries,
                callbacks=callbacks,
                compile=compile,
            )
        if is_main_process():
            print(out)
        return 0

    return call_with_flags("train", train, arguments)


def _require_taken(settings: Collection[str], config: TrainConfig, registries: Registries) -> None:
    """A library may ignore a preset's settings, but not those that were just typed."""
    from neurosym.engine.blueprint import known_settings  # only now, so that --help is quick
    from neurosym.engine.library import read_library

    if settings:
        library = read_library(config.library, registries.libraries)
        with located(f"library {config.library}"):
            require_known(settings, known_settings(library, registries.kinds))
