"""Two processes on gloo, over the loopback interface."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

pytestmark = pytest.mark.slow

TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
LOOPBACK = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
ENVIRONMENT = os.environ | ({"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {})
PROGRAMS = [
    "count(filter_color[red](scene()))",
    "exist(filter_size[small](scene()))",
    "count(union(scene(), filter_shape[cube](scene())))",
    "exist(filter_material[metal](scene()))",
    "count(scene())",
]


def torchrun(*arguments):
    command = [*TORCHRUN, *LOOPBACK, "-m", "neurosym", *map(str, arguments)]
    return subprocess.Popen(
        command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def lines(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def test_two_processes_give_the_gradients_and_metrics_of_one(cli, dataset, tiny_flags, tmp_path):
    # Each program has a module of its own, most modules have none, and the shares are unequal.
    records = [
        {"image_index": index, "program": text, "answer": "yes" if "exist" in text else "1"}
        for index, text in enumerate(PROGRAMS)
    ]
    files = dataset.changed(tmp_path, questions=records).flags
    flags = "--steps 1 --batch-size 5 --clip 0 --validation-fraction 0 --accumulate 2 --device cpu"
    command = "train", "clevr-objects", *files, *tiny_flags, *flags.split(), "--out"
    process = torchrun(*command, two := tmp_path / "two")
    cli(*command, one := tmp_path / "one", "--accumulate", 1)
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output
    assert output.count("in 2 processes") == 1

    # After one step, Adam's first moment is a tenth of the gradient.
    alone, shared = (
        load_file(run / "checkpoints/step-0000001/optimizer.safetensors") for run in (one, two)
    )
    torch.testing.assert_close(shared, alone, rtol=1e-3, atol=1e-7)
    assert any("module_union" in name for name in shared)
    assert not any("module_relate" in name for name in shared)
    for name, line in [("loss", 0), ("accuracy", 0), ("validation_accuracy", 1)]:
        assert lines(two)[line][name] == pytest.approx(lines(one)[line][name])
    assert len(lines(two)) == 2


def test_sigterm_to_torchrun_saves_and_one_process_can_go_on(cli, tiny_flags, tmp_path):
    flags = "--steps 60 --log-every 1 --library shared --device cpu --resume"
    command = "train", "clevr-objects", *tiny_flags, *flags.split(), "--out", tmp_path
    process, log = torchrun(*command), tmp_path / "metrics.jsonl"
    while process.poll() is None and not (log.exists() and log.read_text()):
        time.sleep(0.01)
    process.send_signal(signal.SIGTERM)
    output = process.communicate(timeout=300)[0]
    step = json.loads((tmp_path / "run.json").read_text())["last"]["step"]
    assert f"interrupted, and saved at step {step}\nto go on, add --resume" in output
    assert output.count("to go on") == 1
    cli(*command)
    assert [line["step"] for line in lines(tmp_path) if "loss" in line] == list(range(1, 61))
