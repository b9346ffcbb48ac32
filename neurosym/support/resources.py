"""Where grammars, libraries and programs are found: by a registered name, or by path."""

import os
import re
from pathlib import Path

from neurosym.support.errors import NeurosymError, suggestion
from neurosym.support.registry import Registry

_PACKAGE = Path(__file__).parent.parent


def data_folder(name: str) -> Path:
    """A wheel holds the data inside the package; a checkout holds it beside the package."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parent / name


def expanded(path: str | Path) -> Path:
    """Unlike `Path.expanduser`, it leaves the name of an unknown user as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def hub_address(source: str | Path) -> str:
    """What follows ``hf://``, or else nothing. A `Path` has kept only one of the slashes."""
    found = re.fullmatch(r"hf:/+(.+)", str(source).replace("\\", "/"))
    return found[1] if found else ""


def find(known: Registry[Path], source: str | Path, beside: Path | None = None) -> Path:
    """The file that ``source`` names. A relative path starts at the file ``beside``, if given."""
    if isinstance(source, str) and source in known:
        return Path(known[source])
    path = expanded(source)
    if beside is not None:
        path = beside.parent / path
    if not path.is_file():
        hint = "" if path.suffix else suggestion(str(source), known)
        raise NeurosymError(f"{source} is neither a known {known.noun} nor a file{hint}")
    return path
