"""What a run needs in order to go on, and what it must not go on with."""

import shutil

import pytest
import torch

import neurosym as ns


class Pause(ns.Callback):
    def on_validation(self, state, accuracy):
        raise KeyboardInterrupt


def paused(config, folder):
    with pytest.raises(KeyboardInterrupt):
        ns.train(config, folder, device="cpu", callbacks=[Pause()])


def test_a_second_run_in_one_folder_is_refused_at_once(cli, tiny_config, tiny_flags, tmp_path):
    class Rival(ns.Callback):
        def on_start(self, state):
            command = "train", "clevr-objects", *tiny_flags, "--out", tmp_path, "--resume"
            refusals.append(cli(*command, expect=2).err)

    refusals = []
    ns.train(tiny_config, tmp_path, device="cpu", callbacks=[Rival()])
    assert "in use" in refusals[0]


def test_edited_scenes_are_refused(dataset, tiny_config, tmp_path):
    files = dataset.changed(tmp_path, scenes=(scenes := dataset.records("scenes")))
    config = tiny_config.updated({"supervision": "answer", **files._asdict()})
    paused(config, tmp_path / "run")
    scenes[0]["objects"][0]["3d_coords"][0] += 1
    dataset.changed(tmp_path, scenes=scenes)
    with pytest.raises(ns.NeurosymError, match="its scenes have changed"):
        ns.train(config, tmp_path / "run", resume=True, device="cpu")


def test_the_first_model_may_be_gone(tiny_config, tiny_run, tmp_path):
    (language := tmp_path / "more.toml").write_text(
        'extends = "clevr"\ntypes.Mood = { values = ["glad", "sad"] }\n'
        'operations.mood = { arguments = ["Mood"], inputs = ["ObjectSet"], output = "Mood" }'
    )
    first = shutil.copytree(tiny_run, tmp_path / "first")
    changes = {"init_from": first, "language": language, "library": "individual"}
    config = tiny_config.updated(changes | {"freeze": ["inherited"]})
    ns.train(config, tmp_path / "whole", device="cpu")
    paused(config, tmp_path / "run")
    shutil.rmtree(first)
    ns.train(config, tmp_path / "run", resume=True, device="cpu")
    last = (ns.load(tmp_path / each / "checkpoints/step-0000004") for each in ("run", "whole"))
    torch.testing.assert_close(*(each.state_dict() for each in last), rtol=0, atol=0)
