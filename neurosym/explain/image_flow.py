"""Which steps of a routine look at its image."""

from torch import Tensor

from neurosym.engine.trace import StepTrace, Trace


class ImageFlow:
    """Follows the image through a routine by wiring and shapes, so that it knows no operation.

    Attributes:
        reached: The steps that the image has a path to, in order.
    """

    def __init__(self, trace: Trace, candidate: int | None) -> None:
        self._steps = trace.steps
        self.reached: list[int] = []
        self._tokens: dict[int, int] = {}  # the steps that still have a token for each place
        for index, traced in enumerate(trace.steps):
            sources, count = self._sources(index), _token_count(traced)
            if sources:
                reached = any(source in self.reached for source in sources)
                placed = all(self._tokens.get(source) == count for source in sources)
            else:  # an encoder, unless it is another candidate's
                shown = candidate is None or traced.step.arguments[:1] in ((), (candidate,))
                reached = placed = count > 0 and shown
            if reached:
                self.reached.append(index)
            if placed:
                self._tokens[index] = count

    def looking(self) -> list[int]:
        """The steps that have a map over the image's tokens, or are the first to sum them up.

        MAREO's ``store`` reads the tokens too, but only to apply what ``attend`` made of them.
        """
        found: list[int] = []
        for index in self.reached:
            sources = self._sources(index)
            sums_up = index not in self._tokens and not sources.isdisjoint(self._tokens)
            if self.attention(index) is not None or (sums_up and sources.isdisjoint(found)):
                found.append(index)
        return found

    def attention(self, index: int) -> Tensor | None:
        """``(token,)``, averaged over any heads and queries, if it is over the image's tokens."""
        weights = self._steps[index].attention
        counts = {self._tokens.get(source) for source in self._sources(index)}
        if weights is None or not weights.ndim or weights.shape[-1] not in counts:
            return None
        return weights.reshape(-1, weights.shape[-1]).mean(0)

    def _sources(self, index: int) -> set[int]:
        return {ref.step for ref in self._steps[index].step.inputs}


def _token_count(traced: StepTrace) -> int:
    return (
        len(traced.output) if isinstance(traced.output, Tensor) and traced.output.ndim == 2 else 0
    )
