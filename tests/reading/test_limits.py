"""Small inputs that would exhaust the machine. Each runs in a fork that cannot."""

import gc
import multiprocessing
import re
import shutil
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neurosym as ns

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]


@pytest.fixture
def confined():
    """Calls a function with five seconds of CPU time and 500 MB more memory; gives its result."""
    import resource

    def run(function):
        def limited():
            pages = int(Path("/proc/self/statm").read_text().split()[0])
            most = pages * resource.getpagesize() + 500 * 10**6
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
            resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
            results.put(function())

        context = multiprocessing.get_context("fork")
        results, process = context.SimpleQueue(), context.Process(target=limited)
        process.start()
        process.join()
        assert process.exitcode == 0
        return results.get()

    return run


@pytest.mark.parametrize("name", ["questions", "scenes"])
@pytest.mark.parametrize("text", ["[" * 10**5, '{"a":' * 10**5, "[" * 201 + "]" * 201], ids=len)
def test_nested_json(cli, confined, dataset, tmp_path, name, text):
    (tmp_path / "deep.json").write_text(text)
    flags = *dataset._replace(**{name: tmp_path / "deep.json"}).flags, "--out", tmp_path / "out"
    assert "limit of 200" in confined(lambda: cli("solve", *flags, expect=2).err)


def test_json_at_the_nesting_limit_is_read(cli, tmp_path):
    (tmp_path / "q.json").write_text('[{"program": "scene()", "a": ' + "[" * 198 + "]" * 198 + "}]")
    assert cli("check", tmp_path / "q.json").out == "1 valid, 0 invalid\n"


@pytest.mark.parametrize(
    ("setting", "size"),
    [("width", 20_000), ("width", 10**20), ("layers", 10**7), ("slots", 10**9)],
)
def test_a_checkpoint_with_edited_sizes(cli, confined, dataset, tiny_run, tmp_path, setting, size):
    (manifest, *_) = shutil.copytree(tiny_run, tmp_path / "run").rglob("checkpoint.json")
    manifest.write_text(re.sub(rf'"{setting}": \d+', f'"{setting}": {size}', manifest.read_text()))
    error = confined(lambda: cli("evaluate", manifest.parent, *dataset.flags, expect=2).err)
    assert "checkpoint.json" in error
    assert "do not fit" in error


@pytest.mark.parametrize(
    "body",
    [
        "parameter n = 1\nrepeat 9000 as n {\n repeat n as n {\n repeat n {}\n}\n}",
        "x = start()\nrepeat 9000 {\n" + "x = x\n" * 500 + "}",
    ],
    ids=["a reused index", "statements that make no step"],
)
def test_a_routine_that_hides_its_size(cli, confined, tmp_path, body):
    (tmp_path / "r.routine").write_text(body + "\nstart()")
    assert "10,000 nodes" in confined(lambda: cli("check", tmp_path / "r.routine", expect=1).out)


def test_a_grammar_with_many_optional_tokens(cli, confined, tmp_path):
    optional = " ".join(f'"word{index}"?' for index in range(12))
    (tmp_path / "l.lark").write_text(f'start: phrase+\nphrase: "(" {optional} phrase? ")"')
    (tmp_path / "l.toml").write_text('extends = "clevr"')
    command = "check", tmp_path / "l.lark", "--language", tmp_path / "l.toml"
    assert "optional parts of phrase" in confined(lambda: cli(*command, expect=2).err)


def cubes(*places):
    cube = {"size": "small", "color": "red", "material": "metal", "shape": "cube"}
    return [cube | {"3d_coords": [place, place, 0]} for place in places]


def test_a_scene_of_thousands_of_objects(solved, confined):
    objects = cubes(*range(5000))
    objects[100]["color"] = "blue"
    program = "count(relate[left](unique(filter_color[blue](scene()))))"
    files = [{"image_index": 0, "program": program}], [{"image_index": 0, "objects": objects}]
    assert confined(lambda: solved(*files)) == ["100"]


def test_many_scenes_with_one_index(solved, confined):
    scenes = [{"image_index": 0, "objects": cubes(index)} for index in range(15_000)]
    questions = [{"image_index": 0, "program": "count(scene())"}]
    assert "different scenes" in confined(lambda: solved(questions, scenes, expect=1))[0]


def test_ask_keeps_no_whole_image(monkeypatch):
    copies, copy = [], Image.Image.copy

    def watched(image):
        copies.append(weakref.ref(made := copy(image)))
        return made

    monkeypatch.setattr(Image.Image, "copy", watched)
    pixels = np.random.default_rng(0).integers(256, size=(600, 900, 3), dtype=np.uint8)
    ns.load("clevr").ask(Image.fromarray(pixels), "count(scene())")
    gc.collect()
    assert copies
    assert not any(each() for each in copies)
