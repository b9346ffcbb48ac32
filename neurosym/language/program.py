"""A program: a checked list of steps, each of which reads earlier ones."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import attrs

from neurosym.language.drawing import Node, draw_graph

if TYPE_CHECKING:
    import networkx as nx

Argument: TypeAlias = str | int

_BARE_WORD = re.compile(r"\w+(-\w+)*", re.ASCII)


class Ref(NamedTuple):
    """The output of an earlier step, or one field of it."""

    step: int
    field: str | None = None

    def __str__(self) -> str:
        return f"s{self.step}" if self.field is None else f"s{self.step}.{self.field}"


class Step(NamedTuple):
    """One call of an operation. ``type`` names the type of its output."""

    operation: str
    arguments: tuple[Argument, ...]
    inputs: tuple[Ref, ...]
    type: str

    @property
    def label(self) -> str:
        """The operation and its arguments, such as ``filter[red]``."""
        arguments = ", ".join(map(_quoted, self.arguments))
        return _quoted(self.operation) + (f"[{arguments}]" if self.arguments else "")

    def __str__(self) -> str:
        return f"{self.label}({', '.join(map(str, self.inputs))})"


@attrs.frozen(cache_hash=True, repr=False)
class Program:
    """Immutable, hashable and picklable. Its last step gives the answer.

    Programs come from `Language.parse` or a `ProgramBuilder`, which check them. ``str(program)``
    is the canonical form, which every language reads back. A notebook draws its graph.

    Attributes:
        steps: In an order in which each reads only earlier ones.
    """

    steps: tuple[Step, ...]

    @property
    def result_type(self) -> str:
        return self.steps[-1].type

    @property
    def graph(self) -> "nx.MultiDiGraph[int]":
        """The frozen DAG. Node ``i`` is step ``i``; an edge's key is the input slot it fills."""
        import networkx as nx  # slow to import, and most commands never need it

        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        for index, step in enumerate(self.steps):
            graph.add_node(
                index, operation=step.operation, arguments=step.arguments, type=step.type
            )
            for slot, source in enumerate(step.inputs):
                graph.add_edge(source.step, index, key=slot, field=source.field)
        nx.freeze(graph)
        return graph

    def _repr_svg_(self) -> str:
        return as_svg(self)

    def __len__(self) -> int:
        return len(self.steps)

    def __str__(self) -> str:
        return "; ".join(f"{Ref(index)} = {step}" for index, step in enumerate(self.steps))

    def __repr__(self) -> str:
        return f"<Program {self}>"


def as_svg(program: Program, css_classes: Sequence[str] = ()) -> str:
    nodes = [Node(s.label, str(s), [ref.step for ref in s.inputs]) for s in program.steps]
    return draw_graph(nodes, css_classes)


def _quoted(word: Argument) -> str:
    text = str(word)
    return text if _BARE_WORD.fullmatch(text) else json.dumps(text, ensure_ascii=False)
