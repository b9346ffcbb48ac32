"""Teach the shipped model to imagine edits to a scene, and keep its answers to old programs.

python examples/scene_edits/teach.py [--out DIR]
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import neurosym as ns

HERE = Path(__file__).parent
ATTRIBUTES = "color", "shape", "size", "material"


def questions(scenes: Path, rng: Random) -> Iterator[dict[str, object]]:
    for scene in json.loads(scenes.read_text())["scenes"]:
        for _ in range(8):
            one, other = (rng.choice(scene["objects"]) for _ in range(2))
            picked, asked = rng.choice(ATTRIBUTES), rng.choice(ATTRIBUTES)
            action, chosen = "remove", f"filter_{picked}[{one[picked]}](scene())"
            if rng.random() < 0.5:
                color = rng.choice(scene["objects"])["color"]
                action, asked = f"transform_color[{color}]", "color"
            count = f"count(filter_{asked}[{other[asked]}]({{}}))".format
            program = rng.choice([count("after"), f"change({count('scene()')}, {count('after')})"])
            yield {
                "image_index": scene["image_index"],
                "action": f"{action}({chosen})",
                "program": program,
            }


def write_data(
    folder: Path, seed: int, scenes: int, registries: ns.Registries
) -> tuple[Path, Path]:
    """CLEVR's generator writes the scenes and ``questions.json``; ours go into ``edits.json``."""
    language, domain = ns.load_language(HERE / "edits.toml"), registries.domains["edits"]()
    registries.domains["clevr"](images=False).write(language, folder, seed, scenes)
    files = folder / "edits.json", folder / "scenes.json"
    records = list(questions(files[1], Random(seed)))
    files[0].write_text(json.dumps(records))
    examples = domain.read(ns.Sources(questions=files[0], scenes=files[1]), language)
    for record, example in zip(records, examples, strict=True):
        if isinstance(example, ns.Example) and example.program:
            record["answer"] = ns.execute(example.program, domain.semantics, example.scene)[-1]
    files[0].write_text(json.dumps(records))
    return files


def teach(out: Path, steps: int, scenes: int) -> None:
    registries = ns.Registries([HERE / "edits.py"])
    train = write_data(out / "train", 0, scenes, registries)
    test = write_data(out / "test", 1, 1 + scenes // 10, registries)
    config = ns.load_config("clevr-demo").updated(
        {
            "language": HERE / "edits.toml",
            "questions": train[0],
            "scenes": train[1],
            "encoder": "detector",  # unused here, but kept, so that the result still reads images
            "init_from": "clevr",
            "freeze": ["inherited"],
            "settings": {"drift_penalty": 0},  # an edit has to leave a trace in the workspace
            "optimizer": "soap",
            "steps": steps,
            "validate_every": 1000,
            "validation_size": 200,
            "workers": 0,
        }
    )
    old, new = ns.load("clevr"), ns.train(config, out / "run", registries=registries)
    print(f"questions about edits: {new.evaluate(new.read(test[0], scenes=test[1])).accuracy:.1%}")
    before, after = (
        [
            each.answer
            for each in model.predict(model.read(out / "test/questions.json", scenes=test[1]))
        ]
        for model in (old, new)
    )
    same = sum(a == b and a is not None for a, b in zip(before, after, strict=True))
    print(f"old programs that keep their answers: {same} of {len(before)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--scenes", type=int, default=500)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        teach(flags.out or Path(scratch), flags.steps, flags.scenes)
