"""The rules that a pack may name, as "module.function". Each module lists its own in `RULES`.

A predictor's rule is `rule(subject, term, **settings) -> Proposal`, and a check's is
`rule(subject, **settings) -> None`. Either raises NotAssessable where the image cannot support an answer.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from vst_annotator.errors import PackError

RULE_MODULES = {
    "calcification": "organs.liver.rules.calcification",
    "checks": "packs.rules.checks",
    "contents": "organs.liver.rules.contents",
    "cysts": "organs.liver.rules.cysts",
    "density": "organs.liver.rules.density",
    "deposits": "organs.liver.rules.deposits",
    "derived": "packs.rules.derived",
    "enhancement": "organs.liver.rules.enhancement",
    "kinetics": "organs.liver.rules.kinetics",
    "liver_size": "organs.liver.rules.liver_size",
    "load": "organs.liver.rules.load",
    "model": "packs.rules.model",
    "neighbours": "organs.liver.rules.neighbours",
    "parenchyma": "organs.liver.rules.parenchyma",
    "parts": "organs.liver.rules.parts",
    "pictures": "packs.rules.pictures",
    "place": "organs.liver.rules.place",
    "segments": "organs.liver.rules.segments",
    "size": "packs.rules.size",
    "surroundings": "organs.liver.rules.surroundings",
    "vessels": "organs.liver.rules.vessels",
}


@cache
def find_rule(name: str) -> Callable[..., Any]:
    module, _, function = name.partition(".")
    if module in RULE_MODULES:
        for rule in import_module(f"vst_annotator.{RULE_MODULES[module]}").RULES:
            if rule.__name__ == function:
                return rule
    raise PackError(f"There is no rule {name!r}. The pack that names it may need a newer VSTAnnotator.")
