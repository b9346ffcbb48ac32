import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from json import dumps
from pathlib import Path
from statistics import fmean

import neurosym as ns
from neurosym.cli.inputs import Inputs
from neurosym.cli.output import counted, logging_warnings, print_scores, report_errors
from neurosym.data.calibration_metrics import scores_with_calibration
from neurosym.data.examples import Example, Prediction
from neurosym.data.visuals import image_id
from neurosym.language.signatures import CLASS_READOUT
from neurosym.support.errors import RecordError, brief, first_few, located, plural

logger = logging.getLogger(__name__)


def evaluate(model: Path, /, *, inputs: Inputs, json: bool = False) -> int:
    """Score a model, overall and by question type. Several files also get their mean.

    Args:
        model: A run's folder, a checkpoint, or a shipped model's name.
        json: Print the scores as JSON.
    """
    loaded = inputs.load(model)
    scores = {}
    for sources in inputs.sources(loaded.domain):
        predictions = counted(inputs.predict(loaded, sources))
        predictions = _warning_of_unreadable_answers(logging_warnings(predictions), loaded)
        predictions = _warning_of_training_images(predictions, loaded)
        if inputs.executor == "neural":  # another executor may give any answer
            predictions = _warning_of_unknown_answers(predictions, loaded)
        name = str(sources.questions or sources.images)
        scores[name] = scores_with_calibration(loaded.domain, predictions)

    mean = fmean(each.accuracy for each in scores.values())
    if json:
        files = {name: each.to_json() for name, each in scores.items()}
        print(dumps({"accuracy": mean, "files": files}, indent=2))
    else:
        for name, each in scores.items():
            print_scores(name, each)
        if len(scores) > 1:
            print(f"mean of {len(scores)} files: {mean:.2%}")
    return report_errors([error for each in scores.values() for error in each.errors])


def _warning_of_training_images(
    predictions: Iterable[Prediction], model: "ns.Model"
) -> Iterator[Prediction]:
    seen = Counter[str]()
    for prediction in predictions:
        if isinstance(example := prediction.example, Example):
            seen.update(model.training_images & {image_id(example)})
        yield prediction
    if seen:
        logger.warning(
            f"the model was trained on the images of {plural(seen.total(), 'question')}, "
            f"such as {brief(next(iter(seen)))}, so this is no test score"
        )


def _warning_of_unreadable_answers(
    predictions: Iterable[Prediction], model: "ns.Model"
) -> Iterator[Prediction]:
    """Those that stand for no value of their type, such as "red" for a set of objects."""
    errors = []
    for prediction in predictions:
        example = prediction.example
        if isinstance(example, Example) and (program := example.program or model.routine):
            try:
                with located(example.place):
                    model.readouts.parse(example.answer, program.result_type)
            except RecordError as error:
                errors.append(str(error))
        yield prediction
    if errors:
        count = plural(len(errors), "example")
        logger.warning(
            f"the answers of {count} cannot be read, and count as wrong:\n{first_few(errors)}"
        )


def _warning_of_unknown_answers(
    predictions: Iterable[Prediction], model: "ns.Model"
) -> Iterator[Prediction]:
    """An answer that the model cannot give counts as wrong, but is more likely a mislabelling."""
    known, unknown = model.network.vocabulary.answers, Counter[str]()
    types = model.language.schema.types
    for prediction in predictions:
        example = prediction.example
        if (
            isinstance(example, Example)
            and example.answer
            and example.answer not in (*known, prediction.answer)
        ):
            program = example.program or model.routine
            if program and types[program.result_type].readout == CLASS_READOUT:
                unknown[str(example.answer)] += 1
        yield prediction
    if unknown:
        count = plural(unknown.total(), "example")
        logger.warning(
            f"the model cannot give the answers of {count}, "
            f"such as {brief(list(unknown))}; it knows {brief(list(known))}"
        )
