"""What the commands' flags have in common."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, TypeAlias

import tyro

from neurosym.model import config
from neurosym.support.conversion import Setting

Plugins: TypeAlias = Annotated[
    tuple[Path, ...],
    tyro.conf.arg(metavar="FILE.py ...", help="Python files that define register(registries)."),
]
Device: TypeAlias = Annotated[
    str | None, tyro.conf.arg(metavar="NAME", help="By default cuda, then mps, then cpu.")
]
Precision: TypeAlias = Annotated[
    config.Precision,
    tyro.conf.arg(help="auto is bfloat16 where the device has it and the model is wide enough."),
]
Compile: TypeAlias = Annotated[
    bool,
    tyro.conf.arg(help="Run the modules under torch.compile. It takes minutes, and is for GPUs."),
]
Executor: TypeAlias = Annotated[
    str,
    tyro.conf.arg(
        metavar="NAME",
        help="neural (the network), symbolic (exact, on the objects that are seen), or a plugin's.",
    ),
]
Callbacks: TypeAlias = Annotated[
    tuple[str, ...],
    tyro.conf.arg(metavar="NAME ...", help="Registered callbacks, such as tensorboard."),
]
Parser: TypeAlias = Annotated[
    str | None,
    tyro.conf.arg(metavar="NAME", help="A registered question parser, in place of the model's."),
]
Settings: TypeAlias = dict[str, Setting]

_LISTS = (
    r"plugin|callback|questions|freeze|parameters|(\w+-)?settings|tasks|models|sizes|holdouts|seeds"
    r"|methods|workloads|operations|also|encoders|row-names"
)
_rules = tyro.constructors.ConstructorRegistry()


def call_with_flags(name: str, command: Callable[..., int], arguments: Sequence[str]) -> int:
    """Call ``command`` with its parameters read from the arguments."""
    return tyro.cli(
        command,
        prog=f"neurosym {name}",
        args=_gather_repeats(arguments, _LISTS + ("|features" if name == "reproduce" else "")),
        registry=_rules,
        config=(tyro.conf.AvoidSubcommands,),
    )


@_rules.primitive_rule
def _settings_rule(
    info: tyro.constructors.PrimitiveTypeInfo,
) -> tyro.constructors.PrimitiveConstructorSpec[Settings] | None:
    if info.type != Settings:
        return None
    return tyro.constructors.PrimitiveConstructorSpec(
        nargs="*",
        metavar="NAME=VALUE ...",
        instance_from_str=_read_settings,
        is_instance=lambda value: isinstance(value, dict),
        str_from_instance=lambda table: [f"{name}={value}" for name, value in table.items()],
    )


def _read_settings(pairs: list[str]) -> Settings:
    for pair in pairs:
        if "=" not in pair:
            raise ValueError(f"expected NAME=VALUE, found {pair!r}")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


def _gather_repeats(arguments: Sequence[str], lists_pattern: str) -> list[str]:
    """Read ``--freeze a --freeze b`` as ``--freeze a b``; tyro would keep only the last."""
    groups: list[list[str]] = [[]]
    lists: dict[str, list[str]] = {}
    current = groups[0]
    for argument in arguments:
        flag, joined, value = argument.partition("=")
        if not argument.startswith("--"):
            current.append(argument)
        elif re.fullmatch(lists_pattern, flag[2:].replace("_", "-")):
            current = lists.setdefault(flag, [flag])
            current += [value] if joined else []
        else:
            groups.append(current := [argument])
    return [argument for group in (*groups, *lists.values()) for argument in group]
