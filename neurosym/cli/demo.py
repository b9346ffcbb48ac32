import itertools
import shlex
from pathlib import Path

import neurosym as ns
from neurosym.cli.flags import Device
from neurosym.cli.output import print_answer
from neurosym.domains.clevr.domain import Clevr
from neurosym.domains.clevr.rendering.renderer import render
from neurosym.domains.clevr.scene import Scene
from neurosym.domains.clevr.scene_records import write_scene
from neurosym.support.bounds import require_within
from neurosym.support.writing import require_vacant, write_json

_NEXT = "How many shiny things are there?"
_MAREO_STEPS = 150
_MAREO = {
    "validation_size": 200,
    "domain_settings": {"samples": 400},
}


def demo(*, out: Path | None = None, seed: int = 0, device: Device = None) -> int:
    """Render a scene, ask the shipped model about it, and train a tiny MAREO.

    Args:
        out: A new folder for the image, the report and the run. By default runs/demo.
        seed: Decides the scene, and MAREO's weights and data.
    """
    require_within("--seed", seed, 0, 2**31)
    numbered = (Path("runs", f"demo-{number}") for number in itertools.count(2))
    out = out or next(
        each for each in itertools.chain([Path("runs/demo")], numbered) if not each.exists()
    )
    require_vacant(out)
    model = ns.load("clevr", device=device)
    scene = _busy_scene(model.language, seed)
    image, truth, report = out / "scene.png", out / "scene.json", out / "report.html"
    write_json(truth, write_scene(scene))
    render(scene).image.save(image)

    print(f"The shipped model sees only the pixels of {image}, and the questions' text.")
    for question in _questions(scene):
        print(f"\n{question}")
        print_answer(answer := model.ask(image, question, scene=truth))
    answer.save_report(report)

    print(
        "\nMAREO runs on the same engine. It now learns whether one shape is inside another.",
        flush=True,
    )
    config = ns.load_config("mareo-svrt", task="4").updated(
        {**_MAREO, "steps": _MAREO_STEPS, "seed": seed}
    )
    mareo = ns.train(config, out / "mareo", device=device)
    scores = mareo.evaluate(mareo.domain.generate(mareo.language, "test", seed, 200))
    print(f"It gets {scores.accuracy:.0%} of {scores.overall.total} new images right.")

    print(f"\nOpen {report} to see each step of the last question. Then try your own:")
    print(" ", shlex.join(["neurosym", "ask", str(image), _NEXT, "--report", "why.html"]))
    return 0


def _busy_scene(language: "ns.Language", seed: int) -> Scene:
    """One with several objects, two of which their colours and shapes single out."""
    examples = Clevr(images=True, questions_per_scene=1).generate(language, "test", seed, 20)
    scenes = [example.scene for example in examples if isinstance(example.scene, Scene)]
    return min(
        scenes, key=lambda scene: (len(_singled_out(scene)) < 2, abs(len(scene.objects) - 7))
    )


def _singled_out(scene: Scene) -> list[str]:
    names = [f"{each.color} {each.shape}" for each in scene.objects]
    return [name for name in names if names.count(name) == 1]


def _questions(scene: Scene) -> list[str]:
    one, other, *_ = _singled_out(scene)
    return [
        f"What is the {one} made of?",
        f"Is the {one} the same size as the {other}?",
        f"How many small things are left of the {other}?",
    ]
