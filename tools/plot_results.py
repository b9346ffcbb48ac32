"""Draw the plots of docs/results/: from its tables, or from runs' metrics.

python tools/plot_results.py gaps
python tools/plot_results.py curves docs/results/grid.png "width 48" RUN
"""

import itertools
import json
from pathlib import Path

import tyro
from matplotlib.figure import Figure

RESULTS = Path(__file__).parents[1] / "docs/results"
GAPS = {"CLOSURE": ("CLEVR", "CLOSURE"), "CoGenT": ("A", "B")}


def gaps() -> None:
    """For each section of tmn.md, what each model loses out of distribution."""
    page = (RESULTS / "tmn.md").read_text()
    for section, columns in GAPS.items():
        rows = _table(page.partition(f"\n## {section}\n")[2])
        figure = Figure(figsize=(8, 1 + 0.28 * len(rows)), layout="constrained")
        axes = figure.add_subplot(xlabel="accuracy (%)")
        names = [row["model"] for row in rows]
        known, new = ([float(row[each].split()[0]) for row in rows] for each in columns)
        axes.hlines(names, known, new, color="silver", zorder=0)
        for column, percents in zip(columns, (known, new), strict=True):
            axes.scatter(percents, names, label=column)
        axes.invert_yaxis()
        figure.legend(loc="outside upper right", ncols=2)
        figure.savefig(RESULTS / f"{section.lower()}.png", dpi=100)


def curves(out: Path, runs: list[tuple[str, Path]], /) -> None:
    """Each named run's accuracy on its training batches, and on validation."""
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="step", ylabel="accuracy (%)", ylim=(30, 101))
    for index, (name, run) in enumerate(runs):
        lines = list(map(json.loads, (run / "metrics.jsonl").read_text().splitlines()))
        for metric, style in ("accuracy", "-"), ("validation_accuracy", "o"):
            points = [(each["step"], 100 * each[metric]) for each in lines if metric in each]
            label = f"{name}: {'training' if metric == 'accuracy' else 'validation'}"
            axes.plot(*zip(*points, strict=True), f"C{index}{style}", label=label)
    axes.legend(loc="lower right", fontsize="small", ncols=len(runs))
    figure.savefig(out, dpi=100)


def _table(markdown: str) -> list[dict[str, str]]:
    """The rows of its first table, by column."""
    lines = itertools.dropwhile(lambda line: line[:1] != "|", markdown.splitlines())
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in itertools.takewhile(bool, lines)
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"gaps": gaps, "curves": curves})
