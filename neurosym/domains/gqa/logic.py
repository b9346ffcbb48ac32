"""Conjunctive logical forms, such as ``exists($X) and color(red, $X) and object(cup, $X)``.

A form lists GQA's steps from the last to the first, but it respells relations and may drop steps.
So it is read together with its question, and refused unless the two agree.
"""

import re
from typing import NamedTuple

from neurosym.data.terms import Term
from neurosym.domains.gqa.mentions import as_asked, place_of, says
from neurosym.domains.gqa.spellings import spellings
from neurosym.domains.gqa.words import tidy
from neurosym.language.builder import MAX_DEPTH
from neurosym.language.english import singular
from neurosym.language.signatures import Schema
from neurosym.support.errors import ProgramError, brief

_ATOM = re.compile(r"(\w+)\(((?:[^()]|\([^()]*\))*)\)(?: (and|or) |$)")
_VARIABLE = re.compile(r"\$\w+")
_SUFFIXES = {"hposition": "_h", "vposition": "_v", "name": "_n"}


class Atom(NamedTuple):
    """``color(red, $X)`` has the word "red" and one variable. A relation has two, and no word."""

    predicate: str
    word: str
    variables: tuple[str, ...]

    @property
    def is_relation(self) -> bool:
        return len(self.variables) == 2 and not self.word


def read_logic(form: str, question: str, schema: Schema) -> list[Term]:
    if not question:
        raise ProgramError("a logical form cannot be read without its question")
    reader = _Reader(question)
    match _clauses(form):
        case [atoms]:
            reader.conjunction(atoms)
        case [first, second] if first[0].predicate == second[0].predicate == "exists":
            reader.tests(first + second, "or")
        case [first, second] if first[1:] == second[1:]:
            reader.choice(first, second[0])
        case _:
            raise ProgramError("the sides of 'or' are neither two things nor two options")
    if reader.unread:
        raise ProgramError(f"no step can hold the form's {brief(reader.unread[0].predicate)}")
    return as_asked(reader.terms, question, schema)


def _clauses(form: str) -> list[list[Atom]]:
    """The atoms on each side of every ``or``."""
    clauses: list[list[Atom]] = [[]]
    form, position = tidy(form), 0
    for _ in range(MAX_DEPTH):
        found = _ATOM.match(form, position)
        if not found or not (variables := tuple(_VARIABLE.findall(found[2]))):
            rest = brief(form[position:])
            raise ProgramError(f"expected an atom such as object(cup, $X), found {rest}")
        word = "" if found[2].startswith("$") else found[2].partition(",")[0]
        if found[1] == "cond":  # cond(older($X, $Y), man, boy)
            word = word.partition("(")[0]
        clauses[-1].append(Atom(found[1], tidy(word.replace("_", " ")), variables))
        if not found[3]:
            return clauses
        if found[3] == "or":
            clauses.append([])
        position = found.end()
    raise ProgramError(f"the form is over the limit of {MAX_DEPTH} atoms")


def _meanings(predicate: str) -> tuple[str, ...]:
    return spellings().predicates.get(predicate, (predicate.replace("_", " "),))


