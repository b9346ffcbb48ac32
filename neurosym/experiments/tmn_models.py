"""The rows of the TMN paper's tables. Each changes only the model of a config that all share."""

from collections.abc import Mapping
from typing import NamedTuple

import attrs

from neurosym.model.config import TrainConfig


class Row(NamedTuple):
    title: str
    changes: Mapping[str, object]


_STACK = {"structure": "stack"}
# Passes over texts of like length need less padding.
_WORDS = {"library": "transformer", "structure": "last", "text": "question", "accumulate": 4}
_PROGRAM = _WORDS | {"text": "program"}
_EVERY_STEP = {"supervision": "steps"}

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
    "mmn": Row("MMN", {"library": "mmn", "structure": "tree"} | _EVERY_STEP),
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


def row_config(name: str, shared: TrainConfig) -> tuple[str, TrainConfig]:
    """The title and config of a row, a library, or ``ROW=LIBRARY``."""
    row, _, library = name.partition("=")
    if library and row.casefold() in ROWS:
        return name, _configured(ROWS[row.casefold()], shared).updated({"library": library})
    if name.casefold() in ROWS:
        return ROWS[name.casefold()].title, _configured(ROWS[name.casefold()], shared)
    return name, shared.updated({"library": name})


def _configured(row: Row, shared: TrainConfig) -> TrainConfig:
    config = shared.updated(row.changes)
    if config.supervision == "steps":
        config = attrs.evolve(config, settings={"drift_penalty": 0.4} | config.settings)
    if config.text == "program" and config.data is None:  # as much, in two thirds of the tokens
        config = attrs.evolve(config, text="steps")
    return attrs.evolve(config, accumulate=min(config.accumulate, config.batch_size))
