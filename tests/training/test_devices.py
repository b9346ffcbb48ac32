"""What other devices need, as far as a CPU can show it."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import torch

import neurosym as ns


def test_a_gpu_that_is_counted_but_cannot_be_used_is_not_chosen(monkeypatch, tiny_run):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert ns.load(tiny_run).device.type != "cuda"
    with pytest.raises(ns.NeurosymError, match="'cuda' is not available"):
        ns.load(tiny_run, device="cuda")


def test_only_a_copy_to_cuda_is_not_waited_for(monkeypatch, tiny_run):
    model = ns.load(tiny_run, device="cpu")
    batch, asked = model.batch(model.domain.generate(model.language, "test", 0, 2)), set()
    monkeypatch.setattr(
        torch.Tensor, "to", lambda _, device, non_blocking: asked.add((device.type, non_blocking))
    )
    for device in "cuda", "mps", "cpu":
        batch.to(torch.device(device))
    assert asked == {("cuda", True), ("mps", False), ("cpu", False)}


class Recurrent(torch.nn.Module):
    """Refuses what cuDNN would."""

    def __init__(self, spec, *, width):
        super().__init__()
        self.lstm = torch.nn.LSTM(width, width, num_layers=2, dropout=0.5, batch_first=True)

    def forward(self, call, workspace):
        output = self.lstm(workspace)[0]
        assert self.lstm.training or not output.requires_grad
        torch.testing.assert_close(self.lstm(workspace)[0], output, msg="a frozen layer drops out")
        return output


def test_a_frozen_lstm_can_still_pass_gradients_back(tiny_config, tmp_path):
    (registries := ns.Registries()).kinds.add("recurrent", Recurrent)
    library = tmp_path / "library.toml"
    library.write_text('extends = "individual"\nmodules.unique.kind = "recurrent"')
    config = tiny_config.updated({"library": str(library), "freeze": ["*.lstm"]})
    model = ns.train(config, tmp_path / "run", registries=registries, device="cpu")
    assert model.network.module("unique").lstm.dropout == 0.5
    batch = model.batch(model.domain.generate(model.language, "test", 0, 8))
    ns.check_module(model.network, "unique", batch.inputs, batch.programs)


def test_several_processes_do_not_choose_mps(monkeypatch, tiny_config, tmp_path):
    class JoinedError(Exception):
        pass

    def join(backend):
        raise JoinedError(backend)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("MASTER_ADDR", "localhost")
    monkeypatch.setattr(torch.distributed, "init_process_group", join)
    with pytest.raises(ns.NeurosymError, match="cannot train on mps"):
        ns.train(tiny_config, tmp_path, device="mps")
    with pytest.raises(JoinedError) as caught:
        ns.train(tiny_config, tmp_path)
    assert [each.locals["target"].type for each in caught.traceback if "target" in each.locals] == [
        "cpu"
    ]


@pytest.mark.parametrize("status", [0, 3])
def test_the_slurm_job_ends_as_its_training_does(tmp_path, status):
    manual = (Path(__file__).parents[2] / "docs/scaling.md").read_text()
    for name, body in {"scontrol": "echo node", "srun": f'echo "$@"; exit {status}'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    job = subprocess.run(
        ["bash", "-c", re.search(r"```bash\n(.*?)```", manual, re.S)[1]],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_CPUS_PER_TASK": "32"},
        capture_output=True,
        text=True,
    )
    assert job.returncode == status
    assert job.stdout.startswith("--cpus-per-task 32 torchrun")