class _Reader:
    """Turns atoms into terms. Each method takes the atoms that it uses out of ``unread``."""

    def __init__(self, question: str) -> None:
        self.question = question
        self.unread: list[Atom] = []
        self.terms: list[Term] = []
        self._steps: dict[str, int] = {}

    def conjunction(self, atoms: list[Atom]) -> None:
        head, *self.unread = atoms
        match head:
            case Atom("query", kind, (variable,)) if kind in _SUFFIXES:
                self._add(f"query{_SUFFIXES[kind]}", [], variable)
            case Atom("query", kind, (variable,)):
                self._add("query", [kind], variable)
            case Atom("query_common", _, (_, _) as pair):
                self._add("common", [], *sorted(pair, key=self._place))
            case Atom("cond", comparative, (first, second)):
                self._add("choose_subj", [comparative], first, second)
            case Atom("same" | "different" as verb, kind, (variable,)):
                self._add(verb, [kind], variable)
            case Atom("same" | "different" as verb, kind, (_, _) as pair):
                self._add(f"{verb}_attr", [kind], *sorted(pair, key=self._place))
            case _ if head.is_relation:
                relation = self._relation(head, 0)
                inverse, name, anchor = self._ends(head)
                self._add(f"verify_rel{inverse}", [relation, name], anchor)
            case _:
                self.tests(atoms, "and")

    def tests(self, atoms: list[Atom], connective: str) -> None:
        """One question of yes or no, or two joined."""
        heads = [atom for atom in atoms if re.match("exists$|verify_", atom.predicate)]
        self.unread = [atom for atom in atoms if atom not in heads]
        if len(heads) not in (1, 2):
            raise ProgramError(f"expected one or two things to test, found {len(heads)}")
        if heads[0].predicate == "exists":
            heads.sort(key=lambda head: self._place(head.variables[0]))
        steps = tuple(map(self._test, heads))
        if len(steps) == 2:
            self.terms.append(Term(connective, (), steps))

    def choice(self, atoms: list[Atom], other: Atom) -> None:
        head, *self.unread = atoms
        verb, _, kind = head.predicate.partition("_")
        options = [head.word, other.word]
        if head.is_relation and other.variables == head.variables:
            options = [self._relation(each, 0) for each in (head, other)]
            inverse, name, anchor = self._ends(head)
            self._add(f"choose_rel{inverse}", [name, *options], anchor)
        elif verb != "verify" or other._replace(word=head.word) != head:
            raise ProgramError("the sides of 'or' are not two options of one kind")
        elif kind == "is" or kind in _SUFFIXES:
            self._add(f"choose{_SUFFIXES.get(kind, '')}", options, head.variables[0])
        else:
            self._add("choose_attr", [_meanings(kind)[0], *options], head.variables[0])

    def _test(self, head: Atom) -> int:
        if head.predicate == "exists":
            return self._add("exist", [], head.variables[0])
        suffix = _SUFFIXES.get(head.predicate.removeprefix("verify_"), "")
        if suffix == "_n":
            raise ProgramError("GQA has no operation that verifies a name")
        return self._add(f"verify{suffix}", [head.word], head.variables[0])

    def _add(self, operation: str, arguments: list[str], *variables: str) -> int:
        inputs = tuple(map(self._describe, variables))
        self.terms.append(Term(operation, tuple(arguments), inputs))
        return len(self.terms) - 1

    def _describe(self, variable: str) -> int:
        """The step that finds a variable's objects: a name or a relation, and then the filters."""
        if variable in self._steps:
            return self._steps[variable]
        name, link = self._name(variable), self._link(variable)
        own = [atom for atom in self.unread if atom.variables == (variable,)]
        self.unread = [atom for atom in self.unread if atom not in own]
        if link:
            operation, relation, anchor = link
            if not name:
                step = self._add(operation, [relation], anchor)
            else:
                named = operation if operation == "relate_attr" else f"{operation}_name"
                step = self._add(named, [relation, name], anchor)
        elif name:
            step = self._add("select", [name])
        else:
            raise ProgramError(f"the form does not say what {variable.upper()} is")
        for atom in reversed(own):
            negated = re.fullmatch(r"not\((.*)\)", atom.word)
            suffix = _SUFFIXES[atom.predicate] if atom.predicate[1:] == "position" else ""
            operation = "filter_not" if negated else f"filter{suffix}"
            self.terms.append(Term(operation, (negated[1] if negated else atom.word,), (step,)))
            step = len(self.terms) - 1
        self._steps[variable] = step
        return step

    def _place(self, variable: str) -> int:
        """GQA's order of two objects is arbitrary, so they get the question's."""
        names = {atom.variables: atom.word for atom in self.unread if atom.predicate == "object"}
        return place_of(self.question, singular(names.get((variable,), "")))

    def _name(self, variable: str) -> str:
        for atom in self.unread:
            if atom.predicate == "object" and atom.variables == (variable,):
                self.unread.remove(atom)
                return singular(atom.word)
        return ""

    def _link(self, variable: str) -> tuple[str, str, str] | None:
        """The operation and the relation that lead to a variable, and where they start."""
        for index, atom in enumerate(self.unread):
            if atom.is_relation and variable in atom.variables:
                del self.unread[index]
                subject, target = atom.variables
                if alike := self._alike(atom):
                    return "relate_attr", f"same {atom.predicate}", alike
                if subject == variable:
                    return "relate_inv", self._relation(atom, index), target
                return "relate", self._relation(atom, index), subject
        return None

    def _alike(self, atom: Atom) -> str | None:
        """Given ``color($E, $Y)``, the $X of ``equals($Z, $E) and color($Z, $X)``."""
        match [each for each in self.unread if each.predicate in ("equals", atom.predicate)]:
            case [Atom("equals", _, (_, value)) as equals, Atom(_, _, (_, anchor)) as other]:
                if value == atom.variables[0]:
                    self.unread = [each for each in self.unread if each not in (equals, other)]
                    return anchor
        return None

    def _ends(self, atom: Atom) -> tuple[str, str, str]:
        """Of a relation that is asked about: "_inv" or not, the end with only a name, the other."""
        subject, target = atom.variables
        inverse = bool(self.unread) and self.unread[0].variables == (subject,)
        name = self._name(subject if inverse else target)
        return ("_inv", name, target) if inverse else ("", name, subject)

    def _relation(self, atom: Atom, following: int) -> str:
        """As the question has it. "sitting on" is ``on`` and then ``activity(sitting)``."""
        meanings = sorted(_meanings(atom.predicate), key=len, reverse=True)
        match self.unread[following : following + 1]:
            case [Atom("activity", verb, variables)] if variables == atom.variables[:1]:
                if relation := self._said([f"{_meanings(verb)[0]} {each}" for each in meanings]):
                    del self.unread[following]
                    return relation
        return self._said(meanings) or _meanings(atom.predicate)[0]

    def _said(self, relations: list[str]) -> str | None:
        for relation in relations:
            if any(says(self.question, each) for each in spellings().of("Relation", relation)):
                return relation
        return None
