"""The plain Transformers, Vector-NMN and MMN, on the engine and trainer that a TMN has."""

import attrs
import pytest
import torch

import neurosym as ns

PLAIN = {"library": "transformer", "structure": "last", "settings": {"depth": 2}}
BASELINES = {
    "words": PLAIN | {"text": "question"},
    "program": PLAIN | {"text": "program"},
    "vector-nmn": {"library": "vector-nmn", "settings": {"heads": ""}},
    "mmn": {"library": "mmn"},
}


@pytest.fixture(scope="module", params=BASELINES)
def fitted(request, tiny_config, dataset, tmp_path_factory):
    recipe = {"supervision": "answer", "optimizer": "soap", "learning_rate": 0.01, "steps": 100}
    files = {"questions": dataset.questions, "scenes": dataset.scenes, "validation_fraction": 0}
    sizes = {"batch_size": 30, "validate_every": 100, "settings": {"drift_penalty": ""}}
    config = tiny_config.updated(recipe | files | sizes).updated(BASELINES[request.param])
    model = ns.train(config, tmp_path_factory.mktemp("baseline"), device="cpu")
    return request.param, model, list(model.read(dataset.questions, scenes=dataset.scenes))


@pytest.mark.slow
def test_it_fits_a_few_questions_whatever_their_batch_mates(fitted):
    _, model, examples = fitted
    assert model.evaluate(examples).accuracy > 0.8
    alone, together = (list(model.predict(examples, batch_size=size)) for size in (1, 64))
    assert [each.answer for each in alone] == [each.answer for each in together]


@pytest.mark.slow
def test_only_the_transformer_without_programs_reads_the_question(fitted):
    name, model, examples = fitted
    reworded = [attrs.evolve(each, question="what is there?") for each in examples]
    loss = model.evaluate(examples).accuracy - model.evaluate(reworded).accuracy
    assert loss > 0.15 if name == "words" else loss == 0


def test_vector_nmn_reads_a_grid_as_the_reference_executor_does(clevr):
    torch.manual_seed(0)
    network = ns.compose(clevr, "vector-nmn", features=5, width=8).eval()
    texts = "count(union(scene(), filter_color[red](scene())))", "exist(scene())"
    programs, grid = [clevr.parse(each) for each in texts], torch.randn(2, 3, 4, 5)
    torch.testing.assert_close(network(grid, programs), network(grid, programs, reference=True))
    assert {each.output.shape for each in network.trace(grid, programs)[0].steps} == {(1, 8)}
