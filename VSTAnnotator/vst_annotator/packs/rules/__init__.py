"""The rules that a pack may name, as "module.function". Each module lists its own in `RULES`.

A predictor's rule is `rule(subject, term, **settings) -> Proposal`, and a check's is
`rule(subject, **settings) -> None`. Either raises NotAssessable where the image cannot support an answer.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from vst_annotator.errors import PackError
from vst_annotator.registry import RULES

RULES.add(
    __name__,
    {
        "checks": "checks:RULES",
        "consistency": "consistency:RULES",
        "derived": "derived:RULES",
        "features": "features:RULES",
        "model": "model:RULES",
        "size": "size:RULES",
    },
)

Rule = TypeVar("Rule", bound=Callable[..., Any])


@dataclass(frozen=True)
class Reads:
    """What a rule reads of other terms: "term" is its answer, and "term.threshold" one of its settings."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


_READS: dict[Callable[..., Any], Reads] = {}


def reads(*required: str, optional: Iterable[str] = ()) -> Callable[[Rule], Rule]:
    """Declare the answers ("term") and thresholds ("term.threshold") that a rule reads.

    A pack that lacks one of them is refused on loading, unless it is `optional`. A setting in braces stands
    for its value, with underscores for spaces: "{vessel}_lumen".
    """

    def declare(rule: Rule) -> Rule:
        _READS[rule] = Reads(required, tuple(optional))
        return rule

    return declare


def reads_of(rule_name: str, settings: Mapping[str, object]) -> Reads:
    """What a rule declares, with a pack's settings filled in."""
    rule = find_rule(rule_name)
    if rule not in _READS:
        return Reads()
    defaults = {name: each.default for name, each in inspect.signature(rule).parameters.items()}
    values = {name: str(value).replace(" ", "_") for name, value in (defaults | dict(settings)).items()}

    def filled(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name.format_map(values) for name in names)

    return Reads(filled(_READS[rule].required), filled(_READS[rule].optional))


def registered_name(rule_name: str) -> str:
    """The name under which a rule's module is registered."""
    return rule_name if rule_name in RULES else rule_name.partition(".")[0]


@cache
def find_rule(name: str) -> Callable[..., Any]:
    for rule in RULES.get(registered_name(name), ()):
        if rule.__name__ == name.partition(".")[2]:
            return rule
    raise PackError(f"There is no rule {name!r}. The pack that names it may need a newer VSTAnnotator.")
