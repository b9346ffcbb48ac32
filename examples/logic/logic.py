"""A language with bound variables: its lowering, semantics, modules and data, as one --plugin.

neurosym solve --language logic.toml --plugin logic.py --questions F --scenes F --out F
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias, cast

import attrs
import lark
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

import neurosym as ns

LETTERS = "abcd"  # a table over four variables already has 10,000 cells
Tree: TypeAlias = lark.ParseTree

# The lowering: from nested lambdas to steps on tables.


class Formula(NamedTuple):
    """A step's table, and the variable of each axis. A variable is the depth of its lambda."""

    ref: ns.Ref
    variables: tuple[int, ...]


@attrs.frozen
class Lowering:
    parsed: ns.Parsed
    builder: ns.ProgramBuilder

    def program(self) -> None:
        (body,) = subtrees(root := self.parsed.tree)
        formula = self.formula(body, ()) if root.data == "truth" else self.binding(body, ())
        self.builder.call(root.data, formula.ref)

    def formula(self, node: Tree, scope: tuple[str, ...]) -> Formula:
        """``scope`` has the names of the lambdas around the node, outermost first."""
        with self.parsed.inside(node):
            parts = subtrees(node)
            match node.data:
                case "and" | "or":
                    return self.join(node.data, (self.formula(each, scope) for each in parts))
                case "not":
                    return self.apply("not", self.formula(parts[0], scope))
                case "exists":
                    return self.exists(self.binding(parts[0], scope))
                case "forall":
                    counterexamples = self.apply("not", self.binding(parts[0], scope))
                    return self.apply("not", self.exists(counterexamples))
            return self.predicate(str(node.children[0]), parts, scope)

    def binding(self, node: Tree, scope: tuple[str, ...]) -> Formula:
        """A lambda's body, with its own variable as the last axis even if the body ignores it."""
        body = self.formula(subtrees(node)[0], (*scope, str(node.children[0])))
        return self.over(body, {*body.variables, len(scope)})

    def predicate(self, name: str, terms: Sequence[Tree], scope: tuple[str, ...]) -> Formula:
        """``p(x, iota(f))`` becomes "there is a y that is the only f, and p(x, y)"."""
        variables, descriptions = [], []
        for term in terms:
            with self.parsed.inside(term):
                if term.data == "iota":
                    variables.append(len(scope))
                    descriptions.append(self.apply("the", self.binding(subtrees(term)[0], scope)))
                    scope = *scope, ""
                elif (variable := str(term.children[0])) in scope:
                    variables.append(len(scope) - 1 - scope[::-1].index(variable))
                else:
                    raise ns.ProgramError(f"no lambda binds the variable {variable}")
        table = self.builder.call("property" if len(terms) == 1 else "relation", arguments=[name])
        formula = self.over(Formula(table, tuple(variables)), variables)
        for description in reversed(descriptions):
            formula = self.exists(self.join("and", [formula, description]))
        return formula

    def join(self, connective: str, formulas: Iterable[Formula]) -> Formula:
        def both(one: Formula, other: Formula) -> Formula:
            one, other = (self.over(each, one.variables + other.variables) for each in (one, other))
            return Formula(self.builder.call(connective, one.ref, other.ref), one.variables)

        return functools.reduce(both, formulas)

    def over(self, formula: Formula, variables: Iterable[int]) -> Formula:
        wanted = tuple(sorted(set(variables)))
        if wanted == formula.variables:
            return formula
        if len(wanted) > len(LETTERS):
            raise ns.ProgramError(f"a formula may depend on {len(LETTERS)} variables, but no more")
        before = [LETTERS[wanted.index(each)] for each in formula.variables]
        pattern = " ".join([*before, "->", *LETTERS[: len(wanted)]])
        ref = self.builder.call(f"over{len(wanted)}", formula.ref, arguments=[pattern])
        return Formula(ref, wanted)

    def apply(self, operation: str, formula: Formula) -> Formula:
        return Formula(self.builder.call(operation, formula.ref), formula.variables)

    def exists(self, formula: Formula) -> Formula:
        return Formula(self.builder.call("exists", formula.ref), formula.variables[:-1])


def lower(parsed: ns.Parsed, builder: ns.ProgramBuilder) -> None:
    Lowering(parsed, builder).program()


def subtrees(node: Tree) -> list[Tree]:
    return [each for each in node.children if isinstance(each, lark.Tree)]


@functools.cache
def source_cells(pattern: str, objects: int) -> NDArray[np.int64]:
    """For each cell of a rearranged table, the flat index of the cell that it copies."""
    before, after = (side.split() for side in pattern.split("->"))
    indices = dict(zip(after, np.indices((objects,) * len(after)), strict=True))
    cells = np.zeros((objects,) * len(after), np.int64)
    for letter in before:
        cells = cells * objects + indices[letter]
    return cells


