"""The flags that name a model's data."""

from pathlib import Path
from typing import Annotated, TypeAlias

import attrs
import tyro

from neurosym.data.domain import Domain, locate
from neurosym.data.examples import Sources


@attrs.frozen(kw_only=True)
class DataFlags:
    """The data.

    Attributes:
        questions: Files of questions with their programs.
        scenes: The scenes that they ask about.
        images: A folder of the images that they ask about.
        data: A dataset in its own download layout, in place of the three above.
        split: Which split of that dataset to use.
    """

    questions: Annotated[tuple[Path, ...], tyro.conf.arg(metavar="FILE ...")] = ()
    scenes: Path | None = None
    images: Path | None = None
    data: Path | None = None
    split: str = "val"

    def sources(self, domain: Domain) -> list[Sources]:
        """One entry for each questions file."""
        files = self.questions or [None]
        named = [Sources(questions=each, scenes=self.scenes, images=self.images) for each in files]
        return named if self.data is None else [locate(domain, self.data, self.split, named[0])]


Inputs: TypeAlias = Annotated[DataFlags, tyro.conf.arg(name="")]
