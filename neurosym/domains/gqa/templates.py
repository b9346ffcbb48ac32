"""The kinds of generated question. Each adds its steps to a draft and returns its text."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from neurosym.data.balancing import UnfitError
from neurosym.domains.gqa.drafts import SIDES, Draft, Link, Phrase
from neurosym.domains.gqa.scene import LEFT_OF, RIGHT_OF
from neurosym.domains.gqa.semantics import ANYTHING


class Template(NamedTuple):
    """``semantic`` is GQA's semantic type. ``closed`` ones are answered with yes or no."""

    ask: Callable[[Draft], str]
    semantic: str
    closed: bool
    weight: float


def query_attribute(draft: Draft) -> str:
    index = draft.any_object()
    kind = _kind(draft, index)
    phrase = draft.describe(index, hide=[kind])
    draft.add("query", kind, phrase.step)
    if kind in SIDES:
        where = "On which side" if kind == "hposition" else "At which height"
        return f"{where} of the picture is the {phrase.text}?"
    return f"What {kind} is the {phrase.text}?"


def query_category(draft: Draft) -> str:
    phrase = draft.describe(draft.any_object(), hide=["name"], hops=0)
    draft.add("query", "name", phrase.step)
    return f"What is the {phrase.text} called?"


def query_related(draft: Draft) -> str:
    index = draft.any_object()
    link = draft.link(index)
    noun = draft.pick([ANYTHING, *draft.categories(index)])
    anchor = draft.describe(link.anchor, hops=draft.pick([0, 0, 0, 1]))
    phrase = draft.follow(link, noun, anchor)
    draft.add("query", "name", phrase.step)
    return f"What is the {phrase.text}?"


def query_alike(draft: Draft) -> str:
    index = draft.any_object()
    kind = draft.pick([kind for kind in draft.attributes(index) if kind in ("color", "material")])
    category = draft.category(draft.any_object(besides=index))
    anchor = draft.describe(index, hide=[kind], hops=0)
    draft.add("query", "name", draft.add("relate", f"{category},same {kind},_", anchor.step))
    return f"Which {category} has the same {kind} as the {anchor.text}?"


def choose_attribute(draft: Draft) -> str:
    index = draft.any_object()
    kind = _kind(draft, index)
    phrase = draft.describe(index, hide=[kind])
    first, second = _options(draft, draft.traits(index)[kind], draft.values_of(kind))
    draft.add(f"choose {kind}", f"{first}|{second}", phrase.step)
    return f"Is the {phrase.text} {_predicate(kind, first)} or {_predicate(kind, second)}?"


def choose_name(draft: Draft) -> str:
    index = draft.any_object()
    phrase = draft.describe(index, hide=["name"])
    first, second = _options(draft, draft.name(index), draft.world.alike[draft.name(index)])
    draft.add("choose name", f"{first}|{second}", phrase.step)
    return f"Is the {phrase.text} {_a(first)} or {_a(second)}?"


def choose_relation(draft: Draft) -> str:
    index = draft.any_object()
    name = draft.name(draft.any_object(besides=index))
    anchor = draft.describe(index, hide=["hposition"], hops=0)
    first, second = draft.rng.sample([LEFT_OF, RIGHT_OF], 2)
    draft.add("choose rel", f"{name},{first}|{second},s", anchor.step)
    return f"Is the {name} {first} or {second} the {anchor.text}?"


def verify_attribute(draft: Draft) -> str:
    index = draft.any_object()
    kind = _kind(draft, index)
    phrase = draft.describe(index, hide=[kind])
    return f"Is the {phrase.text} {_claim(draft, index, kind, phrase).text}?"


def verify_two_attributes(draft: Draft) -> str:
    """Both claims read one step."""
    index = draft.any_object()
    if len(kinds := list(draft.attributes(index))) < 2:
        raise UnfitError
    kinds = draft.rng.sample(kinds, 2)
    phrase = draft.describe(index, hide=kinds)
    first, second = (_claim(draft, index, kind, phrase, truth=0.7) for kind in kinds)
    draft.add("and", "", first.step, second.step)
    return f"Is the {phrase.text} both {first.text} and {second.text}?"


def verify_relation(draft: Draft) -> str:
    link, noun = _doubtful_link(draft)
    anchor = draft.describe(link.anchor, hops=0)
    draft.add("verify rel", f"{noun},{link.relation},{link.role}", anchor.step)
    if link.role == "s":
        return f"Is {_a(noun)} {link.relation} the {anchor.text}?"
    return f"Is the {anchor.text} {link.relation} {_a(noun)}?"


def exist_related(draft: Draft) -> str:
    link, noun = _doubtful_link(draft)
    phrase = draft.follow(link, noun, draft.describe(link.anchor, hops=0))
    draft.add("exist", "?", phrase.step)
    return f"Is there {_a(phrase.text)}?"


def exist(draft: Draft) -> str:
    return f"Is there {_presence(draft).text}?"


def exist_both(draft: Draft) -> str:
    first, second = _presence(draft), _presence(draft)
    draft.add("and", "", first.step, second.step)
    return f"Are there both {first.text} and {second.text}?"


def exist_either(draft: Draft) -> str:
    first, second = _presence(draft), _presence(draft)
    draft.add("or", "", first.step, second.step)
    return f"Is there either {first.text} or {second.text}?"


