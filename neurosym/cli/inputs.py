"""The flags that name a model and its data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Final, TypeAlias

import attrs
import tyro

import neurosym as ns
from neurosym.data.domain import Domain, locate
from neurosym.data.examples import Example, Invalid, Sources
from neurosym.language.parsers import QuestionParser
from neurosym.support.errors import NeurosymError


@attrs.frozen(kw_only=True)
class DataFlags:
    """The data.

    Attributes:
        questions: Files of questions with their programs or their text.
        scenes: The scenes that they ask about.
        images: A folder of the images that they ask about.
        features: A feature store of those images.
        data: A dataset in its own download layout, in place of the first three.
        split: Which split of that dataset to use.
        from_text: Parse each question's text, even where it has a program.
    """

    questions: Annotated[tuple[Path, ...], tyro.conf.arg(metavar="FILE ...")] = ()
    scenes: Path | None = None
    images: Path | None = None
    features: Path | None = None
    data: Path | None = None
    split: str = "val"
    from_text: bool = False

    def sources(self, domain: Domain) -> list[Sources]:
        """One entry for each questions file."""
        files = self.questions or [None]
        named = [
            Sources(questions=each, scenes=self.scenes, images=self.images, features=self.features)
            for each in files
        ]
        return named if self.data is None else [locate(domain, self.data, self.split, named[0])]

    def read(
        self, model: "ns.Model", sources: Sources, executor: str
    ) -> Iterator[Example | Invalid]:
        if executor == "neural" or (model.detects and sources.images):
            files = {
                "scenes": sources.scenes,
                "images": sources.images,
                "features": sources.features,
            }
            return model.read(sources.questions, **files, from_text=self.from_text)
        if sources.scenes is None:
            raise NeurosymError("the symbolic executor reads scenes; give their file with --scenes")
        programs: Final = "ignored" if self.from_text else "optional"
        exact = Sources(questions=sources.questions, scenes=sources.scenes, programs=programs)
        return model.domain.read(exact, model.language)


Inputs: TypeAlias = Annotated[DataFlags, tyro.conf.arg(name="")]


def load_with_parser(
    model: Path,
    parser: str | None,
    device: str | None,
    registries: "ns.Registries",
    *,
    needed: bool = False,
) -> tuple["ns.Model", QuestionParser | None]:
    loaded = ns.load(model, device=device, registries=registries)
    if needed and not parser and loaded.parser is None:
        advice = "train one with clevr-parser --init-from, or name one with --parser"
        raise NeurosymError(f"the model has no question parser; {advice}", at=model)
    if parser and parser.strip().casefold() == "sequence":
        raise NeurosymError("the sequence parser has to be trained, with the preset clevr-parser")
    return loaded, registries.parsers[parser](loaded.language) if parser else None
