import json
import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import neurosym as ns
from neurosym.cli.main import main

GQA = ns.load_language("gqa")
DOMAINS = ns.Registries().domains


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated") / "gqa"
    assert main(["generate", "gqa", "--out", str(folder), "--count", "6"]) == 0
    return folder


@pytest.fixture(scope="module")
def download(tmp_path_factory, generated):
    """GQA's layout: train and val with scene graphs, and testdev without."""
    folder = tmp_path_factory.mktemp("download")
    for name in ("questions1.2", "sceneGraphs", "images"):
        (folder / name).mkdir()
    for split in ("train", "val", "testdev"):
        questions = folder / f"questions1.2/{split}_balanced_questions.json"
        shutil.copy(generated / "questions.json", questions)
        if split != "testdev":
            shutil.copy(generated / "scenes.json", folder / f"sceneGraphs/{split}_sceneGraphs.json")
    for image in json.loads((generated / "scenes.json").read_text()):
        Image.new("RGB", (32, 24), "gray").save(folder / "images" / f"{image}.jpg")
    return folder


def test_generated_files_are_repeatable_and_solvable(cli, generated, tmp_path):
    cli("generate", "gqa", "--out", tmp_path / "again", "--count", 6)
    text = (generated / "questions.json").read_text()
    assert (tmp_path / "again/questions.json").read_text() == text
    files = "--questions", generated / "questions.json", "--scenes", generated / "scenes.json"
    cli("solve", "--language", "gqa", *files, "--out", tmp_path / "out.json")
    predictions = json.loads((tmp_path / "out.json").read_text())
    for (key, record), row in zip(json.loads(text).items(), predictions, strict=True):
        assert row == {"questionId": key, "prediction": record["answer"]}
        assert GQA.parse(record["semanticStr"]) == DOMAINS["gqa"]().read_program(record, GQA)


def test_generated_questions_are_varied_and_balanced():
    domain = DOMAINS["gqa"]()
    examples = domain.generate(GQA, "test", 0, 1500)
    steps = [step for example in examples for step in example.program.steps]
    unused = {"choose", "choose_rel", "choose_subj", "common", "same", "different"}
    assert {step.operation for step in steps} == GQA.schema.operations.keys() - unused
    assert any(max(dict(e.program.graph.out_degree).values()) > 1 for e in examples)
    answers = Counter(example.answer for example in examples)
    assert answers["yes"] == pytest.approx(answers["no"], rel=0.2)
    words, known = domain.generated_vocabulary()
    assert answers.keys() <= {*known, "yes", "no"}
    assert {word for step in steps for word in step.arguments} <= set(words)
    for example in examples:
        value = ns.execute(example.program, domain.semantics, example.scene)[-1]
        assert {True: "yes", False: "no"}.get(value, value) == example.answer


def test_blind_tokens_hold_nothing():
    (example,) = DOMAINS["gqa"]().generate(GQA, "test", 0, 1)
    assert DOMAINS["gqa"]().inputs(example, None)["features"].any(axis=1).all()
    assert not DOMAINS["gqa"](blind=True).inputs(example, None)["features"].any()


def test_a_model_of_generated_graphs_reads_real_ones(cli, shared, tmp_path, tiny_flags):
    cli("train", "gqa-graphs", "--out", tmp_path / "run", *tiny_flags)
    files = "--questions", shared / "gqa/mmn_programs.json"
    files += "--scenes", shared / "gqa/mmn_scene_graphs.json"
    result = cli("evaluate", tmp_path / "run", *files, "--json")
    (scores,) = json.loads(result.out)["files"].values()
    assert (scores["total"], scores["errors"], scores["by_type"]["open"]["correct"]) == (2, 0, 0)
    assert "cannot give the answers of 1 example" in result.err


