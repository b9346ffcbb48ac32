"""Which of a table's cells to measure, and at what size."""

from pathlib import Path

import attrs

from neurosym.pipeline.config import TrainConfig
from neurosym.support.bounds import within
from neurosym.support.conversion import Setting


@attrs.frozen(kw_only=True)
class Selection:
    """An empty list means the table's own choice.

    Attributes:
        tasks: The tasks. In zero-shot, those trained on; in composition, those composed.
        models: The models, by name. A routine file joins as one more.
        sizes: Numbers of SVRT images to train on.
        holdouts: Numbers of ART glyphs that only testing sees.
        seeds: Each cell is measured once for each.
        steps: Train every model for this many steps, in place of its preset's.
        settings: For every model's module kinds, such as heads=8.
        test_size: The most generated examples to test on.
        data: For art, a folder of glyphs. For svrt, a folder with a results_problem_N of images
            for each task, on which the models are scored as well.
        even_only: Score only the even-numbered of those images.
    """

    tasks: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()
    holdouts: tuple[int, ...] = ()
    seeds: tuple[int, ...] = (0,)
    steps: int | None = None
    settings: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    test_size: int = attrs.field(default=1000, validator=within(1))
    data: Path | None = None
    even_only: bool = False

    def apply(self, config: TrainConfig, seed: int) -> TrainConfig:
        changes = {"seed": seed, "steps": self.steps or config.steps, "settings": self.settings}
        return config.updated(changes)
