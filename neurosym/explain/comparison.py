"""How the objects that a step selected differ from those that it should have."""

from collections.abc import Mapping, Sequence

from neurosym.explain.tokens import TokenLayout


def object_difference(
    selected: frozenset[int],
    wanted: Mapping[int, frozenset[int]],
    true_names: Sequence[str],
    layout: TokenLayout,
) -> str:
    """A sentence, or "" if they agree. ``wanted`` has the tokens that show each true object."""
    lacking = [
        true_names[index] if true_names else f"object {index}"
        for index, tokens in sorted(wanted.items())
        if not tokens or not tokens <= selected
    ]
    extra = selected.difference(*wanted.values())
    parts = [f"has the {', the '.join(lacking)}"] if lacking else []
    parts += [f"does not have {layout.describe(extra)}"] if extra else []
    return f"The executor {', and '.join(parts)}." if parts else ""
