from .data.batching import Batch, Preprocess, Row
from .data.domain import (
    AnswerLimits,
    DataGeneration,
    DatasetReading,
    Domain,
    FixedImages,
    ImageCropping,
    ImpliedExamples,
    InputWarnings,
    NetworkInputs,
    ObjectBoxes,
    ObservedScenes,
    Paraphrasing,
    PixelScenes,
    QuestionWording,
    SceneObjects,
    Scoring,
    Split,
    SymbolicSemantics,
    WordFacts,
)
from .data.examples import Arrays, Example, Invalid, Prediction, Sources
from .data.features.store import FeatureStore
from .data.formats.records import Record
from .data.images import Drawable
from .data.metrics import Scores, Tally
from .data.observer import Observer
from .data.streams import Stream
from .engine.checking import check_module
from .engine.inputs import SharedInputs
from .engine.module import Call, ModuleKind, ModuleSpec, Shortcuts
from .engine.network import Network, Outputs, Readings, StepLogits
from .engine.structures import Structure
from .engine.trace import StepTrace, Trace
from .engine.values import Value
from .engine.vocabulary import Vocabulary
from .experiments.configs import load_config
from .explain.tokens import TokenLayout
from .language.builder import ProgramBuilder
from .language.interpreter import Guess, Semantics, execute
from .language.language import Language
from .language.lowering import Lowering, Parsed
from .language.parsers import ParsedQuestion, QuestionParser, Ranking, RankingParser, ScoredProgram
from .language.program import Program, Ref, Step
from .language.prompting import program_json_schema, program_prompt
from .language.signatures import Schema, Signature, Type
from .model.answer import Answer, StepValue
from .model.callback import Callback, RunState
from .model.composer import compose
from .model.config import TrainConfig
from .model.executor import EncodedBatch, Execution, Executor
from .model.experiment import Cell, Evaluation, Experiment, Selection
from .model.loading import load
from .model.model import Model
from .model.readings import QuestionReading
from .model.readout import Decoded, Readout
from .model.registries import Registries, load_language
from .model.step_loss import step_loss
from .model.task import Task
from .nn.encoders import Detector, Encoder
from .nn.language_model_parser import LanguageModelParser
from .nn.loss import LossOutput
from .nn.pretrained import mark_pretrained
from .nn.trainable_parser import TrainableParser
from .support.conversion import Setting
from .support.errors import ExecutionError, NeurosymError, ProgramError, RecordError
from .support.registry import Registry
from .training.tensorboard import TensorBoard
from .training.train import train

# fmt: off
__all__ = [
    "Answer",
    "AnswerLimits",
    "Arrays",
    "Batch",
    "Call",
    "Callback",
    "Cell",
    "DataGeneration",
    "DatasetReading",
    "Decoded",
    "Detector",
    "Domain",
    "Drawable",
    "EncodedBatch",
    "Encoder",
    "Evaluation",
    "Example",
    "Execution",
    "ExecutionError",
    "Executor",
    "Experiment",
    "FeatureStore",
    "FixedImages",
    "Guess",
    "ImageCropping",
    "ImpliedExamples",
    "InputWarnings",
    "Invalid",
    "Language",
    "LanguageModelParser",
    "LossOutput",
    "Lowering",
    "Model",
    "ModuleKind",
    "ModuleSpec",
    "Network",
    "NetworkInputs",
    "NeurosymError",
    "ObjectBoxes",
    "ObservedScenes",
    "Observer",
    "Outputs",
    "Paraphrasing",
    "Parsed",
    "ParsedQuestion",
    "PixelScenes",
    "Prediction",
    "Preprocess",
    "Program",
    "ProgramBuilder",
    "ProgramError",
    "QuestionParser",
    "QuestionReading",
    "QuestionWording",
    "Ranking",
    "RankingParser",
    "Readings",
    "Readout",
    "Record",
    "RecordError",
    "Ref",
    "Registries",
    "Registry",
    "Row",
    "RunState",
    "SceneObjects",
    "Schema",
    "ScoredProgram",
    "Scores",
    "Scoring",
    "Selection",
    "Semantics",
    "Setting",
    "SharedInputs",
    "Shortcuts",
    "Signature",
    "Sources",
    "Split",
    "Step",
    "StepLogits",
    "StepTrace",
    "StepValue",
    "Stream",
    "Structure",
    "SymbolicSemantics",
    "Tally",
    "Task",
    "TensorBoard",
    "TokenLayout",
    "Trace",
    "TrainConfig",
    "TrainableParser",
    "Type",
    "Value",
    "Vocabulary",
    "WordFacts",
    "check_module",
    "compose",
    "execute",
    "load",
    "load_config",
    "load_language",
    "mark_pretrained",
    "program_json_schema",
    "program_prompt",
    "step_loss",
    "train",
]
# fmt: on
