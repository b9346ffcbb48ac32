"""What a table of results is: its cells, each one model's score on one test, and how users pick."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import attrs

from neurosym.data.examples import Sources
from neurosym.model.config import Precision, TrainConfig
from neurosym.support.bounds import within
from neurosym.support.conversion import Setting

if TYPE_CHECKING:
    from neurosym.model.model import Model

ModelSource: TypeAlias = TrainConfig | Path
"""A model to train, or one that is already trained."""

Place: TypeAlias = tuple[str, str]
"""A row and a column."""

PUBLISHED = ", published"
"""A row whose name is another's and this is shown right under that one."""


@attrs.frozen(kw_only=True)
class Evaluation:
    """What a cell is scored on.

    Attributes:
        size: How many examples to generate.
        changes: To the settings of the model's domain, such as another ``task``.
        files: Read in place of generated examples.
        even_only: Keep only the files whose names end in an even number.
    """

    size: int = 0
    changes: Mapping[str, Setting] = attrs.field(factory=dict, hash=False)
    files: Sources | None = None
    even_only: bool = False


@attrs.frozen(kw_only=True)
class Cell:
    """One place in a table.

    Attributes:
        pretraining: The model starts from the weights that this ends with.
        detector: A model that reads scenes is tested on images, through this one's encoder.
        language: That of the table's questions, which the model has to know.
        executor: The registered executor that answers the test.
        question_type: Score only the test's questions of this type.
        from_text: Have the model's parser read the test's questions, and ignore their programs.
        errors_are_wrong: A record that cannot run counts as wrong, and does not stop the table.
        caveat: Is shown under the table, in place of the experiment's.
    """

    row: str
    column: str
    model: ModelSource
    test: Evaluation
    pretraining: TrainConfig | None = None
    detector: ModelSource | None = None
    language: str | None = None
    executor: str = "neural"
    question_type: str | None = None
    from_text: bool = False
    errors_are_wrong: bool = False
    caveat: str = ""


@attrs.frozen(kw_only=True)
class TableFlags:
    """A list that is left empty means the table's own choice.

    Attributes:
        models: The rows, in place of the table's own. The TMN tables have transformer,
            transformer-pr, transformer-vl, transformer-vl-st, tmn-stack, tmn-tree, vector-nmn and
            mmn, and take a library, ROW=LIBRARY or a trained model. On photographs, gqa has blind,
            blip-vqa, gqa and gqa-text too. MAREO's take routines, mareo-paper, and on SVRT
            mareo-large, resnet50 and attn-resnet50. All take a preset. The manual lists more.
        also: Such models, as well as the table's own.
        row_names: Other names to show for rows, such as mine.toml=Ours.
        tasks: The tasks. In zero-shot, those trained on; in composition, those composed; in
            features, cogent or closure.
        encoders: For features: trained-grid, pretrained-grid, trained-objects, pretrained-objects.
        sizes: Numbers of SVRT images to train on.
        holdouts: Numbers of ART glyphs that only testing sees.
        seeds: Each cell is measured once for each.
        steps: Train every model for this many steps, in place of its preset's.
        batch_size: The same, for the examples in a step.
        settings: For every model's module kinds that take them, such as heads=8.
        test_size: The most generated examples to test on.
        data: For the TMN tables, the download of CLEVR, CoGenT or GQA, which selects the paper's
            scale. For gqa it may also be a folder of photographs: images, train_questions.json
            and test_questions.json. For art, a folder of glyphs. For svrt, a folder with a
            results_problem_N of images for each task, on which the models are scored as well.
        tests: With data, a folder of CLOSURE's or GQA-SGL's question files.
        features: With data, feature stores of the training, validation and test images, in that
            order. The last one given serves for the rest.
        even_only: With data, score only the even-numbered of svrt's images.
        executor: A registered executor to test every row with.
        workers: Processes that prepare every run's batches, in place of its preset's.
        precision: The same, for the precision that it trains in.
    """

    models: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    encoders: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()
    holdouts: tuple[int, ...] = ()
    seeds: tuple[int, ...] = (0,)
    steps: int | None = attrs.field(default=None, validator=within(1))
    batch_size: int | None = attrs.field(default=None, validator=within(1))
    settings: dict[str, Setting] = attrs.field(factory=dict, hash=False)
    test_size: int = attrs.field(default=1000, validator=within(1))
    data: Path | None = None
    tests: Path | None = None
    features: tuple[Path, ...] = ()
    even_only: bool = False
    executor: str | None = None
    row_names: tuple[str, ...] = ()
    workers: int | None = attrs.field(default=None, validator=within(0))
    precision: Precision | None = None


@attrs.frozen(kw_only=True)
class Selection(TableFlags):
    """What the user asks of a table, for one seed.

    Attributes:
        seed: One of the ``seeds``.
        find: Given a row's name and the domain's task or "", gives the trained model or the
            preset of that name, or else None.
    """

    seed: int
    find: Callable[[str, str], ModelSource | None]

    def chosen(self, usual: Iterable[str]) -> list[str]:
        """The rows to measure, given the table's usual ones."""
        return [*(self.models or usual), *self.also]

    def preset(self, name: str, task: str) -> TrainConfig | None:
        found = self.find(name, task)
        return found if isinstance(found, TrainConfig) else None

    def apply(self, config: TrainConfig) -> TrainConfig:
        """A row's config with the seed and the sizes that the user asks for."""
        steps, batch_size = self.steps or config.steps, self.batch_size or config.batch_size
        return attrs.evolve(
            config.updated({"settings": self.settings}),
            seed=self.seed,
            steps=steps,
            batch_size=batch_size,
            accumulate=min(config.accumulate, batch_size),
            workers=config.workers if self.workers is None else self.workers,
            precision=self.precision or config.precision,
            validation_size=min(config.validation_size, steps * batch_size),
        )


@attrs.frozen(kw_only=True)
class Experiment:
    """A table that `neurosym reproduce` can fill in.

    Attributes:
        title: What it shows.
        corner: What its rows are.
        cells: Its cells for a selection.
        takes: The fields of a `Selection` that mean something to it, but not to every table.
        means: Extra rows or columns, each the mean of some others, and shown only if all those are.
        hidden: Columns that are measured only for a mean.
        published: Others' percentages, in rows or columns that are named for their source.
        caveat: Why ours are not comparable with those, unless they are from the user's data.
        figure: Given each row's model, draws a picture into a file, in place of the bar chart.
    """

    title: str
    corner: str
    cells: Callable[[Selection], Iterable[Cell]]
    takes: tuple[str, ...] = ()
    means: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    hidden: Sequence[str] = ()
    published: Mapping[Place, float] = attrs.field(factory=dict)
    caveat: str = ""
    figure: Callable[[Mapping[str, "Model"], Path], None] | None = None
