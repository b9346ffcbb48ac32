"""The rows of the TMN paper's tables. Each changes only the model of a config that all share."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from neurosym.experiments.cells import Learned
from neurosym.pipeline.config import TrainConfig
from neurosym.support.resources import data_folder, expanded


class Row(NamedTuple):
    title: str
    changes: Mapping[str, object]


_STACK = {"structure": "stack"}
# Passes over texts of like length need less padding.
_WORDS = {"library": "transformer", "structure": "last", "text": "question", "accumulate": 4}
_PROGRAM = _WORDS | {"text": "program"}
_EVERY_STEP = {"supervision": "steps", "settings": {"drift_penalty": 0.4}}

ROWS = {
    "transformer": Row("Transformer", _WORDS),
    "transformer-pr": Row("Transformer w/ PR", _PROGRAM),
    "transformer-vl": Row(
        "Transformer w/ PR + VL", _PROGRAM | _STACK | {"library": "transformer-vl"}
    ),
    "transformer-vl-st": Row(
        "Transformer w/ PR + VL + ST", _STACK | {"library": "transformer-vl-st"}
    ),
    "tmn-stack": Row("TMN-Stack", _STACK),
    "tmn-tree": Row("TMN-Tree", {"structure": "tree"}),
    "vector-nmn": Row("Vector-NMN", {"library": "vector-nmn", "structure": "tree"}),
    "tmn-stack-steps": Row("TMN-Stack, every step", _STACK | _EVERY_STEP),
    "tmn-tree-steps": Row("TMN-Tree, every step", {"structure": "tree"} | _EVERY_STEP),
}
ROWS |= {
    f"{name}-{depth}": Row(
        f"{ROWS[name].title}, {depth} layers", {**ROWS[name].changes, "settings": {"depth": depth}}
    )
    for name in ("transformer", "transformer-pr")
    for depth in (6, 3)
}


def row_model(name: str, shared: TrainConfig) -> tuple[str, Learned]:
    """The title and model of a row, of a trained model, or of a library's name or file."""
    if name.casefold() in ROWS:
        title, changes = ROWS[name.casefold()]
        config = shared.updated(changes)
        # A token for each step says as much in two thirds of the length, which a CPU is glad of.
        brief = config.text == "program" and config.data is None
        return title, config.updated({"text": "steps"}) if brief else config
    if expanded(name).is_dir() or (data_folder("models") / name).is_dir():
        return name, Path(name)
    return name, shared.updated({"library": name})
