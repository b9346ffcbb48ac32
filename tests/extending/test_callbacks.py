"""Callbacks, which follow a run and may stop it."""

import json

import pytest
import torch

import neurosym as ns


class Recorder(ns.Callback):
    """Stops the run, or fails, at one event, such as "log 2"."""

    def __init__(self, *, stop_at: str = "", fail_at: str = ""):
        self.stop_at, self.fail_at, self.told = stop_at, fail_at, {}

    def note(self, run, name, content=None):
        event = f"{name} {run.step}"
        assert event not in self.told
        self.told[event] = content
        if event == self.stop_at:
            run.stop()
        if event == self.fail_at:
            raise ZeroDivisionError

    def on_start(self, run):
        self.note(run, "start", (run.folder, run.config))

    def on_log(self, run, metrics):
        self.note(run, "log", dict(metrics))

    def on_save(self, run, checkpoint):
        self.note(run, "save", json.loads((checkpoint / "checkpoint.json").read_text())["step"])

    def on_validation(self, run, accuracy):
        self.note(run, "validation", accuracy)

    def on_end(self, run):
        self.note(run, "end", {name: w.clone() for name, w in run.model.state_dict().items()})

    @property
    def events(self):
        return ", ".join(self.told)


def register(registries):
    registries.callbacks.add("recorder", Recorder)


@pytest.fixture(scope="module")
def config(small_config):
    changes = {"steps": 5, "log_every": 2, "validate_every": 3, "settings": {"dropout": 0.1}}
    return small_config.updated(changes)


@pytest.fixture(scope="module")
def unbroken(config, tmp_path_factory):
    ns.train(config, tmp_path_factory.mktemp("run"), device="cpu", callbacks=[seen := Recorder()])
    return seen


def test_events_come_in_order_with_what_the_run_records(unbroken, config, logged):
    assert unbroken.events == (
        "start 0, log 2, log 3, save 3, validation 3, log 4, log 5, save 5, validation 5, end 5"
    )
    run, given = unbroken.told["start 0"]
    assert given == config.updated({"precision": "float32"})  # "auto", as it was settled
    for name in ("loss", "accuracy", "learning_rate"):
        assert {step: unbroken.told[f"log {step}"][name] for step in (2, 3, 4, 5)} == logged(
            run, name
        )
    scores = {step: unbroken.told[f"validation {step}"] for step in (3, 5)}
    assert scores == logged(run, "validation_accuracy")
    assert (unbroken.told["save 3"], unbroken.told["save 5"]) == (3, 5)


@pytest.mark.parametrize(
    ("event", "ending"),
    [
        ("start 0", "start 0, save 0, validation 0, end 0"),
        ("log 2", "start 0, log 2, save 2, validation 2, end 2"),
        ("save 3", "log 3, save 3, validation 3, end 3"),
        ("validation 3", "log 3, save 3, validation 3, end 3"),
    ],
)
def test_a_stopped_run_is_saved_and_resumes_to_the_same_weights(
    unbroken, config, tmp_path, event, ending
):
    ns.train(config, tmp_path, device="cpu", callbacks=[stopping := Recorder(stop_at=event)])
    assert stopping.events.endswith(ending)
    ns.train(config, tmp_path, device="cpu", resume=True, callbacks=[resumed := Recorder()])
    assert resumed.events.startswith(f"start {event[-1]}, log")
    torch.testing.assert_close(resumed.told["end 5"], unbroken.told["end 5"], rtol=0, atol=0)


def test_a_run_can_stop_at_the_validation_that_it_resumes_with(config, tmp_path):
    with pytest.raises(ZeroDivisionError):
        ns.train(config, tmp_path, device="cpu", callbacks=[Recorder(fail_at="save 3")])
    resumed = Recorder(stop_at="validation 3")
    ns.train(config, tmp_path, device="cpu", resume=True, callbacks=[resumed])
    assert resumed.events == "start 3, validation 3, end 3"


def test_every_callback_is_told_of_the_end_after_an_error(config, tmp_path):
    callbacks = [Recorder(), Recorder(fail_at="log 2"), Recorder()]
    with pytest.raises(ZeroDivisionError):
        ns.train(config, tmp_path, device="cpu", callbacks=callbacks)
    events = [each.events for each in callbacks]
    assert events == ["start 0, log 2, end 2", "start 0, log 2, end 2", "start 0, end 2"]


def test_a_callback_that_uses_the_model_does_not_change_the_run(unbroken, config, tmp_path):
    class Peeking(Recorder):
        def on_log(self, run, metrics):
            run.model.evaluate(run.model.read(config.questions, scenes=config.scenes))

    ns.train(config, tmp_path, device="cpu", callbacks=[peeking := Peeking()])
    torch.testing.assert_close(peeking.told["end 5"], unbroken.told["end 5"], rtol=0, atol=0)


def test_tensorboard_reads_back_the_metrics_of_a_resumed_run(cli, tiny_flags, logged, tmp_path):
    reading = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    train = "train", "clevr-objects", *tiny_flags, "--library", "shared", "--out", tmp_path
    train += "--log-every", 1, "--plugin", __file__, "--callback", "tensorboard"
    stopping = "--callback", "recorder", "--callback-settings", "stop_at=log 1"
    assert "stopped by a callback at step 1" in cli(*train, *stopping).err
    cli(*train, "--resume")

    events = reading.EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    for tag, name in (("train/loss", "loss"), ("validation/accuracy", "validation_accuracy")):
        assert [each.step for each in events.Scalars(tag)] == [1, 2]
        values = [each.value for each in events.Scalars(tag)]
        assert values == pytest.approx(list(logged(tmp_path, name).values()))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--callback tensorbored", "did you mean tensorboard?"),
        ("--callback recorder --callback-settings stop=1", "did you mean stop_at?"),
    ],
)
def test_an_unknown_callback_or_setting_is_refused(cli, tmp_path, flags, cause):
    train = "train", "clevr-objects", "--out", tmp_path / "run", "--plugin", __file__
    assert cause in cli(*train, *flags.split(), expect=2).err
