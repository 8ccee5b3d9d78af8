"""The rules that a pack may name, as "module.function". Each module lists its own in `RULES`.

A predictor's rule is `rule(subject, term, **settings) -> Proposal`, and a check's is
`rule(subject, **settings) -> None`. Either raises NotAssessable where the image cannot support an answer.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from vst_annotator.errors import PackError

RULE_MODULES = (
    "calcification",
    "checks",
    "contents",
    "cysts",
    "density",
    "deposits",
    "derived",
    "enhancement",
    "kinetics",
    "liver_size",
    "load",
    "model",
    "neighbours",
    "parenchyma",
    "parts",
    "pictures",
    "place",
    "segments",
    "size",
    "surroundings",
    "vessels",
)


@cache
def find_rule(name: str) -> Callable[..., Any]:
    module, _, function = name.partition(".")
    if module in RULE_MODULES:
        for rule in import_module(f"{__name__}.{module}").RULES:
            if rule.__name__ == function:
                return rule
    raise PackError(f"There is no rule {name!r}. The pack that names it may need a newer VSTAnnotator.")
