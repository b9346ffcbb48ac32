"""Learn SHAPES, a new language, from pixels. The commands take this file as a --plugin.

python examples/shapes/shapes.py --out runs/shapes [--data FOLDER_OF_THE_REAL_FILES]
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import tyro
from einops import rearrange

import neurosym as ns

Y, X = np.mgrid[-4.5:5, -4.5:5]  # a cell's pixels; each shape is a distance from its centre
SHAPES = {"circle": np.hypot(X, Y), "square": np.fmax(abs(X), abs(Y))}
SHAPES["triangle"] = np.fmax(Y, 2 * abs(X) - Y)
COLORS = {"blue": (1, 0, 0), "green": (0, 1, 0), "red": (0, 0, 1)}  # BGR, as in the real files
MOVES = {"above": (-1, 0), "below": (1, 0), "left_of": (0, -1), "right_of": (0, 1)}


def find(word: str, scene: dict[int, tuple[str, str]]) -> set[int]:
    return {cell for cell, words in scene.items() if word in words}


def move(down: int, right: int, scene: object, cells: set[int]) -> set[int]:
    moved = [(cell // 3 + down, cell % 3 + right) for cell in cells]
    return {3 * row + column for row, column in moved if 0 <= row < 3 and 0 <= column < 3}


def draw(language: ns.Language, rng: Random, number: int) -> ns.Example:
    scene, pixels = {}, np.zeros((9, 10, 10, 3), np.float32)
    for cell in rng.sample(range(9), rng.randint(5, 9)):
        scene[cell] = color, shape = rng.choice([*COLORS]), rng.choice([*SHAPES])
        ink = np.clip(rng.uniform(2.5, 4.8) - SHAPES[shape], 0, 1)
        pixels[cell] = ink[..., None] * [abs(full - rng.uniform(0, 0.2)) for full in COLORS[color]]
    subject, place = rng.choices([*COLORS, *SHAPES], k=2)
    for relation in rng.choices([*MOVES], k=rng.randint(0, 2)):
        place = f"({relation} {place})"
    program = language.parse(f"(is {subject} {place})")
    answer = str(ns.execute(program, Shapes.semantics, scene)[-1]).lower()
    seen = {"features": pixels.reshape(9, -1)}.copy  # an example wants a function; this one pickles
    return ns.Example(id=str(number), program=program, answer=answer, scene=scene, features=seen)


class Shapes(ns.Domain):
    needs_scenes = False  # each example brings its features: a token of raw pixels for each cell
    semantics = (
        {word: partial(find, word) for word in (*COLORS, *SHAPES)}
        | {word: partial(move, *step) for word, step in MOVES.items()}
        | {"is": lambda scene, these, those: bool(these & those)}
    )

    def generate(
        self, language: ns.Language, split: str, seed: int, count: int | None = None
    ) -> list[ns.Example]:
        rng = Random(f"{split} {seed}")
        return [draw(language, rng, number) for number in range(count or 10_000)]

    def read(self, sources: ns.Sources, language: ns.Language) -> Iterator[ns.Example | ns.Invalid]:
        if (path := sources.questions) is None:
            raise ns.NeurosymError("give a .query file with --questions")
        images = np.load(path.with_suffix(".input.npy")).astype(np.float32) / 255
        cells = rearrange(images, "n (row y) (col x) bgr -> n (row col) (y x bgr)", row=3, col=3)
        texts, answers = path.read_text().splitlines(), path.with_suffix(".output").read_text()
        for row, (text, answer) in enumerate(zip(texts, answers.split(), strict=True)):
            (program,), seen = language.parse_all([text]), {"features": cells[row]}.copy
            if isinstance(program, ns.ProgramError):
                yield ns.Invalid(id=str(row), error=f"{path}, line {row + 1}: {program}")
            else:
                yield ns.Example(id=str(row), program=program, answer=answer, features=seen)


def register(registries: ns.Registries) -> None:
    registries.domains.add("shapes", Shapes)


def main(*, out: Path, data: Path | None = None, steps: int | None = None) -> None:
    """Train on generated pictures. With the real files, adapt to train.small and score val."""
    registries = ns.Registries([__file__])
    config = ns.load_config(Path(__file__).with_name("train.toml"))
    config = config.updated({"steps": steps or config.steps})
    model = ns.train(config, out / "generated", registries=registries)
    test = model.domain.generate(model.language, "test", config.seed, 1000)
    print(f"generated test accuracy: {model.evaluate(test).accuracy:.1%}")
    if data:
        real = {"init_from": out / "generated", "questions": data / "train.small.query"}
        config = ns.load_config(Path(__file__).with_name("tune.toml")).updated(real)
        model = ns.train(config, out / "tuned", registries=registries)
        print(f"val accuracy: {model.evaluate(model.read(data / 'val.query')).accuracy:.1%}")


if __name__ == "__main__":
    tyro.cli(main)
