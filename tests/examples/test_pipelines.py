import importlib.util
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.examples


def losses(output):
    return [float(each) for each in re.findall(r"^step \d+: loss (.+)$", output, re.MULTILINE)]


def require(package):
    if importlib.util.find_spec(package) is None:  # these are too slow to import in vain
        pytest.skip(f"needs {package}, from the examples extra")


def test_the_plain_loop_learns(script, percentage):
    out = script("pipelines/plain_loop.py", "--steps", 200)
    assert losses(out)[-1] < losses(out)[0] / 2
    assert percentage(out, "test accuracy") > 70  # guessing from the question alone gives 55


@pytest.mark.parametrize(
    ("backbone", "width"), [("facebook/dinov2-small", 384), ("microsoft/resnet-50", 2048)]
)
def test_answers_come_from_a_hugging_face_models_features(script, percentage, backbone, width):
    require("transformers")
    flags = "--backbone", backbone, "--images", 3, "--steps", 30
    out = script("pipelines/hugging_face_features.py", *flags)
    assert f"(3, 4, 6, {width})" in out
    assert losses(out)[-1] < losses(out)[0] / 2
    right, wrong = (
        percentage(out, f"training accuracy with the {each} images") for each in ("right", "wrong")
    )
    assert right > wrong


def test_lightning_trains_on_spawned_workers_and_reloads(examples, percentage, tmp_path):
    require("lightning")
    # A process of its own, since spawned workers import the main script.
    command = [sys.executable, examples / "pipelines/with_lightning.py", "--out=run", "--steps=30"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "the same logits after reloading: True" in result.stdout
    assert percentage(result.stdout, "test accuracy") > 40  # an untrained network gets under 10


def test_an_own_parser_mends_its_programs_from_the_errors(script, tiny_run):
    out = script("pipelines/own_parser.py", "--model", tiny_run)
    assert "rejected: 'grey' is not a value of Color; did you mean gray?, in filter_color[g" in out
    assert re.search(r"grey cubes\? -> (yes|no)\n.*filter_color\[gray\]", out)
    assert re.search(r"metal cylinders are there\? -> \d+\n", out)
    assert re.search(r"big balls are there\? -> \d+\n.*\[large\].*\[sphere\]", out)
    assert re.search(r"pyramids\? -> question 4.*'pyramid' is not a value of Shape", out)


def test_without_retries_only_the_malformed_programs_fail(script, tiny_run):
    out = script("pipelines/own_parser.py", "--model", tiny_run, "--attempts", 1)
    assert re.search(r"large things are there\? -> \d+\n", out)
    assert re.findall(r"-> question (\d), the parser's program", out) == ["1", "2", "3", "4"]
