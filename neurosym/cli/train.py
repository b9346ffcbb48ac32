import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import attrs
import tyro

import neurosym as ns
from neurosym.cli.flags import Device, Plugins, parse
from neurosym.experiments.presets import PRESETS
from neurosym.pipeline.config import TrainConfig
from neurosym.support.errors import NeurosymError


def run(arguments: Sequence[str]) -> int:
    # The preset, for its task, gives every other flag its default, so those two are read first.
    named = bool(arguments) and not arguments[0].startswith("-")
    if not named and not {"-h", "--help"} & set(arguments):
        raise NeurosymError(f"name a config file or a preset first: {', '.join(PRESETS)}")
    early = argparse.ArgumentParser(prog="neurosym train", add_help=False, allow_abbrev=False)
    early.add_argument("--task")
    task = early.parse_known_args(arguments)[0].task
    base = ns.load_config(arguments[0], task=task) if named else TrainConfig()

    def train(
        source: Annotated[str, tyro.conf.arg(help=f"A config file, or {', '.join(PRESETS)}.")],
        /,
        *,
        out: Path,
        resume: bool = False,
        device: Device = None,
        plugin: Plugins = (),
        config: Annotated[TrainConfig, tyro.conf.arg(name="")] = base,
    ) -> int:
        """Train a model. Flags override the preset or the file.

        Args:
            out: The run's folder.
            resume: Go on from the run's last checkpoint, if it has one.
        """
        fields = attrs.asdict(config).items()
        changes = {name: value for name, value in fields if value != getattr(base, name)}
        registries = ns.Registries(plugin)
        ns.train(base.updated(changes), out, resume=resume, device=device, registries=registries)
        if os.environ.get("RANK", "0") == "0":
            print(out)
        return 0

    return parse("train", train, arguments)