def test_vocabularies_come_from_the_training_file(cli, tmp_path, tiny_flags):
    """Step supervision goes on where the graph cannot decide a step."""
    programs = {
        "okapi": "select(okapi); select(gnu); choose_subj([0], [1], younger)",
        "no": "select(gnu); verify([0], shy); verify([0], wet); or([1], [2])",
    }
    records = {a: {"imageId": "1", "semanticStr": p, "answer": a} for a, p in programs.items()}
    graph = {"objects": {"1": {"name": "okapi"}, "2": {"name": "gnus"}}}
    (tmp_path / "q.json").write_text(json.dumps(records))
    (tmp_path / "s.json").write_text(json.dumps({"1": graph}))
    files = "--questions", tmp_path / "q.json", "--scenes", tmp_path / "s.json"
    cli("train", "gqa-graphs", "--out", tmp_path / "run", *files, *tiny_flags)
    vocabulary = ns.load(tmp_path / "run").network.vocabulary
    assert vocabulary.answers == ("no", "yes", "okapi")
    assert vocabulary.words[2:] == ("gnu", "okapi", "shy", "wet", "younger")


@pytest.mark.parametrize("supervision", ["answer", "steps"])
def test_images_need_no_graphs_at_test_time(cli, download, tmp_path, tiny_flags, supervision):
    run, out = tmp_path / "run", tmp_path / "submission.json"
    flags = "--encoder", "cnn", "--library", "shared", "--supervision", supervision
    cli("train", "gqa-paper", "--data", download, "--out", run, *flags, *tiny_flags)
    cli("predict", run, "--data", download, "--split", "test-dev", "--out", out)
    questions = json.loads((download / "questions1.2/val_balanced_questions.json").read_text())
    assert [row["questionId"] for row in json.loads(out.read_text())] == list(questions)
    error = cli("evaluate", run, "--data", download, "--split", "test", expect=2).err
    assert "no test_balanced_questions.json" in error


def test_a_parser_learns_gqa_and_its_programs_read_back(cli, download, tmp_path, tiny_flags):
    questions = download / "questions1.2/val_balanced_questions.json"
    cli("train", "gqa-graphs", "--out", tmp_path / "a", "--library", "shared", *tiny_flags)
    start = "--init-from", tmp_path / "a", "--questions", questions, "--steps", 20
    cli("train", "clevr-parser", *start, "--parser-settings", "width=16", "--out", tmp_path / "b")
    cli("parse", tmp_path / "b", "--questions", questions, "--out", out := tmp_path / "out.json")
    assert json.loads(out.read_text()).keys() == json.loads(questions.read_text()).keys()
    assert 'semantic": [' not in out.read_text()
    assert cli("check", out, "--language", "gqa").out.endswith(" valid, 0 invalid\n")


def test_the_papers_model_trains_on_real_questions_and_is_scored_on_sgl(
    cli, shared, tmp_path, tiny_flags
):
    questions, files = (
        shared / "gqa/testdev_a_questions.json",
        sorted(shared.glob("gqa-sgl/*_inputs.json")),
    )
    images = {each["imageId"] for each in json.loads(questions.read_text()).values()}
    images |= {row[0] for file in files for row in json.loads(file.read_text())}
    (tmp_path / "ids.txt").write_text("\n".join(images))
    np.save(tmp_path / "stand-in.npy", np.random.default_rng(0).normal(size=(len(images), 36, 8)))
    cli(
        "features",
        tmp_path / "stand-in.npy",
        "--ids",
        tmp_path / "ids.txt",
        "--out",
        tmp_path / "store",
    )
    store = "--features", tmp_path / "store"
    cli(
        "train",
        "gqa-paper",
        "--questions",
        questions,
        *store,
        "--out",
        tmp_path / "run",
        *tiny_flags,
    )
    inputs = "--questions", *files, *store
    result = json.loads(cli("evaluate", tmp_path / "run", *inputs, "--json").out)
    kinds = ("choose", "logical", "query", "verify")
    for scores, kind in zip(result["files"].values(), kinds, strict=True):
        assert scores["by_type"][f"structural/{kind}"]["total"] == 50
    right = sum(scores["correct"] for scores in result["files"].values())
    assert result["accuracy"] == pytest.approx(right / 200)


def test_the_papers_library_has_two_layers_for_each_operation():
    network = ns.compose(GQA, "gqa-individual", features=4, width=4, heads=1)
    assert [len(network.module(name).layers) for name in GQA.schema.operations] == [2] * 38
