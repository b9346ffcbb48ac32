"""The folders of the GQA download."""

from pathlib import Path

from neurosym.data.examples import Sources
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError


def locate_split(folder: Path, split: str) -> Sources:
    """The files of a split: its balanced questions, or all of them for ``val_all`` and the like.

    Each archive may have been unpacked into the folder itself, or into one of its own.
    """
    name = fold(split).replace("test_dev", "testdev")
    places = [folder, *sorted(path for path in folder.glob("*") if path.is_dir())]
    # The folder of photographs is too large to list for every file name.
    listed = [place for place in places if place.name != "images"] or [folder]

    def find(*stems: str) -> Path | None:
        paths = (path for stem in stems for place in listed for path in place.glob(f"{stem}.json*"))
        return next(paths, None)

    questions = find(f"{name}_balanced_questions", f"{name}_questions", f"{name}_all_questions")
    if questions is None:
        cause = f"expected a GQA download, but there is no {name}_balanced_questions.json"
        raise NeurosymError(cause, at=folder)
    return Sources(
        questions=questions,
        scenes=find(f"{name.partition('_')[0]}_sceneGraphs"),
        images=next((place / "images" for place in places if (place / "images").is_dir()), None),
    )
