import json
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from hypothesis import Phase, settings

import neurosym as ns
from neurosym.cli.main import main

UNSHRUNK = Phase.explicit, Phase.generate  # shrinking a network's failure takes minutes
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, phases=UNSHRUNK)
settings.load_profile("seeded")
torch.set_num_threads(1)  # the tests' tensors are too small to share out

SHARED = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption(
        "--gpu", default="cuda", help="the device of the gpu tests; cpu rehearses them"
    )


@pytest.fixture
def gpu(request):
    """Without TF32, whose rounding would hide small faults."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield torch.device(request.config.getoption("--gpu"))


def pytest_runtest_setup(item):
    on_cuda = item.config.getoption("--gpu").startswith("cuda")
    if item.get_closest_marker("gpu") and on_cuda and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    if item.get_closest_marker("vision"):
        pytest.importorskip("timm", reason="needs the vision extra; run make test-vision")


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. With ``expect=None``, some records may fail."""

    def run(*arguments, expect=0):
        capsys.readouterr()
        result = Result(main([str(each) for each in arguments]), *capsys.readouterr())
        assert result.code in ((0, 1) if expect is None else (expect,)), result.err
        return result

    return run


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real test data in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def clevr():
    return ns.load_language("clevr")


class Dataset(NamedTuple):
    questions: Path
    scenes: Path

    @property
    def flags(self):
        return "--questions", self.questions, "--scenes", self.scenes

    def records(self, name):
        return json.loads(getattr(self, name).read_text())[name]

    def changed(self, folder, **records):
        """A copy in which ``questions=`` or ``scenes=`` has other records."""
        for name, value in records.items():
            (folder / f"{name}.json").write_text(json.dumps({name: value}))
        return self._replace(**{name: folder / f"{name}.json" for name in records})


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Six generated scenes, and their questions."""
    folder = tmp_path_factory.mktemp("generated") / "clevr"
    assert main(["generate", "clevr", "--out", str(folder), "--count", "6"]) == 0
    return Dataset(folder / "questions.json", folder / "scenes.json")


@pytest.fixture(scope="session")
def tiny_config():
    return ns.load_config("clevr-objects").updated(
        {
            "library": "clevr-semantic",
            "settings": {"width": 16, "heads": 2},
            "steps": 4,
            "batch_size": 8,
            "validate_every": 2,
            "validation_size": 16,
            "workers": 0,
        }
    )


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, tiny_config):
    folder = tmp_path_factory.mktemp("runs") / "tiny"
    ns.train(tiny_config, folder, device="cpu")
    return folder


@pytest.fixture(scope="session")
def tiny_flags():
    """Makes any CLEVR preset small."""
    sizes = "width=16 heads=2 feed_forward=16"
    return f"--settings {sizes} --steps 2 --batch-size 4 --validation-size 8 --workers 0".split()
