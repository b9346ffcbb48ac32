"""Make up a scene for each CLEVR question, so that a parser can learn from answers alone.

python examples/stage_scenes.py QUESTIONS --out DIR [--labelled 100]

The questions need their programs, which decide the answers. DIR gets scenes.json; questions.json,
in which only the first few still have a program; and labelled.json, with those few alone.
"""

import argparse
import json
from pathlib import Path
from random import Random

import neurosym as ns

CLEVR = ns.load_language("clevr")
DOMAIN = ns.Registries().domains["clevr"]()
ATTRIBUTES = "size", "color", "material", "shape"
PLANTED = 0.7  # how often a filter that finds nothing gets an object; else most counts would be 0

Thing = dict[str, object]


def values_of(attribute: str) -> tuple[str, ...]:
    return tuple(CLEVR.schema.types[attribute.title()].values)


def random_objects(rng: Random) -> list[Thing]:
    return [
        {name: rng.choice(values_of(name)) for name in ATTRIBUTES}
        | {"3d_coords": [rng.uniform(-3, 3), rng.uniform(-3, 3), 0.5]}
        for _ in range(rng.randint(3, 10))
    ]


def answer_or_mend(program: ns.Program, objects: list[Thing], rng: Random) -> object:
    """The answer if the question suits these objects. If not, one of them is changed."""
    scene = DOMAIN.read_scene({"objects": objects})
    values = ns.execute(program, {**DOMAIN.semantics, **DOMAIN.guesses}, scene)
    for step, value in zip(program.steps, values, strict=True):
        given = values[step.inputs[0].step] if step.inputs else None
        if not isinstance(given, frozenset):
            continue
        verb, _, attribute = step.operation.partition("_")
        if verb == "filter" and given and not value and rng.random() < PLANTED:
            objects[rng.choice(sorted(given))][attribute] = step.arguments[0]
            return None
        if verb == "unique" and len(given) != 1:
            index, name = rng.choice(sorted(given) or range(len(objects))), rng.choice(ATTRIBUTES)
            objects[index][name] = rng.choice(values_of(name))
            return None
    return values[-1]


def staged(program: ns.Program, rng: Random) -> tuple[list[Thing], object]:
    for _ in range(1000):
        objects = random_objects(rng)
        for _ in range(30):
            if (answer := answer_or_mend(program, objects, rng)) is not None:
                return objects, answer
    raise SystemExit(f"no scene was found for {program}")


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("questions", type=Path)
    flags.add_argument("--out", type=Path, required=True)
    flags.add_argument("--labelled", type=int, default=100)
    args, rng = flags.parse_args(), Random(0)

    scenes, questions = list[dict[str, object]](), list[dict[str, object]]()
    for each in DOMAIN.read(ns.Sources(questions=args.questions), CLEVR):
        if isinstance(each, ns.Example) and each.program:
            (objects, answer), index = staged(each.program, rng), len(scenes)
            label = {"program": str(each.program)} if index < args.labelled else {}
            scenes.append({"image_index": index, "objects": objects})
            questions.append({"image_index": index, "question": each.question, "answer": answer})
            questions[-1] |= label
    args.out.mkdir(parents=True)
    files = {"scenes": scenes, "questions": questions, "labelled": questions[: args.labelled]}
    for name, records in files.items():
        (args.out / f"{name}.json").write_text(json.dumps(records))
    print(f"staged {len(scenes)} questions in {args.out}")


if __name__ == "__main__":
    main()