# The semantics: tables of booleans, with CLEVR's own meaning for each predicate.

Table: TypeAlias = NDArray[np.bool]
CLEVR, CLEVR_LANGUAGE = ns.Registries().domains["clevr"](), ns.load_language("clevr")


def property_table(scene: object, word: str) -> Table:
    return np.array([word in name.split() for name in CLEVR.object_names(scene)], bool)


def relation_table(scene: object, word: str) -> Table:
    table = np.eye(len(CLEVR.object_names(scene)), dtype=bool)
    for anchor in range(len(table)) if word != "equal" else ():
        operation, *arguments = [word] if word.startswith("same_") else ["relate", word]
        related = cast(set[int], CLEVR.semantics[operation](scene, *arguments, anchor))
        table[:, anchor] = [each in related for each in range(len(table))]
    return table


def rearranged(scene: object, pattern: str, table: Table) -> Table:
    cells = source_cells(pattern, len(CLEVR.object_names(scene)))
    return np.ravel(of_rank(len(pattern.partition("->")[0].split()), table))[cells]


def the(scene: object, table: Table) -> Table:
    """A description that depends on other variables may fail for some, and is false there."""
    if table.ndim == 1 and table.sum() != 1:
        raise ns.ExecutionError(f"expected exactly one object, found {table.sum() or 'none'}")
    return cast(Table, table & (table.sum(-1, keepdims=True) == 1))


def of_rank(rank: int, table: Table) -> Table:
    """The lowering always gets this right, but steps can also be written out by hand."""
    if table.ndim != rank:
        raise ns.ExecutionError(f"expected {rank} free variables, found {table.ndim}")
    return table


SEMANTICS: ns.Semantics = {
    "property": property_table,
    "relation": relation_table,
    **{f"over{rank}": rearranged for rank in (1, 2, 3, 4)},
    "and": lambda scene, one, other: one & other,
    "or": lambda scene, one, other: one | other,
    "not": lambda scene, table: ~table,
    "exists": lambda scene, table: table.any(-1),
    "the": the,
    "truth": lambda scene, table: bool(of_rank(0, table)),
    "count": lambda scene, table: int(of_rank(1, table).sum()),
    "point": lambda scene, table: int(the(scene, of_rank(1, table)).argmax()),
}

# The modules: the same tables, with probabilities in place of booleans.

TINY = 1e-9


class Embeddings(NamedTuple):
    objects: Tensor  # (batch, object, width)
    pairs: Tensor  # (batch, object, object, width)


class ObjectsAndPairs(nn.Module):
    """The stem, which embeds every object and every ordered pair once for all of the steps."""

    def __init__(self, spec: ns.ModuleSpec, *, features: int, width: int = 32) -> None:
        super().__init__()
        self.objects, self.pairs = nn.Linear(features, width), nn.Linear(2 * features + 1, width)

    def forward(self, call: ns.Call) -> Embeddings:
        tokens = call.input("features")
        one, other = tokens[:, :, None], tokens[:, None]
        identical = (one == other).all(-1, keepdim=True)
        pairs = torch.cat([one - other, one * other, identical], -1)
        return Embeddings(self.objects(tokens), self.pairs(pairs))


class Predicate(nn.Module):
    """A linear classifier of objects, or of pairs, for each word."""

    def __init__(self, spec: ns.ModuleSpec, *, reads: str, width: int = 32) -> None:
        super().__init__()
        self.reads, self.words = reads, nn.Embedding(len(spec.vocabulary.words), width)
        nn.init.normal_(self.words.weight, std=0.1)

    def forward(self, call: ns.Call) -> Tensor:
        words = self.words(call.arguments[:, 0])
        return torch.einsum("b...w,bw->b...", call.input(self.reads), words).sigmoid()


class Rearrange(nn.Module):
    def __init__(self, spec: ns.ModuleSpec) -> None:
        super().__init__()

    def forward(self, call: ns.Call, table: Tensor) -> Tensor:
        objects = call.input("mask").shape[1]
        sources = np.stack([source_cells(pattern, objects) for (pattern,) in call.words])
        cells = torch.from_numpy(sources).to(call.device)
        return table.reshape(len(call), -1).gather(1, cells.flatten(1)).view_as(cells)


def present(call: ns.Call, table: Tensor) -> Tensor:
    """Makes a table false of the padding along its last axis."""
    return table * call.input("mask").view(len(call), *[1] * (table.ndim - 2), -1)


CONNECTIVES: Mapping[str, Callable[..., Tensor]] = {
    "and": lambda call, one, other: one * other,
    "or": lambda call, one, other: one + other - one * other,
    "not": lambda call, table: 1 - table,
    "exists": lambda call, table: 1 - (1 - present(call, table)).prod(-1),
    "the": lambda call, table: F.normalize(present(call, table), p=1, dim=-1, eps=TINY),
    "point": lambda call, table: (present(call, table) + TINY).log(),
}


