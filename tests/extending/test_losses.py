"""What goes into a loss: penalties, steps without a target, and `step_loss`."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import neurosym as ns

BUILT_IN = ns.Registries()
CLEVR = BUILT_IN.domains["clevr"]
PROGRAM = "count(filter_color[red](scene()))"


class FinedStem(nn.Module):
    def __init__(self, spec, *, features: int, stem_fine: float = 0):
        super().__init__()
        self.inner = BUILT_IN.kinds["workspace"](spec, features=features, width=16)
        self.fine = nn.Parameter(torch.tensor(stem_fine))

    def forward(self, call):
        call.penalize(self.fine.square().expand(len(call)))
        return self.inner(call)


class FinedStep(nn.Module):
    def __init__(self, spec, *, step_fine: float = 0):
        super().__init__()
        self.inner = BUILT_IN.kinds["transformer"](spec, width=16)
        self.fine = nn.Parameter(torch.tensor(step_fine))

    def forward(self, call, *inputs):
        call.penalize(self.fine.square().expand(len(call)))
        return self.inner(call, *inputs)


class FromLogits(ns.Task):
    def loss(self, model, batch):
        logits = model(batch.inputs, batch.programs)
        return ns.LossOutput(F.cross_entropy(logits, batch.targets["answer.class"]), torch.ones(()))


class FromTraces(ns.Task):
    def loss(self, model, batch):
        traces = model.network.trace(batch.encoded(model.encoder), batch.programs)
        logits = torch.stack([each.steps[-1].logits for each in traces])
        return ns.LossOutput(F.cross_entropy(logits, batch.targets["answer.class"]), torch.ones(()))


class FromStepLoss(ns.Task):
    def loss(self, model, batch):
        logits = model.network(batch.encoded(model.encoder), batch.programs, steps=True)
        values = [[None, None, 0]] * len(batch.programs)
        loss = ns.step_loss(model.network, logits, batch.programs, values)
        return ns.LossOutput(loss, torch.ones(()))


class WithoutSets(CLEVR):
    def step_target(self, value):
        return None if isinstance(value, frozenset) else value


class WithoutTargets(CLEVR):
    def step_target(self, value):
        return None


def register(registries):
    registries.kinds.add("fined-stem", FinedStem)
    registries.kinds.add("fined-step", FinedStep)
    registries.tasks.add("from-logits", FromLogits)
    registries.tasks.add("from-traces", FromTraces)
    registries.tasks.add("from-step-loss", FromStepLoss)
    registries.domains.add("without-sets", WithoutSets)
    registries.domains.add("without-targets", WithoutTargets)


@pytest.fixture
def first_loss(small_config, registries, logged, tmp_path_factory):
    """The loss of a run's one step, and its model, which by default that step leaves as it was."""

    def train(**changes):
        run = tmp_path_factory.mktemp("run")
        config = small_config.updated({"steps": 1, "learning_rate": 0, **changes})
        model = ns.train(config, run, device="cpu", registries=registries)
        return logged(run)[1], model

    return train


@pytest.fixture
def fined(first_loss, dataset, tmp_path):
    """As ``first_loss``, on a program of three steps, with a library that has penalties."""
    library = tmp_path / "fined.toml"
    library.write_text('extends = "shared"\nkind = "fined-step"\nstem = "fined-stem"')
    records = [{"image_index": index, "program": PROGRAM, "answer": 0} for index in range(4)]
    questions = dataset.changed(tmp_path, questions=records).questions

    def train(stem, step, **changes):
        settings = {"stem_fine": stem, "step_fine": step, "heads": "", "slots": ""}
        return first_loss(library=library, questions=questions, settings=settings, **changes)

    return train


@pytest.mark.parametrize(
    "changes",
    [
        {"supervision": "answer"},
        {"supervision": "steps"},
        {"supervision": "steps", "recompute": True, "accumulate": 2},
        {"supervision": "from-logits"},
        {"supervision": "from-traces"},
        {"supervision": "from-step-loss"},
    ],
    ids=lambda changes: "-".join(map(str, changes.values())),
)
def test_every_task_counts_each_penalty_once(fined, changes):
    loss, _ = fined(200, 100, **changes)
    assert 0 < loss - (200**2 + 3 * 100**2) < 30  # what is left is the task's own loss


def test_a_penalty_is_learned_from_under_answer_supervision(fined):
    _, model = fined(1, 1, supervision="answer", learning_rate=0.25, recompute=True)
    fines = [model.network.stem.fine.item(), model.network.module("turn0").fine.item()]
    assert fines == pytest.approx([0.75, 0.75])


def own_loss(model, examples, target=lambda value: value):
    batch, semantics = model.batch(examples), model.domain.semantics
    logits = model.network.train()(batch.encoded(model.encoder), batch.programs, steps=True)
    values = [list(map(target, ns.execute(e.program, semantics, e.scene))) for e in examples]
    return ns.step_loss(model.network, logits, batch.programs, values).item()


def test_the_step_loss_in_ones_own_loop_is_the_trainers(first_loss, small_config):
    loss, model = first_loss(batch_size=8)
    examples = list(model.read(small_config.questions, scenes=small_config.scenes))
    assert own_loss(model, examples) == pytest.approx(loss, rel=1e-5)


def test_the_step_loss_is_each_read_outs_loss_summed_over_the_steps(clevr):
    network = ns.compose(clevr, "shared", features=5, width=8, heads=2)
    programs = [clevr.parse("query_size(unique(scene()))")]
    features = torch.randn(1, 3, 5)
    members, chosen, size = (each.logits for each in network.trace(features, programs)[0].steps)
    expected = (
        -F.logsigmoid(members * torch.tensor([1, -1, 1])).sum()
        - chosen.log_softmax(0)[2]
        - size.log_softmax(0)[network.vocabulary.answers.index("large")]
    )
    logits = network(features, programs, steps=True)
    torch.testing.assert_close(
        ns.step_loss(network, logits, programs, [[{0, 2}, 2, "large"]]), expected
    )
    with pytest.raises(ns.NeurosymError, match="a value for each of its steps"):
        ns.step_loss(network, logits, programs, [["large"]])


def test_a_step_whose_target_is_none_has_no_loss(first_loss, small_config):
    loss, model = first_loss(batch_size=8, domain="without-sets")
    examples = list(model.read(small_config.questions, scenes=small_config.scenes))
    assert loss == pytest.approx(own_loss(model, examples, model.domain.step_target), rel=1e-5)
    assert loss < own_loss(model, examples) - 1


def test_with_no_step_targets_only_the_answers_have_a_loss(first_loss):
    plain = {"settings": {"drift_penalty": 0}}
    answers, _ = first_loss(**plain, supervision="answer")
    assert first_loss(**plain, domain="without-targets")[0] == pytest.approx(answers, rel=1e-5)


def test_a_last_step_without_a_target_still_gives_its_answer(first_loss, dataset):
    _, model = first_loss(domain="without-targets")
    examples = model.read(dataset.questions, scenes=dataset.scenes)
    assert model.evaluate(examples, executor="symbolic").accuracy == 1
