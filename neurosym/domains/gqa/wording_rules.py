"""The contents of ``programs/gqa/wording.toml``, whose first lines explain its notation."""

import functools
from collections.abc import Mapping, Sequence

import attrs

from neurosym.data.wording import Rules, read_rules
from neurosym.domains.gqa.words import tidy
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder


@attrs.frozen(kw_only=True)
class WordingRules:
    """The file's tables."""

    words: Mapping[str, Sequence[str]]
    exceptions: Mapping[str, Sequence[str]]
    irregular: Mapping[str, str]
    verbs: Mapping[str, str]
    variants: Mapping[str, Sequence[str]]
    rules: Rules


@functools.cache
def wording_rules() -> WordingRules:
    data = dict(read_toml(data_folder("programs") / "gqa" / "wording.toml"))
    rules = convert(data.pop("rules"), dict[str, dict[str, str]])
    tables = convert(data, dict[str, dict[str, str]])

    def lists(table: str) -> dict[str, list[str]]:
        return {key: list(map(tidy, text.split(","))) for key, text in tables[table].items()}

    return WordingRules(
        words=lists("words"),
        exceptions=lists("exceptions"),
        irregular=tables["irregular"],
        verbs=tables["verbs"],
        variants=lists("variants"),
        rules=read_rules(rules),
    )
