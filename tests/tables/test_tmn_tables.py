"""Every table of the TMN paper, tiny, on generated data and on miniatures of the downloads."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import neurosym as ns
from neurosym.cli.main import main

pytestmark = pytest.mark.slow

TINY = ["--steps", 1, "--batch-size", 4, "--test-size", 3]
TINY += ["--settings", "width=8", "heads=2", "feed_forward=8"]
TABLES = {
    "closure": ["Transformer", "Transformer w/ PR", "TMN-Stack", "TMN-Tree", "Vector-NMN"],
    "libraries": ["TMN-Stack", "clevr-semantic", "clevr-random", "order"],
    "tmn-ablations": ["Transformer w/ PR + VL", "Transformer w/ PR + VL + ST"],
    "depth": ["Transformer, 3 layers", "Transformer w/ PR, 6 layers"],
    "cogent --models tmn-tree": ["TMN-Tree"],
    "overall --models tmn-tree": ["TMN-Tree"],
    "gqa --models transformer transformer-pr tmn-stack": ["Transformer", "TMN-Stack"],
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture
def reproduce(cli, out):
    """Gives the table's means by row and column, and its cells."""

    def run(name, *flags):
        printed = cli("reproduce", name, *flags, "--out", out, *TINY).out
        assert printed in (out / f"{name}.md").read_text()
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        saved = json.loads((out / f"{name}.json").read_text())
        means = {(each["row"], each["column"]): each["mean"] for each in saved["table"]}
        return means, saved["cells"]

    return run


@pytest.mark.parametrize(("command", "rows"), TABLES.items(), ids=TABLES)
def test_each_row_has_the_published_figures_under_it(reproduce, command, rows):
    means, cells = reproduce(*command.split())
    assert {each["examples"] for each in cells} == {3}
    shown = list(dict.fromkeys(row for row, _ in means))
    assert [shown[shown.index(row) + 1] for row in rows] == [f"{row}, published" for row in rows]


def test_tables_share_their_runs_and_closure_is_the_mean_of_seven_tests(reproduce):
    means, cells = reproduce("closure", "--models", "tmn-stack")
    clevr, *seven = cells
    assert (clevr["column"], len(seven)) == ("CLEVR", 7)
    assert means["TMN-Stack", "CLOSURE"] == pytest.approx(sum(e["accuracy"] for e in seven) / 7)
    assert reproduce("libraries", "--models", "tmn-stack")[1] == cells


def test_another_test_size_trains_nothing_again(reproduce, cli, out):
    reproduce("closure", "--models", "tmn-stack")
    again = cli(
        "reproduce", "closure", "--models", "tmn-stack", "--out", out, *TINY, "--test-size", 2
    )
    assert "CLEVR, seed 0" in again.err
    assert "training" not in again.err


def test_a_users_library_and_checkpoint_join_a_table(reproduce, tiny_run, tmp_path, out):
    (library := tmp_path / "mine.toml").write_text(
        'extends = "clevr-semantic"\nsettings.layers = 2'
    )
    _, cells = reproduce("libraries", "--models", "order", "--also", library, tiny_run)
    runs = {each["row"]: each["run"] for each in cells}
    assert list(runs) == ["order", str(library), str(tiny_run)]
    assert len(ns.load(out / "runs" / runs[str(library)]).network.module("count").layers) == 2
    assert runs[str(tiny_run)] == tiny_run.name


def test_a_preset_that_is_named_for_its_library_is_the_preset(cli, tmp_path):
    flags = "--models clevr-concepts --steps 1 --batch-size 4 --test-size 3 --workers 0"
    cli("reproduce", "cogent", "--out", tmp_path, *flags.split())
    (run,) = (tmp_path / "runs").iterdir()
    spec = ns.load(run).spec
    assert (spec.encoder.kind, spec.domain.settings["task"]) == ("crops", "cogent-a")


def test_a_users_library_keeps_its_settings_and_its_parent_is_watched(reproduce, tmp_path, out):
    (library := tmp_path / "child.toml").write_text('extends = "parent.toml"')
    for slots in (11, 12):
        (tmp_path / "parent.toml").write_text(f'extends = "transformer"\nsettings.slots = {slots}')
        _, cells = reproduce("closure", "--models", f"transformer-pr={library}")
        weights = ns.load(out / "runs" / cells[0]["run"]).state_dict()
        assert [len(each) for name, each in weights.items() if name.endswith("slots")] == [slots]


def test_two_commands_side_by_side_train_a_shared_run_once(tmp_path):
    command = [sys.executable, "-m", "neurosym", "reproduce", "libraries", "--models", "order"]
    command += ["--out", tmp_path, *map(str, TINY), "--steps", "20"]
    commands = [command, [*command, "--test-size", "2"]]
    both = [subprocess.Popen(each, stderr=subprocess.PIPE, text=True) for each in commands]
    logs = [each.communicate()[1] for each in both]
    assert [each.returncode for each in both] == [0, 0], logs
    assert sum("training" in each for each in logs) == 1


@pytest.mark.parametrize(
    "encoder",
    [
        *("trained-grid", "trained-objects", "pretrained-objects"),
        pytest.param("pretrained-grid", marks=pytest.mark.vision),
    ],
)
def test_features_are_compared(reproduce, encoder):
    flags = "--models", "tmn-tree", "--tasks", "cogent", "--encoders", encoder
    means, _ = reproduce("features", *flags)
    assert (f"TMN-Tree, {encoder.replace('-', ' ')}", "CoGenT-B") in means


