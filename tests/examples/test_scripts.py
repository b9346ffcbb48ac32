import json
import re

import pytest

import neurosym as ns

pytestmark = pytest.mark.examples


def test_compose_a_tmn_answers_a_mixed_batch_and_prints_a_trace(script):
    out = script("compose_a_tmn.py")
    assert out.count(" -> ") == 3
    assert re.search(r"s1 = filter_shape\[cube\]\(s0\) +filter +\(4, 11, 13\)", out)


def test_the_search_varies_the_rate_and_the_routine(script, monkeypatch):
    pytest.importorskip("optuna", reason="needs the search extra")
    tried, train = [], ns.train

    def watched(config, out):
        model = train(config, out)
        glimpses = sum(step.operation == "attend" for step in model.routine.steps)
        tried.append(f"--learning-rate {config.learning_rate:.2g} --parameters steps={glimpses}")
        return model

    monkeypatch.setattr(ns, "train", watched, raising=False)
    out = script("search_mareo.py", "--trials", 2, "--steps", 1, "--samples", 10)
    assert len(set(tried)) == 2
    assert out.splitlines()[-1] in tried


def test_an_own_primitive_learns_and_is_explained_through_its_plugin(
    script, examples, cli, tmp_path
):
    run, picture, plugin = tmp_path / "run", tmp_path / "maps.svg", examples / "own_primitive.py"
    assert "test accuracy" in script(plugin.name, "--out", run, "--steps", 2, "--samples", 10)
    model = ns.load(run, registries=ns.Registries([plugin]))
    assert 0 < abs(model.network.module("look_elsewhere").inhibition.item() - 2) < 0.1

    cli("explain", run, "--plugin", plugin, "--out", picture, "--count", 1, "--methods")
    assert picture.read_text().count("look_elsewhere") == 4


def test_the_shipped_model_learns_edits_and_keeps_its_old_answers(script, percentage):
    out = script("scene_edits/teach.py", "--steps", 350, "--scenes", 300)
    assert percentage(out, "questions about edits") > 85
    kept, total = re.search(r"keep their answers: (\d+) of (\d+)", out).groups()
    assert kept == total != "0"


def test_staged_scenes_suit_their_questions(script, cli, dataset, tmp_path):
    script("stage_scenes.py", dataset.questions, "--out", "staged", "--labelled", 20)
    files = "--questions", "staged/labelled.json", "--scenes", "staged/scenes.json"
    assert "20 of 20" in cli("evaluate", "clevr", *files, "--executor", "symbolic").out
    cli("solve", *files, "--out", "answers.json")
    questions = json.loads((tmp_path / "staged/questions.json").read_text())
    assert ["program" in each for each in questions] == [True] * 20 + [False] * 40
