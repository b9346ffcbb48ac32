import json

import pytest

import neurosym as ns


@pytest.fixture(scope="module")
def registries(request):
    """With what the test's own file registers. That file is also the plug-in for commands."""
    made = ns.Registries()
    request.module.register(made)
    return made


@pytest.fixture(scope="session")
def small_config(tiny_config, dataset, tmp_path_factory):
    """One module, which trains and validates on the same eight questions about several scenes."""
    records = sorted(dataset.records("questions"), key=lambda each: len(each["program"]))[:8]
    dataset = dataset.changed(tmp_path_factory.mktemp("eight"), questions=records)
    return tiny_config.updated(
        {
            "library": "shared",
            "questions": dataset.questions,
            "scenes": dataset.scenes,
            "validation_fraction": 0,
            "validation_size": 4,
            "batch_size": 4,
            "steps": 2,
            "log_every": 1,
        }
    )


@pytest.fixture(scope="session")
def logged():
    """The values of one metric in a run's folder, by step."""

    def read(run, name="loss"):
        lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        return {line["step"]: line[name] for line in lines if name in line}

    return read
