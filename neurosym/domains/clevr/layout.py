"""The folders of the CLEVR and CoGenT downloads."""

from pathlib import Path

from neurosym.data.examples import Sources
from neurosym.support.errors import NeurosymError


def locate_split(folder: Path, split: str) -> Sources:
    """The files of a split. In CoGenT, ``train`` and ``val`` mean condition A."""
    for name in (split, f"{split}A"):
        if questions := _file(folder, "questions", name):
            images = folder / "images" / name
            return Sources(
                questions=questions,
                scenes=_file(folder, "scenes", name),
                images=images if images.is_dir() else None,
            )
    raise NeurosymError(
        f"expected a CLEVR download, but there is no questions/CLEVR_{split}_questions.json",
        at=folder,
    )


def _file(folder: Path, kind: str, split: str) -> Path | None:
    return min((folder / kind).glob(f"CLEVR_{split}_{kind}.json*"), default=None)
