"""Every name that a config, a library or a checkpoint can use, and how users add more."""

import importlib.metadata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from neurosym.language.language import Language, LanguageSpec
from neurosym.language.loading import read_language
from neurosym.language.lowering import Lowering
from neurosym.language.parsers import QuestionParser
from neurosym.model.built_ins import BUILT_IN
from neurosym.support.conversion import Setting
from neurosym.support.errors import located
from neurosym.support.plugins import import_plugin, source_files
from neurosym.support.registry import Registry
from neurosym.support.resources import data_folder
from neurosym.support.settings import declared_settings, require_known, resolve_settings

if TYPE_CHECKING:
    from neurosym.data.domain import Domain
    from neurosym.engine.module import ModuleKind
    from neurosym.engine.structures import Structure
    from neurosym.model.callback import Callback
    from neurosym.model.config import TrainConfig
    from neurosym.model.executor import Executor
    from neurosym.model.experiment import Experiment
    from neurosym.model.readout import Readout
    from neurosym.model.task import Task
    from neurosym.nn.encoders import Encoder

ENTRY_POINT_GROUP = "neurosym.plugins"


class Registries:
    """The built-ins, then what installed packages and the ``plugins`` files add.

    A plugin is a function ``register(registries)``: an entry point in the group
    ``neurosym.plugins``, or a function of that name in a Python file. Each `Registries` is
    independent of all others.

    Attributes:
        languages: Language files.
        libraries: Module library files.
        routines: Routine files.
        models: Checkpoint folders.
        lowerings: Functions from parse trees to programs.
        structures: Functions from programs to wirings.
        kinds: Module classes, built as ``Kind(spec, **settings)``.
        encoders: `Encoder` classes.
        parsers: `QuestionParser` classes, built as ``Parser(language, **settings)``.
        domains: `Domain` classes.
        presets: Functions from the domain's task, or "", to a `TrainConfig`.
        tasks: `Task` classes, which a config's ``supervision`` names.
        executors: `Executor` classes.
        readouts: `Readout` classes, which a language's types name.
        callbacks: `Callback` classes, for ``--callback``.
        tables: `Experiment` objects, for ``neurosym reproduce``.
    """

    def __init__(self, plugins: Iterable[str | Path] = ()) -> None:
        self.languages: Registry[Path] = _files("language", "grammars", "*.toml")
        self.libraries: Registry[Path] = _files("library", "modules", "*.toml")
        self.routines: Registry[Path] = _files("routine", "programs", "*.routine")
        self.models: Registry[Path] = _files("model", "models", "*")
        self.lowerings: Registry[Lowering] = Registry("lowering")
        self.structures: Registry[Structure] = Registry("structure")
        self.kinds: Registry[ModuleKind] = Registry("module kind")
        self.encoders: Registry[Callable[..., Encoder]] = Registry("encoder")
        self.parsers: Registry[Callable[..., QuestionParser]] = Registry("question parser")
        self.domains: Registry[Callable[..., Domain]] = Registry("domain")
        self.presets: Registry[Callable[[str], TrainConfig]] = Registry("preset")
        self.tasks: Registry[Callable[..., Task]] = Registry("task")
        self.executors: Registry[Callable[[], Executor]] = Registry("executor")
        self.readouts: Registry[Callable[..., Readout]] = Registry("read-out")
        self.callbacks: Registry[Callable[..., Callback]] = Registry("callback")
        self.tables: Registry[Experiment] = Registry("table")
        for registry, targets in BUILT_IN.items():
            for name, target in targets.items():
                getattr(self, registry).add_lazily(name, f"neurosym.{target}")
        self._plugin_files: dict[str, set[Path]] = {}
        for entry_point in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
            self._add_plugin(entry_point.load(), entry_point.module)
        for path in [plugins] if isinstance(plugins, str) else plugins:
            self._add_plugin(*import_plugin(Path(path)))

    def code_behind(self, names: Iterable[str]) -> list[Path]:
        """The Python files of the plug-ins that registered any of these names."""
        files = (self._plugin_files.get(name.strip().casefold(), ()) for name in names)
        return sorted(set[Path]().union(*files))

    def _add_plugin(self, register: Callable[["Registries"], None], module: str) -> None:
        def entries() -> set[tuple[str, str]]:
            registries = (each for each in vars(self).values() if isinstance(each, Registry))
            return {(each.noun, name) for each in registries for name in each}

        before = entries()
        register(self)
        files = source_files(module)
        for _, name in entries() - before:
            self._plugin_files.setdefault(name, set()).update(files)


def load_language(source: str | Path, *, registries: Registries | None = None) -> Language:
    """The language with this registered name, or with this ``.toml`` file."""
    registries = registries or Registries()
    return language_from(read_language(source, registries.languages), registries)


def make_callbacks(
    registries: Registries, names: Sequence[str], settings: Mapping[str, Setting]
) -> list["Callback"]:
    """Each gets those of the settings that it declares."""
    kinds = [registries.callbacks[name] for name in names]
    with located("--callback-settings"):
        require_known(settings, {name for kind in kinds for name in declared_settings(kind)})
        return [kind(**resolve_settings(kind, settings)) for kind in kinds]


def language_from(spec: LanguageSpec, registries: Registries) -> Language:
    return Language(spec, registries.lowerings[spec.lowering])


def _files(noun: str, folder: str, pattern: str) -> Registry[Path]:
    registry = Registry[Path](noun)
    for path in sorted(data_folder(folder).glob(pattern)):
        registry.add(path.stem, path)
    return registry
