"""Search for MAREO's learning rate and number of glimpses with Optuna. Needs the search extra.

python examples/search_mareo.py --trials 8 --steps 300
"""

import tempfile

import optuna
import tyro

import neurosym as ns


def validation_accuracy(config: ns.TrainConfig) -> float:
    with tempfile.TemporaryDirectory() as run:
        model = ns.train(config, run)
    # The test split stays unseen, for whichever config wins.
    examples = model.domain.generate(
        model.language, "validation", config.seed, config.validation_size
    )
    return model.evaluate(examples).accuracy


def main(*, trials: int = 8, steps: int = 300, task: str = "2", samples: int = 1000) -> None:
    """Print the best of some short runs on SVRT.

    Args:
        trials: How many configs to try.
        steps: Optimiser steps for each.
        task: The SVRT task.
        samples: Images to train on. A fifth as many more are for validation.
    """
    base = ns.load_config("mareo-svrt", task=task).updated(
        {
            "steps": steps,
            "domain_settings": {"samples": samples},
            "validation_size": max(1, samples // 5),
        }
    )

    def objective(trial: optuna.Trial) -> float:
        changes = {
            "learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
            # The routine's own `parameter steps`: how often its loop attends to the image.
            "parameters": {"steps": trial.suggest_int("glimpses", 2, 6)},
        }
        return validation_accuracy(base.updated(changes))

    sampler = optuna.samplers.TPESampler(n_startup_trials=4, seed=base.seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, n_trials=trials)
    best = study.best_params
    print(f"best validation accuracy: {study.best_value:.1%}")
    print(f"--learning-rate {best['learning_rate']:.2g} --parameters steps={best['glimpses']}")


if __name__ == "__main__":
    tyro.cli(main)
