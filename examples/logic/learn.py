"""Compare logic's executor with CLEVR's, and then learn the predicates from answers alone.

python examples/logic/learn.py --out runs/logic [--questions CLEVR_QUESTIONS --scenes CLEVR_SCENES]
"""

from pathlib import Path

import tyro
from logic import CLEVR, CLEVR_LANGUAGE, in_logic, register

import neurosym as ns


def main(
    *,
    out: Path,
    questions: Path | None = None,
    scenes: Path | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> None:
    """It trains on generated questions, and tests on others unless given CLEVR's files."""
    register(registries := ns.Registries())
    config = ns.load_config(Path(__file__).with_name("train.toml"))
    language = ns.load_language(config.language, registries=registries)
    originals = (
        CLEVR.read(ns.Sources(questions=questions, scenes=scenes), CLEVR_LANGUAGE)
        if questions
        else CLEVR.generate(CLEVR_LANGUAGE, "test", seed, 1000)
    )
    test = list(in_logic((each for each in originals if isinstance(each, ns.Example)), language))
    print(f"{len(test)} questions in logic, such as {test[0].question}")

    config = config.updated({"steps": steps or config.steps, "seed": seed})
    model = ns.train(config, out, registries=registries)
    print(f"agreement with CLEVR: {model.evaluate(test, executor='symbolic').accuracy:.2%}")
    print(f"learned from answers: {model.evaluate(test).accuracy:.2%}")


if __name__ == "__main__":
    tyro.cli(main)
