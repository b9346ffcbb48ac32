"""Plug-ins' Python files."""

import importlib.util
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

from neurosym.support.errors import NeurosymError

_OWN_PACKAGE = Path(__file__).resolve().parents[1]


def import_plugin(path: Path) -> tuple[Callable[..., None], str]:
    """Its function ``register``, and the name of its module."""
    spec = importlib.util.spec_from_file_location(f"neurosym_plugin_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise NeurosymError("expected a plugin, but there is no such Python file", at=path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)  # so it pickles
    spec.loader.exec_module(module)
    if not hasattr(module, "register"):
        raise NeurosymError("a plugin must define register(registries)", at=path)
    return module.register, spec.name


def source_files(module: str) -> set[Path]:
    """All of its package. For a lone file, itself and what has been imported from beside it."""
    top = sys.modules[module.partition(".")[0]]
    if folders := getattr(top, "__path__", None):
        return {path for folder in folders for path in Path(folder).rglob("*.py")}
    own = Path(top.__file__ or "").resolve()
    others = [str(_OWN_PACKAGE), *map(sysconfig.get_path, ("stdlib", "purelib", "scripts"))]
    loaded = (getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values()))
    beside = (Path(str(each)) for each in loaded if str(each).startswith(str(own.parent)))
    return {own, *(each for each in beside if not any(each.is_relative_to(o) for o in others))}
