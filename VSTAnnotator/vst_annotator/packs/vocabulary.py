"""Terms, their values and their codes."""

import math
from dataclasses import dataclass
from enum import StrEnum

from vst_annotator.case.organ_type import OrganType


class Scale(StrEnum):
    NOMINAL = "nominal"  # One of the values; a yes/no term has two.
    ORDINAL = "ordinal"  # One of the values, which are in order.
    MULTIPLE = "multiple"  # One or more of the values.
    NUMBER = "number"  # A quantity in the term's unit; it has no list of values.


class Scope(StrEnum):
    LESION = "lesion"
    CASE = "case"  # Asked once: of the organ, its vessels, or the whole image.


@dataclass(frozen=True)
class Code:
    scheme: str  # RADLEX, SCT, DCM, ...
    value: str
    meaning: str = ""


def site_code(organ: OrganType) -> Code | None:
    return Code("SCT", organ.code, organ.title(organ.name)) if organ.code else None


@dataclass(frozen=True)
class Translation:
    language: str  # A tag such as "de" or "pt-br".
    text: str


@dataclass(frozen=True)
class Value:
    name: str
    codes: tuple[Code, ...] = ()
    broader: tuple[str, ...] = ()  # Values that this one implies, each as "term=value".
    key: str = ""  # What a table may hold in place of the name, such as a grade's number.
    translations: tuple[Translation, ...] = ()

    @property
    def spellings(self) -> tuple[str, ...]:
        """All that a table may call it."""
        return tuple(filter(None, (self.name, self.key, *(other.text for other in self.translations))))


@dataclass(frozen=True)
class Term:
    name: str
    label: str
    scale: Scale = Scale.NOMINAL
    values: tuple[Value, ...] = ()
    codes: tuple[Code, ...] = ()
    scope: Scope = Scope.LESION
    group: str = ""  # The heading under which a reader finds it.
    unit: str = ""
    normal: str = ""  # The value that a reader's "mark the rest normal" enters; never proposed unmeasured.
    translations: tuple[Translation, ...] = ()  # Of the label.

    def __repr__(self) -> str:
        choices = ", ".join(self.value_names) or self.unit
        return f"<Term {self.name!r} ({self.scale}): {choices}>"

    @property
    def value_names(self) -> tuple[str, ...]:
        return tuple(value.name for value in self.values)

    def allows(self, value: str) -> bool:
        if self.scale is not Scale.NUMBER:
            return value in self.value_names
        try:
            return math.isfinite(float(value))
        except ValueError:
            return False
