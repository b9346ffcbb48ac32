"""The flags that name a model and its data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TypeAlias

import attrs
import tyro

import neurosym as ns
from neurosym.cli.flags import Compile, Device, Executor, Parser, Plugins, Precision
from neurosym.data.domain import Domain
from neurosym.data.examples import Example, Invalid, Prediction, Sources
from neurosym.support.errors import NeurosymError


@attrs.frozen(kw_only=True)
class DataFlags:
    """The data, and how to answer it.

    Attributes:
        questions: Files of questions with their programs or their text.
        scenes: The scenes that they ask about.
        images: A folder of the images that they ask about.
        features: A feature store of those images.
        data: A dataset in its own download layout, in place of questions, scenes and images.
        split: Which split of that dataset to use.
        from_text: Parse each question's text, even where it has a program.
        batch_size: Examples in a forward pass.
    """

    questions: Annotated[tuple[Path, ...], tyro.conf.arg(metavar="FILE ...")] = ()
    scenes: Path | None = None
    images: Path | None = None
    features: Path | None = None
    data: Path | None = None
    split: str = "val"
    from_text: bool = False
    executor: Executor = "neural"
    parser: Parser = None
    batch_size: int = 64
    precision: Precision = "float32"
    compile: Compile = False
    device: Device = None
    plugin: Plugins = ()

    def sources(self, domain: Domain) -> list[Sources]:
        """One entry for each questions file."""
        files = self.questions or [None]
        named = [
            Sources(questions=each, scenes=self.scenes, images=self.images, features=self.features)
            for each in files
        ]
        if self.data is None:
            return named
        return [named[0].from_download(domain.locate(self.data, self.split))]

    def load(self, model: Path) -> "ns.Model":
        registries = ns.Registries(self.plugin)
        loaded = load_with_parser(
            model, self.parser, self.device, registries, needed=self.from_text
        )
        loaded.precision = self.precision
        if self.compile:
            loaded.network.compile()
        return loaded

    def read(self, model: "ns.Model", sources: Sources) -> Iterator[Example | Invalid]:
        files = {name: getattr(sources, name) for name in ("scenes", "images", "features")}
        return model.read(
            sources.questions, **files, from_text=self.from_text, executor=self.executor
        )

    def predict(self, model: "ns.Model", sources: Sources) -> Iterator[Prediction]:
        examples = self.read(model, sources)
        return model.predict(examples, executor=self.executor, batch_size=self.batch_size)


Inputs: TypeAlias = Annotated[DataFlags, tyro.conf.arg(name="")]


def load_with_parser(
    model: Path,
    parser: str | None,
    device: str | None,
    registries: "ns.Registries",
    *,
    needed: bool = False,
) -> "ns.Model":
    loaded = ns.load(model, device=device, registries=registries)
    if needed and not parser and loaded.parser is None:
        advice = "train one with clevr-parser --init-from, or name one with --parser"
        raise NeurosymError(f"the model has no question parser; {advice}", at=model)
    if parser:
        del loaded.parser  # torch lets only a module replace a module
        loaded.parser = registries.parsers[parser](loaded.language)
    return loaded
