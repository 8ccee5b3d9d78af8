"""Which predicate holds each field of the Report's dataclasses. A new field needs no line here."""

import re
from dataclasses import MISSING, dataclass, fields, is_dataclass
from enum import Enum, auto
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from vst_annotator.packs.vocabulary import Code
from vst_annotator.reports.rdf.names import PROV, TERM, URN, VST

POSITION = f"{VST}position"

_INLINE = {"proposal", "measurements"}  # Their fields are written on their owner's node.
_RENAMED = {
    "created": f"{PROV}generatedAtTime",
    "time": f"{PROV}generatedAtTime",
    "answers": TERM,
    "mask_hashes": f"{URN}maskHash:",
    "phase_hashes": f"{URN}phaseHash:",
    "Report.lesions": f"{VST}finding",
    "Study.key": f"{VST}pseudonym",
    "Study.date": f"{VST}shiftedDate",
    "Series.key": f"{VST}pseudonym",
    "Series.number": f"{VST}seriesNumber",
    "Study.series": f"{VST}series",
    "Proposal.values": f"{VST}proposedValue",
    "Term.values": f"{VST}allowedValue",
}


class Layout(Enum):
    ONE = auto()
    INLINE = auto()
    MANY = auto()  # A tuple: the predicate is repeated.
    KEYED = auto()  # A dict: `predicate` is a namespace, in which each key is a predicate.


@dataclass(frozen=True)
class Field:
    name: str
    predicate: str
    layout: Layout
    node_type: type | None  # The dataclass of its items, or None if they are literals.
    optional: bool
    blank: Any  # An empty default, such as "" or False, is not written.

    @cached_property
    def short_name(self) -> str:
        return re.split("[:#]", self.predicate.rstrip(":"))[-1]


@cache
def schema(cls: type) -> tuple[Field, ...]:
    hints = get_type_hints(cls)
    return tuple(_field(cls, field.name, hints[field.name], field.default) for field in fields(cls))


def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)


def _field(owner: type, name: str, hint: Any, default: Any) -> Field:
    optional = isinstance(hint, UnionType) and NoneType in get_args(hint)
    if optional and len(get_args(hint)) == 2:
        (hint,) = set(get_args(hint)) - {NoneType}
    words = camel_case(name)
    if get_origin(hint) is dict and get_args(hint)[0] is str and not optional:
        layout, hint, predicate = Layout.KEYED, get_args(hint)[1], f"{URN}{words.removesuffix('s')}:"
    elif get_origin(hint) is tuple and get_args(hint)[-1] is ... and not optional:
        layout, hint, predicate = Layout.MANY, get_args(hint)[0], VST + words.removesuffix("s")
    else:
        layout, predicate = Layout.INLINE if name in _INLINE else Layout.ONE, VST + words
    predicate = _RENAMED.get(f"{owner.__name__}.{name}") or _RENAMED.get(name, predicate)
    node_type = hint if isinstance(hint, type) and is_dataclass(hint) and hint is not Code else None
    blank = None if optional or default is MISSING or default else default
    return Field(name, predicate, layout, node_type, optional, blank)
