import json
import shutil

import pytest
import torch

import neurosym as ns
from neurosym.data.metrics import Tally
from neurosym.training.run import Run


def metrics(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def last_weights(run):
    return ns.load(max((run / "checkpoints").glob("step-*")), device="cpu").state_dict()


def test_a_run_has_metrics_and_its_best_and_last_checkpoints(tiny_run):
    lines = metrics(tiny_run)
    assert [each["step"] for each in lines if "loss" in each] == [2, 4]
    pointers = json.loads((tiny_run / "run.json").read_text())
    best = max(each.get("validation_accuracy", 0) for each in lines)
    assert (pointers["best"]["validation_accuracy"], pointers["last"]["step"]) == (best, 4)


def test_the_best_checkpoint_outlives_worse_ones(tiny_config, tmp_path, monkeypatch):
    scores = iter([2, 9, 5, 4])

    def evaluate(*_, **__):
        return ns.Scores(overall=Tally(next(scores), 10), by_type={})

    monkeypatch.setattr(ns.Model, "evaluate", evaluate)
    model = ns.train(
        tiny_config.updated({"validate_every": 1, "validation_size": 8}), tmp_path, device="cpu"
    )
    best, last = sorted((tmp_path / "checkpoints").iterdir())
    assert (best.name, last.name) == ("step-0000002", "step-0000004")
    torch.testing.assert_close(model.state_dict(), ns.load(best, device="cpu").state_dict())


def test_a_checkpoint_stands_alone(cli, dataset, tiny_run, tmp_path):
    step = json.loads((tiny_run / "run.json").read_text())["best"]["step"]
    moved = shutil.copytree(tiny_run / "checkpoints" / f"step-{step:07d}", tmp_path / "model")
    (moved / "optimizer.safetensors").unlink()
    assert (
        cli("evaluate", moved, *dataset.flags).out == cli("evaluate", tiny_run, *dataset.flags).out
    )


def test_training_follows_from_the_config(tiny_config, tiny_run, tmp_path):
    ns.train(tiny_config.updated({"workers": 1}), tmp_path / "same", device="cpu")
    torch.testing.assert_close(
        last_weights(tmp_path / "same"), last_weights(tiny_run), rtol=0, atol=0
    )
    ns.train(tiny_config.updated({"seed": 1}), tmp_path / "other", device="cpu")
    name = "network.stem.project.weight"
    assert not torch.allclose(last_weights(tmp_path / "other")[name], last_weights(tiny_run)[name])


def test_a_resumed_run_ends_as_one_left_alone(tiny_config, tmp_path, monkeypatch):
    config = tiny_config.updated({"settings": {"dropout": 0.2}})
    ns.train(config, tmp_path / "whole", device="cpu")
    save = Run.save

    def fail_the_second_save(run, step, *rest):
        if step == 4:
            raise KeyboardInterrupt
        save(run, step, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "save", fail_the_second_save)
        with pytest.raises(KeyboardInterrupt):
            ns.train(config, tmp_path / "cut", resume=True, device="cpu")
    with pytest.raises(ns.NeurosymError, match="started with seed = 0, not 1"):
        ns.train(config.updated({"seed": 1}), tmp_path / "cut", resume=True)
    with pytest.raises(ns.NeurosymError, match="started with learning_rate"):
        ns.train(config.updated({"learning_rate": 0.123}), tmp_path / "cut", resume=True)
    ns.train(config, tmp_path / "cut", resume=True, device="cpu")
    cut, whole = last_weights(tmp_path / "cut"), last_weights(tmp_path / "whole")
    torch.testing.assert_close(cut, whole, rtol=0, atol=0)
    assert [each["step"] for each in metrics(tmp_path / "cut")] == [2, 2, 4, 4]


def test_frozen_weights_stay_as_they_were_inherited(tiny_config, tiny_run, tmp_path):
    changes = {"init_from": tiny_run, "freeze": ["network.library"], "seed": 3}
    before = ns.load(tiny_run, device="cpu").state_dict()
    after = ns.train(tiny_config.updated(changes), tmp_path, device="cpu").state_dict()
    moved = {name.split(".")[1] for name in before if not torch.equal(before[name], after[name])}
    assert moved == {"stem", "readouts"}


def test_a_diverging_run_stops_and_keeps_its_last_good_checkpoint(tiny_config, tmp_path):
    with pytest.raises(ns.NeurosymError, match=r"loss is nan by step 2.*step 1 is kept"):
        ns.train(tiny_config.updated({"learning_rate": 1e30, "save_minutes": 0}), tmp_path)
    assert all(each.isfinite().all() for each in ns.load(tmp_path).parameters())


@pytest.mark.parametrize("change", [{"accumulate": 3}, {"recompute": True}])
def test_saving_memory_changes_no_result(tiny_config, tiny_run, tmp_path, change):
    ns.train(tiny_config.updated(change), tmp_path, device="cpu")
    losses = [
        [line["loss"] for line in metrics(run) if "loss" in line] for run in (tmp_path, tiny_run)
    ]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_starts_as_float32_does(tiny_config, tiny_run, tmp_path, precision):
    ns.train(
        tiny_config.updated({"precision": precision, "steps": 2, "learning_rate": 0}),
        tmp_path / "a",
    )
    ns.train(tiny_config.updated({"steps": 2, "learning_rate": 0}), tmp_path / "b")
    half, full = (metrics(tmp_path / name)[0]["loss"] for name in "ab")
    assert half != full
    assert half == pytest.approx(full, rel=0.02)


@pytest.mark.parametrize("supervision", ["answer", "steps"])
@pytest.mark.parametrize("structure", ["stack", "tree"])
def test_a_users_files_can_be_fitted(dataset, tiny_config, tmp_path, supervision, structure):
    few = dataset.changed(tmp_path, questions=dataset.records("questions")[::10])
    changes = {"supervision": supervision, "structure": structure}
    changes |= {
        "library": "clevr-semantic",
        "settings": {"width": 32},
        "steps": 60,
        "validate_every": 60,
        "learning_rate": 0.01,
        "validation_fraction": 0,
    }
    model = ns.train(tiny_config.updated(changes | few._asdict()), tmp_path / "run")
    assert model.evaluate(model.read(few.questions, scenes=few.scenes)).accuracy == 1


def test_whole_scenes_are_held_out_for_validation(cli, dataset, tiny_flags, tmp_path):
    questions = [each for each in dataset.records("questions") if each["image_index"] < 2]
    held = dataset.changed(tmp_path, questions=questions[:3] + questions[-3:])
    result = cli("train", "clevr-objects", *held.flags, *tiny_flags, "--out", tmp_path / "run")
    assert "training on 3 examples, validating on 3" in result.err


def test_a_run_does_not_resume_on_other_examples(cli, dataset, tiny_flags, tmp_path):
    def train(count, expect):
        files = dataset.changed(tmp_path, questions=dataset.records("questions")[:count]).flags
        return cli(
            "train",
            "clevr-objects",
            *files,
            *tiny_flags,
            "--out",
            tmp_path / "run",
            "--resume",
            expect=expect,
        )

    train(30, expect=0)
    train(30, expect=0)
    assert "examples have changed" in train(40, expect=2).err
