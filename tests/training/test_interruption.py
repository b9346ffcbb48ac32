"""Real processes, signals and failing disks."""

import errno
import multiprocessing
import os
import random
import signal
import time
from pathlib import Path

import pytest
import torch

import neurosym as ns
from neurosym.cli.main import main

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]


@pytest.fixture(scope="module")
def config(tiny_config):
    changes = {"library": "shared", "settings": {"dropout": 0.2}, "steps": 6, "validate_every": 3}
    return tiny_config.updated(changes | {"save_minutes": 0, "validation_size": 4})


@pytest.fixture(scope="module")
def left_alone(config, tmp_path_factory):
    ns.train(config, folder := tmp_path_factory.mktemp("alone"), device="cpu")
    return contents(folder)


def contents(run):
    """Every file but the metrics, which hold times."""
    files = [each for each in run.rglob("*") if each.is_file() and each.name != "metrics.jsonl"]
    scores = [
        line for line in (run / "metrics.jsonl").read_text().splitlines() if "validation" in line
    ]
    return {each.relative_to(run): each.read_bytes() for each in files}, scores


def started(function):
    """In a fork, which saves importing torch again."""
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    return process


def test_a_run_killed_at_any_moment_ends_as_one_left_alone(config, left_alone, tmp_path):
    def dying(syncs):
        def fsync(_):
            if not syncs.pop():
                os.kill(os.getpid(), signal.SIGKILL)

        os.fsync = fsync  # which comes in the middle of every write
        ns.train(config, tmp_path, resume=True, device="cpu")

    rng, kills = random.Random(0), 0
    for survived in [0, *(rng.randrange(2, 14) for _ in range(40))]:
        process = started(lambda count=survived: dying([False] + [True] * count))
        process.join(rng.uniform(0.2, 2.0) if survived % 3 == 1 else None)
        process.kill()
        process.join()
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL
        kills += 1
    assert kills > 3
    ns.train(config, tmp_path, resume=True, device="cpu")
    assert contents(tmp_path) == left_alone


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_process_group_saves_first(tiny_flags, tmp_path, number):
    flags = [
        *tiny_flags,
        "--steps",
        "9999",
        "--workers",
        "1",
        "--log-every",
        "1",
        "--device",
        "cpu",
    ]

    def run():
        os.setsid()
        os._exit(main(["train", "clevr-objects", "--out", str(tmp_path), *flags]))

    process, log = started(run), tmp_path / "metrics.jsonl"
    while process.is_alive() and not (log.exists() and log.read_text()):
        time.sleep(0.02)
    os.killpg(process.pid, number)
    process.join(60)
    assert process.exitcode == 128 + number
    (saved,) = (tmp_path / "checkpoints").iterdir()
    assert saved.name == f"step-{len(log.read_text().splitlines()):07d}"
    assert ns.load(tmp_path)


@pytest.mark.parametrize("failing", ["optimizer.safetensors", "checkpoint.json", "run.json"])
def test_a_full_disk_leaves_the_last_checkpoint_readable(
    config, left_alone, tmp_path, monkeypatch, failing
):
    opened = Path.open

    def open_until_full(path, mode="r", *arguments, **options):
        file = opened(path, mode, *arguments, **options)
        full = not (tmp_path / "checkpoints/step-0000001").exists() and any(
            tmp_path.glob("*/step-*")
        )
        if full and "w" in mode and failing in path.name:
            file.close()
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_until_full)
        with pytest.raises(ns.NeurosymError, match="No space left"):
            ns.train(config, tmp_path, device="cpu")
    assert all(torch.isfinite(each).all() for each in ns.load(tmp_path).parameters())
    ns.train(config, tmp_path, resume=True, device="cpu")
    assert contents(tmp_path) == left_alone