def compare_pair(draft: Draft) -> str:
    one = draft.any_object()
    other = draft.any_object(besides=one)
    kind = draft.pick([each for each in draft.attributes(one) if each in draft.attributes(other)])
    first, second = (draft.describe(index, hide=[kind], hops=0) for index in (one, other))
    verb = draft.pick(["same", "different"])
    draft.add(f"{verb} {kind}", "", first.step, second.step)
    how = "the same" if verb == "same" else "a different"
    return f"Do the {first.text} and the {second.text} have {how} {kind}?"


def about_scene(draft: Draft) -> str:
    kind, value, scene = _fact(draft)
    if kind == "weather" and draft.rng.random() < 0.5:
        draft.record("query", kind, (scene,), value)
        return "What is the weather like?"
    first, second = _options(draft, value, draft.world.facts[kind])
    draft.record(f"choose {kind}", f"{first}|{second}", (scene,), value)
    return f"Is it {first} or {second}?"


def verify_scene(draft: Draft) -> str:
    kind, value, scene = _fact(draft)
    claimed = draft.pick(draft.world.facts[kind])
    draft.record(f"verify {kind}", claimed, (scene,), claimed == value)
    return f"Is it {claimed}?"


def _fact(draft: Draft) -> tuple[str, str, int]:
    """A kind of fact about the whole scene, its value, and the step that selects the scene."""
    kind = draft.pick([kind for kind in draft.world.facts if getattr(draft.scene, kind)])
    return kind, getattr(draft.scene, kind), draft.record("select", "scene", (), None)


def _kind(draft: Draft, index: int) -> str:
    """What to ask about an object. A kind with more values is asked about more often."""
    kinds = list(draft.traits(index))
    return draft.rng.choices(kinds, [len(set(draft.values_of(kind))) for kind in kinds])[0]


def _a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def _predicate(kind: str, value: str) -> str:
    prefix = {"hposition": "on the ", "vposition": "at the ", "material": "made of "}
    return prefix.get(kind, "") + value


def _options(draft: Draft, right: str, values: Sequence[str]) -> list[str]:
    wrong = draft.pick([value for value in values if value != right])
    return draft.rng.sample([right, wrong], 2)


def _claim(draft: Draft, index: int, kind: str, phrase: Phrase, truth: float = 0.5) -> Phrase:
    value = draft.traits(index)[kind]
    if draft.rng.random() > truth:
        value = draft.pick([other for other in draft.values_of(kind) if other != value])
    return Phrase(_predicate(kind, value), draft.add(f"verify {kind}", value, phrase.step))


def _presence(draft: Draft) -> Phrase:
    """Ask after something that is there, or that differs from it in its name or an attribute."""
    index = draft.any_object()
    name = draft.name(index)
    noun = name if draft.rng.random() < 0.6 else draft.pick(draft.world.alike[name])
    phrase = Phrase(noun, draft.add("select", noun))
    if draft.rng.random() < 0.6:
        kind = draft.pick(list(draft.attributes(index)))
        value = draft.pick([draft.traits(index)[kind], draft.pick(draft.values_of(kind))])
        phrase = draft.narrow(phrase, kind, value)
    return Phrase(_a(phrase.text), draft.add("exist", "?", phrase.step))


def _doubtful_link(draft: Draft) -> tuple[Link, str]:
    """A true relation, or a plausible one with another anchor, relation or name."""
    index = draft.any_object()
    link, name = draft.link(index), draft.name(index)
    change = draft.pick(["nothing", "nothing", "anchor", "relation", "name"])
    if change == "name":
        return link, draft.pick(draft.world.alike[name])
    if change == "anchor":
        link = link._replace(anchor=draft.any_object(besides=index))
    ends = name, draft.name(link.anchor)
    plausible = draft.world.relations.get(ends if link.role == "s" else ends[::-1], ())
    if link.relation in (LEFT_OF, RIGHT_OF):
        plausible = [LEFT_OF, RIGHT_OF]
    if change == "relation" or link.relation not in plausible:
        link = link._replace(relation=draft.pick(plausible))
    return link, name


TEMPLATES = (
    Template(query_attribute, "attr", closed=False, weight=16),
    Template(query_category, "cat", closed=False, weight=7),
    Template(query_related, "rel", closed=False, weight=26),
    Template(query_alike, "rel", closed=False, weight=2),
    Template(choose_attribute, "attr", closed=False, weight=6),
    Template(choose_name, "cat", closed=False, weight=3),
    Template(choose_relation, "rel", closed=False, weight=2),
    Template(about_scene, "global", closed=False, weight=2),
    Template(verify_scene, "global", closed=True, weight=1),
    Template(verify_attribute, "attr", closed=True, weight=7),
    Template(verify_two_attributes, "attr", closed=True, weight=5),
    Template(verify_relation, "rel", closed=True, weight=4),
    Template(exist_related, "rel", closed=True, weight=5),
    Template(exist, "obj", closed=True, weight=3),
    Template(exist_both, "obj", closed=True, weight=3),
    Template(exist_either, "obj", closed=True, weight=4),
    Template(compare_pair, "attr", closed=True, weight=4),
)
