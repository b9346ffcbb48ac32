"""What a plug-in's author is told about the likeliest mistakes."""

import pytest
import torch

import neurosym as ns


def test_a_missing_plug_in_is_suggested():
    with pytest.raises(ns.NeurosymError, match=r"named 'hue'.*--plugin"):
        ns.Registries().kinds["hue"]


def test_paths_may_be_text(tmp_path):
    (language := tmp_path / "mine.toml").write_text('extends = "clevr"')
    (plugin := tmp_path / "mine.py").write_text(
        f"def register(registries): registries.languages.add('mine', {str(language)!r})"
    )
    assert ns.load_language("mine", registries=ns.Registries(str(plugin))).name == "mine"


def test_a_read_outs_loss_must_not_be_reduced(tiny_config, tmp_path, monkeypatch):
    def mean(self, logits, targets):
        return torch.nn.functional.cross_entropy(logits, targets)

    monkeypatch.setattr(ns.Registries().readouts["class"], "loss", mean)
    with pytest.raises(ns.NeurosymError, match=r"loss: expected a loss for each .* shape \(\)"):
        ns.train(tiny_config, tmp_path)


class Bare(ns.Task):
    def loss(self, model, batch):
        return model(batch.inputs, batch.programs).mean()


class WithoutAnswers(ns.Task):
    needs = ("inputs",)

    def loss(self, model, batch):
        return ns.Registries().tasks["answer"]().loss(model, batch)


@pytest.mark.parametrize(("task", "cause"), [(Bare, "LossOutput"), (WithoutAnswers, "needs")])
def test_a_task_is_told_what_it_lacks(task, cause, tiny_config, tmp_path):
    (registries := ns.Registries()).tasks.add("mine", task)
    with pytest.raises(ns.NeurosymError, match=cause):
        ns.train(tiny_config.updated({"supervision": "mine"}), tmp_path, registries=registries)


def test_an_executor_must_give_executions(tiny_run):
    class Words(ns.Executor):
        def run(self, batch, *, steps):
            return ["yes"] * len(batch.programs)

    model = ns.load(tiny_run)
    with pytest.raises(ns.NeurosymError, match="must give Executions"):
        model.evaluate(model.domain.generate(model.language, "test", 0, 2), executor=Words())


def test_a_syntax_error_lists_only_what_fits_there(clevr):
    (error,) = clevr.parse_all(["count(scene()) > 1"])
    assert error.cause == "expected ';' or the end of the program, found '>'"
