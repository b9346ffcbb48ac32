"""Typed programs, composed into neural module networks.

The names are imported on first use, so that work which needs no torch starts without it.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from neurosym.data.domain import Domain
    from neurosym.data.examples import Example, Invalid, Prediction, Sources
    from neurosym.data.features.store import FeatureStore
    from neurosym.data.metrics import Scores
    from neurosym.engine.checking import check_module
    from neurosym.engine.module import Call, ModuleSpec, Shortcuts
    from neurosym.engine.network import Network
    from neurosym.engine.trace import Trace
    from neurosym.engine.vocabulary import Vocabulary
    from neurosym.experiments.configs import load_config
    from neurosym.language.interpreter import execute
    from neurosym.language.language import Language
    from neurosym.language.parsers import ParsedQuestion, QuestionParser
    from neurosym.language.program import Program
    from neurosym.nn.encoders import Encoder
    from neurosym.pipeline.answer import Answer
    from neurosym.pipeline.composer import compose
    from neurosym.pipeline.config import TrainConfig
    from neurosym.pipeline.loading import load
    from neurosym.pipeline.model import Model
    from neurosym.pipeline.registries import Registries, load_language
    from neurosym.pipeline.trainer import train
    from neurosym.support.errors import ExecutionError, NeurosymError, ProgramError, RecordError

_HOMES = {
    "data.domain": "Domain",
    "data.examples": "Example Invalid Prediction Sources",
    "data.features.store": "FeatureStore",
    "data.metrics": "Scores",
    "engine.checking": "check_module",
    "engine.module": "Call ModuleSpec Shortcuts",
    "engine.network": "Network",
    "engine.trace": "Trace",
    "engine.vocabulary": "Vocabulary",
    "experiments.configs": "load_config",
    "language.interpreter": "execute",
    "language.language": "Language",
    "language.parsers": "ParsedQuestion QuestionParser",
    "language.program": "Program",
    "nn.encoders": "Encoder",
    "pipeline.answer": "Answer",
    "pipeline.composer": "compose",
    "pipeline.config": "TrainConfig",
    "pipeline.model": "Model",
    "pipeline.loading": "load",
    "pipeline.registries": "Registries load_language",
    "pipeline.trainer": "train",
    "support.errors": "ExecutionError NeurosymError ProgramError RecordError",
}

# fmt: off
__all__ = [
    "Answer", "Call", "Domain", "Encoder", "Example", "ExecutionError", "FeatureStore", "Invalid",
    "Language", "Model", "ModuleSpec", "Network", "NeurosymError", "ParsedQuestion", "Prediction",
    "Program", "ProgramError", "QuestionParser", "RecordError", "Registries", "Scores", "Shortcuts",
    "Sources", "Trace", "TrainConfig", "Vocabulary",
    "check_module", "compose", "execute", "load", "load_config", "load_language", "train",
]
# fmt: on

if not TYPE_CHECKING:  # hidden from type checkers, which would otherwise accept any name

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"neurosym.{home}"), name)
        raise AttributeError(f"module 'neurosym' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