def miniature(folder, domain, files):
    """Copies a generated file to each of these paths, and gives a store for its images."""
    made = folder / "made"
    flags = ["--settings", "images=false"] if domain == "clevr" else []
    assert main(["generate", domain, "--count", "2", "--out", str(made), *flags]) == 0
    for path in files:
        (folder / path).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(made / "questions.json", folder / path)
    scenes = json.loads((made / "scenes.json").read_text())
    ids = [e["image_filename"][:-4] for e in scenes["scenes"]] if domain == "clevr" else scenes
    (folder / "arrays").mkdir()
    for each in ids:
        np.save(folder / "arrays" / f"{each}.npy", np.ones((4, 6), np.float32))
    assert main(["features", str(folder / "arrays"), "--out", str(folder / "store")]) == 0
    return "--data", folder, "--features", folder / "store", "--models", "transformer-pr"


CLOSURE = "and_mat_spa or_mat or_mat_spa embed_spa_mat embed_mat_spa compare_mat compare_mat_spa"
SGL = "verify_attr query_relate choose_attr exist_and"
DOWNLOADS = {
    "closure": (
        [f"CLEVR_v1.0/questions/CLEVR_{split}_questions.json" for split in ("train", "val")],
        [f"tests/{name}_{'val' if 'or' in name else 'test'}.json" for name in CLOSURE.split()],
    ),
    "cogent": (
        [
            f"CLEVR_CoGenT_v1.0/questions/CLEVR_{split}_questions.json"
            for split in ("trainA", "valA", "valB")
        ],
        [],
    ),
    "gqa": (
        [f"GQA/{split}_balanced_questions.json" for split in ("train", "val", "testdev")],
        [f"tests/test_{name}_base.json" for name in SGL.split()],
    ),
}


@pytest.mark.parametrize(
    ("table", "column"), [("closure", "CLOSURE"), ("cogent", "CoGenT-B"), ("gqa", "GQA-SGL")]
)
def test_a_download_selects_the_papers_model(reproduce, tmp_path, out, table, column):
    splits, tests = DOWNLOADS[table]
    flags = miniature(tmp_path, "gqa" if table == "gqa" else "clevr", splits + tests)
    means, cells = reproduce(table, *flags, *(["--tests", tmp_path / "tests"] if tests else []))
    assert ("Transformer w/ PR", column) in means
    (manifest,) = (out / "runs" / cells[0]["run"]).rglob("checkpoint.json")
    config = json.loads(manifest.read_text())["config"]
    assert (config["settings"]["norm"], config["text"]) == ("post", "program")
    assert config["learning_rate"] == (1e-5 if table == "gqa" else 2e-5)


def test_overall_is_the_mean_of_the_two_tests_of_generalisation(reproduce):
    means, _ = reproduce("overall", "--models", "tmn-tree", "--workers", 0)
    both = means["TMN-Tree", "CoGenT-B"] + means["TMN-Tree", "CLOSURE"]
    assert means["TMN-Tree", "overall"] == pytest.approx(both / 2)
    assert means["MDETR, published", "overall"] == pytest.approx(0.648)


def test_a_row_may_have_a_detector_with_views_apart(reproduce, out):
    means, _ = reproduce("cogent", "--models", "tmn-tree+views")
    assert ("TMN-Tree, views apart", "CoGenT-B") in means
    assert any('"color": 1' in each.read_text() for each in out.rglob("checkpoint.json"))


def test_the_papers_gqa_model_trains_on_val_too_with_one_table_of_words(cli, tmp_path):
    flags = miniature(tmp_path, "gqa", DOWNLOADS["gqa"][0])[:4]
    sizes = "--steps", 1, "--batch-size", 2, *TINY[6:], "--validation-fraction", 0
    log = cli("train", "gqa-paper", *flags, *sizes, "--out", tmp_path / "run").err
    questions = json.loads((tmp_path / "made/questions.json").read_text())
    assert f"training on {2 * len(questions)} examples" in log
    weights = ns.load(tmp_path / "run").state_dict()
    assert [name for name in weights if name.endswith("words.weight")] == [
        "network.stem.words.weight"
    ]

    (tmp_path / "GQA/val_balanced_questions.json").write_text(json.dumps(questions, indent=3))
    again = "train", "gqa-paper", *flags, *sizes, "--out", tmp_path / "run"
    assert "val_balanced_questions.json" in cli(*again, "--resume", expect=2).err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("closure --models tmn-tree nosuch", "nosuch"),
        ("closure --settings wdith=8", "width"),
        ("closure --tests somewhere", "--data"),
        ("features --encoders grid", "no encoder 'grid'"),
        ("gqa --models clevr", "its language is CLEVR"),
        ("features --also clevr", "a trained model has its own"),
        ("closure --also nosuch --also order", "nosuch"),
        ("closure --steps 0", "steps"),
        ("closure --seed 1 --seeds 2 3", "either"),
        ("cogent --holdouts 95", "takes no --holdouts"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_training(cli, tmp_path, flags, cause):
    assert cause in cli("reproduce", *flags.split(), "--out", tmp_path / "out", expect=2).err
    assert not (tmp_path / "out").exists()
