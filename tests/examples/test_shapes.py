import json

import numpy as np
import pytest
from einops import rearrange

import neurosym as ns

pytestmark = pytest.mark.examples


@pytest.fixture(scope="module")
def folder(examples):
    return examples / "shapes"


@pytest.fixture(scope="module")
def language(folder):
    return ns.load_language(folder / "shapes.toml")


@pytest.fixture(scope="module")
def domain(folder):
    return ns.Registries([folder / "shapes.py"]).domains["shapes"]()


@pytest.fixture
def data(domain, language, tmp_path):
    """Generated pictures in the real files' format, each asked whether it has a red circle."""
    for split in ("train.small", "val"):
        made = domain.generate(language, split, 0, 40)
        cells = [each.features()["features"] for each in made]
        images = rearrange(cells, "n (r c) (y x bgr) -> n (r y) (c x) bgr", r=3, y=10, x=10)
        answers = [str(("red", "circle") in each.scene.values()).lower() for each in made]
        np.save(tmp_path / f"{split}.input.npy", np.rint(255 * images).astype(np.uint8))
        (tmp_path / f"{split}.query").write_text("(is red circle)\n" * len(made))
        (tmp_path / f"{split}.output").write_text("\n".join(answers))
    return tmp_path


def test_it_is_under_100_lines_of_python(folder):
    assert 0 < sum(len(path.read_text().splitlines()) for path in folder.rglob("*.py")) < 100


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(is red circle)", True),
        ("(is red square)", False),
        ("(above triangle)", {5}),
        ("(below red)", {3}),
        ("(left_of red)", set()),
        ("(right_of square)", set()),  # it does not wrap into the next row
        ("(is square (right_of (right_of red)))", True),  # across an empty cell
    ],
)
def test_a_relation_means_the_adjacent_cell(domain, language, text, value):
    scene = {0: ("red", "circle"), 2: ("green", "square"), 8: ("blue", "triangle")}
    assert ns.execute(language.parse(text), domain.semantics, scene)[-1] == value


def test_files_are_read_into_the_same_tokens_as_are_generated(domain, language, data):
    read = domain.read(ns.Sources(questions=data / "val.query"), language)
    for found, made in zip(read, domain.generate(language, "val", 0, 40), strict=True):
        tokens = [domain.inputs(each, None)["features"] for each in (found, made)]
        np.testing.assert_allclose(*tokens, atol=1 / 255)


def test_check_takes_the_language_and_the_plugin(cli, folder, tmp_path):
    (file := tmp_path / "few.query").write_text("(is red (above blue))\n(above (is red blue))\n")
    flags = "--language", folder / "shapes.toml", "--plugin", folder / "shapes.py"
    out = cli("check", file, *flags, expect=1).out
    assert "line 2: above takes Cells, but its input is Bool" in out
    assert out.endswith("1 valid, 1 invalid\n")


def test_the_commands_train_and_score_as_the_script_does(script, cli, percentage, folder, data):
    out = script("shapes/shapes.py", "--out", data / "run", "--data", data, "--steps", 5)
    plugin = "--plugin", folder / "shapes.py"
    start = "--init-from", data / "run/generated", "--questions", data / "train.small.query"
    cli("train", folder / "tune.toml", *plugin, *start, "--out", data / "again")
    scored = cli("evaluate", data / "again", *plugin, "--questions", data / "val.query", "--json")
    assert 100 * json.loads(scored.out)["accuracy"] == pytest.approx(
        percentage(out, "val accuracy")
    )

    registries = ns.Registries([folder / "shapes.py"])
    before, after, again = (
        ns.load(data / run, registries=registries).network.state_dict()
        for run in ("run/generated", "run/tuned", "again")
    )
    assert {key.split(".")[0] for key in before if not before[key].equal(after[key])} == {"stem"}
    assert all(after[key].allclose(again[key], atol=1e-5) for key in after)


@pytest.mark.slow
def test_it_scores_90_percent_on_the_real_val_split(script, percentage, shared, tmp_path):
    out = script("shapes/shapes.py", "--out", tmp_path / "run", "--data", shared / "shapes")
    print(out)
    assert percentage(out, "val accuracy") >= 90