class Connective(nn.Module):
    def __init__(self, spec: ns.ModuleSpec) -> None:
        super().__init__()
        (self.operation,) = spec.signatures

    def forward(self, call: ns.Call, *tables: Tensor) -> Tensor:
        return CONNECTIVES[self.operation](call, *tables)


class CountTrue(nn.Module):
    """Logits for how many of a table's cells are true. ``answers`` names each number, from 0."""

    def __init__(
        self, spec: ns.ModuleSpec, *, answers: tuple[str, ...] = tuple(map(str, range(11)))
    ) -> None:
        super().__init__()
        self.columns = [spec.vocabulary.answer_ids[each] for each in answers]
        self.width = len(spec.vocabulary.answers)

    def forward(self, call: ns.Call, table: Tensor) -> Tensor:
        chances = F.pad(table.new_ones(len(call), 1), (0, len(self.columns) - 1))
        cells = present(call, table) if table.ndim > 1 else table[:, None]
        for true in cells[..., None].unbind(1):
            chances = (1 - true) * chances + true * F.pad(chances, (1, -1))
        logits = table.new_full((len(call), self.width), -torch.inf)
        logits[:, self.columns] = (chances + TINY).log()
        return logits.clamp(min=-100)


# The data: CLEVR's scenes, and those of its questions that logic can put.


def translated(program: ns.Program) -> tuple[str, int] | None:
    """A CLEVR program in logic, and the step whose value answers it. A query becomes a `point`."""

    def holds(ref: ns.Ref, depth: int) -> str:
        """That the variable of this depth is in a step's set."""
        operation, arguments, inputs, _ = program.steps[ref.step]
        if operation == "scene":
            return f"equal(x{depth}, x{depth})"
        if operation in ("union", "intersect"):
            connective = " or " if operation == "union" else " and "
            return f"({connective.join(holds(each, depth) for each in inputs)})"
        if operation.startswith("filter_"):
            rest = [holds(each, depth) for each in inputs if program.steps[each.step].inputs]
            return " and ".join([*rest, f"{arguments[0]}(x{depth})"])
        return f"{(*arguments, operation)[0]}(x{depth}, {bound('iota', inputs[0], depth + 1)})"

    def bound(binder: str, ref: ns.Ref, depth: int = 0) -> str:
        """A lambda over the set that a step reads."""
        (source,) = program.steps[ref.step].inputs
        return f"{binder}(Object, lambda x{depth}: {holds(source, depth)})"

    operation, _, inputs, _ = program.steps[last := len(program) - 1]
    if operation in ("exist", "count"):
        return bound("exists" if operation == "exist" else "count", ns.Ref(last)), last
    if operation.startswith("query_"):
        return bound("point", inputs[0]), inputs[0].step
    if program.steps[inputs[0].step].type == "Integer":
        return None
    terms = ", ".join(bound("iota", program.steps[each.step].inputs[0]) for each in inputs)
    return f"{operation.replace('equal', 'same')}({terms}) or equal({terms})", last


def in_logic(examples: Iterable[ns.Example], language: ns.Language) -> Iterator[ns.Example]:
    """Their answers are those of CLEVR's executor."""
    for example in examples:
        if example.program and (translation := translated(example.program)):
            text, step = translation
            value = ns.execute(example.program, CLEVR.semantics, example.scene)[step]
            answer = ("no", "yes")[value] if isinstance(value, bool) else str(value)
            program = language.parse(text)
            category = program.steps[-1].operation
            yield attrs.evolve(
                example, question=text, program=program, answer=answer, category=category
            )


class Logic(ns.Domain):
    semantics = SEMANTICS

    def __init__(self, *, questions: int = 10_000) -> None:
        self.questions = questions

    def read_scene(self, record: ns.Record) -> object:
        return CLEVR.read_scene(record)

    def inputs(self, example: ns.Example, rng: np.random.Generator | None) -> ns.Arrays:
        return CLEVR.inputs(example, rng)

    def object_names(self, scene: object) -> Sequence[str]:
        return CLEVR.object_names(scene)

    def generate(
        self, language: ns.Language, split: ns.Split, seed: int, count: int | None = None
    ) -> list[ns.Example]:
        count = count or self.questions
        questions = CLEVR.generate(CLEVR_LANGUAGE, split, seed, count + count // 4 + 10)
        return list(islice(in_logic(questions, language), count))


def register(registries: ns.Registries) -> None:
    registries.lowerings.add("logic", lower)
    registries.domains.add("logic", Logic)
    registries.kinds.add("objects-and-pairs", ObjectsAndPairs)
    registries.kinds.add("predicate", Predicate)
    registries.kinds.add("rearrange", Rearrange)
    registries.kinds.add("connective", Connective)
    registries.kinds.add("count-true", CountTrue)
