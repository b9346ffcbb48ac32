"""How well confidence tells right answers from wrong ones, and how it is shown."""

from collections.abc import Iterable, Iterator

import attrs
import numpy as np

from neurosym.data.domain import Scoring
from neurosym.data.examples import Example, Prediction
from neurosym.data.metrics import Scores

_BINS = 10


def as_percentage(confidence: float) -> str:
    """Rounding must not make it look certain."""
    return "over 99%" if confidence > 0.99 else f"{confidence:.0%}"


def scores_with_calibration(scoring: Scoring, predictions: Iterable[Prediction]) -> Scores:
    """The domain's scores, and more measures if any answer has a confidence."""
    pairs: list[tuple[float, bool]] = []

    def noted() -> Iterator[Prediction]:
        for each in predictions:
            truth = each.example.answer if isinstance(each.example, Example) else None
            if each.confidence is not None and truth is not None:
                pairs.append((each.confidence, each.answer == truth))
            yield each

    scores = scoring.score(noted())
    if not pairs:
        return scores
    confidence, right = np.array(pairs).T
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    surer = np.argsort(-confidence, kind="stable")[: (len(pairs) + 1) // 2]
    measures = {
        "mean_confidence": confidence.mean(),
        "calibration_error": np.abs(np.bincount(bins, confidence - right)).sum() / len(pairs),
        "surer_half_accuracy": right[surer].mean(),
    }
    return attrs.evolve(
        scores, measures={**scores.measures, **{k: float(v) for k, v in measures.items()}}
    )
