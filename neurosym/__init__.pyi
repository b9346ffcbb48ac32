from .data.domain import Domain
from .data.examples import Example, Invalid, Prediction, Sources
from .data.features.store import FeatureStore
from .data.metrics import Scores
from .engine.checking import check_module
from .engine.module import Call, ModuleSpec, Shortcuts
from .engine.network import Network
from .engine.trace import Trace
from .engine.vocabulary import Vocabulary
from .experiments.configs import load_config
from .language.interpreter import execute
from .language.language import Language
from .language.parsers import ParsedQuestion, QuestionParser
from .language.program import Program
from .model.answer import Answer
from .model.composer import compose
from .model.config import TrainConfig
from .model.loading import load
from .model.model import Model
from .model.registries import Registries, load_language
from .nn.encoders import Encoder
from .support.errors import ExecutionError, NeurosymError, ProgramError, RecordError
from .training.train import train

# fmt: off
__all__ = [
    "Answer", "Call", "Domain", "Encoder", "Example", "ExecutionError", "FeatureStore", "Invalid",
    "Language", "Model", "ModuleSpec", "Network", "NeurosymError", "ParsedQuestion", "Prediction",
    "Program", "ProgramError", "QuestionParser", "RecordError", "Registries", "Scores", "Shortcuts",
    "Sources", "Trace", "TrainConfig", "Vocabulary",
    "check_module", "compose", "execute", "load", "load_config", "load_language", "train",
]
# fmt: on
