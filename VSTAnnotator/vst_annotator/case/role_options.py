"""The user's `--role ROLE=SEGMENT` options."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path

from vst_annotator.case.case import Role
from vst_annotator.case.names import words_of
from vst_annotator.case.segments import Segment
from vst_annotator.errors import InputError


@dataclass(frozen=True)
class RoleOption:
    """ROLE=SEGMENT, where SEGMENT is a label value, a name, an ID or `*`, perhaps with `FILE:` in front."""

    role: Role
    target: str

    @classmethod
    def parse(cls, text: str) -> RoleOption:
        name, _, target = text.partition("=")
        if not target.strip():
            raise InputError(f'A role is given as ROLE=SEGMENT, such as lesion=2, not as "{text}".')
        return cls(parse_role(name), target.strip())

    @property
    def is_wildcard(self) -> bool:
        return self.target.rpartition(":")[2] == "*"

    def matches(self, segment: Segment) -> bool:
        colons = [index for index, letter in enumerate(self.target) if letter == ":"]
        return _names_segment(self.target, segment) or any(
            _names_file(self.target[:at], segment.source) and _names_segment(self.target[at + 1 :], segment)
            for at in colons
        )


def parse_role(name: str) -> Role:
    try:
        return Role(words_of(name).replace(" ", "_"))
    except ValueError:
        raise InputError(f'"{name}" is no role. The roles are: {", ".join(Role)}.') from None


def mask_stem(source: str) -> str:
    return Path(Path(source).name.removesuffix(".gz")).stem.removesuffix(".seg")


def _names_segment(text: str, segment: Segment) -> bool:
    try:
        if segment.label is not None and math.isclose(
            float(text), segment.label, rel_tol=1e-3 * bool(segment.label % 1)
        ):
            return True
    except ValueError:
        pass
    names = (
        [segment.name, segment.id] if segment.name else [mask_stem(segment.source), Path(segment.source).name]
    )
    return text == "*" or text.casefold() in [name.strip().casefold() for name in names if name]


def _names_file(text: str, source: str) -> bool:
    return text in (Path(source).name, mask_stem(source)) or os.path.realpath(text) == os.path.realpath(
        source
    )
