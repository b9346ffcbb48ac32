import json
import os
import shutil
import subprocess
import sys

import pytest

import neurosym as ns

pytestmark = pytest.mark.examples

LANGUAGE = "--language", "clevr-between"
ANCHORS = "unique(filter_color[{}](scene())), unique(filter_color[{}](scene()))"
ROW = "red", "green", "blue", "cyan", "gray"  # from left to right


@pytest.fixture(scope="module")
def python(examples, tmp_path_factory):
    """Runs Python with the example package installed, which this process never has."""
    folder = tmp_path_factory.mktemp("own_modules")
    path = [str(folder / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    source = shutil.copytree(examples / "own_modules", folder / "source")  # a build litters it
    offline = "--no-deps", "--no-index", "--no-build-isolation"
    run("-m", "pip", "install", *offline, "--target", folder / "site", source)
    assert (folder / "site" / "clevr_between" / "py.typed").is_file()
    return run


@pytest.fixture
def between(tmp_path):
    """Flags for five cubes in a row, and a question about each pair; and the right answers."""
    cube = {"size": "small", "shape": "cube", "material": "metal"}
    objects = [cube | {"color": color, "3d_coords": [x, x, 0.35]} for x, color in enumerate(ROW)]
    questions = [
        {
            "image_index": 0,
            "program": f"count(between(scene(), {ANCHORS.format(one, other)}))",
            "answer": str(abs(ROW.index(one) - ROW.index(other)) - 1),
        }
        for one in ROW
        for other in ROW
        if one != other
    ]
    (tmp_path / "q.json").write_text(json.dumps(questions))
    (tmp_path / "s.json").write_text(json.dumps([{"image_index": 0, "objects": objects}]))
    flags = "--questions", tmp_path / "q.json", "--scenes", tmp_path / "s.json"
    return flags, [each["answer"] for each in questions]


def test_the_names_come_from_the_entry_point_alone(python, between):
    flags, answers = between
    assert f"{len(answers)} valid, 0" in python("-m", "neurosym", "check", flags[1], *LANGUAGE)
    with pytest.raises(ns.NeurosymError, match="neither a known language nor a file"):
        ns.load_language("clevr-between")


def test_between_has_its_semantics(python, between, tmp_path):
    flags, answers = between
    python("-m", "neurosym", "solve", *flags, *LANGUAGE, "--out", tmp_path / "out.json")
    predictions = json.loads((tmp_path / "out.json").read_text())
    assert [each["prediction"] for each in predictions] == answers


def test_the_module_kind_passes_its_check(python, examples):
    assert python(examples / "own_modules" / "check_between.py") == "AnchoredFilter passes\n"


def test_the_module_kind_learns_its_operation(python, between, tmp_path):
    flags, run = between[0], tmp_path / "run"
    model = *LANGUAGE, "--library", "clevr-between", "--settings", "width=32"
    recipe = "--steps", 150, "--batch-size", 20, "--workers", 0
    python("-m", "neurosym", "train", "clevr-objects", *model, *recipe, *flags, "--out", run)
    scores = json.loads(python("-m", "neurosym", "evaluate", run, *flags, "--json"))
    assert scores["accuracy"] >= 0.9  # the commonest answer is right for 0.4
