"""The roles that a user gives, each as ROLE=SEGMENT."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from vst_annotator.case.names import words_of
from vst_annotator.case.organ_type import OrganType, known_organs
from vst_annotator.case.segments import Segment
from vst_annotator.errors import InputError
from vst_annotator.registry import ORGANS


@dataclass(frozen=True)
class RoleOption:
    """ROLE=SEGMENT, where SEGMENT is a label value, a name, an ID or `*`, perhaps with `FILE:` in front."""

    role: str
    target: str

    @classmethod
    def parse(cls, text: str) -> RoleOption:
        name, _, target = text.partition("=")
        if not target.strip():
            raise InputError(f'A role is given as ROLE=SEGMENT, such as lesion=2, not as "{text}".')
        return cls(role_key(name), target.strip())

    @property
    def is_wildcard(self) -> bool:
        return self.target.rpartition(":")[2] == "*"

    def matches(self, segment: Segment) -> bool:
        colons = [index for index, letter in enumerate(self.target) if letter == ":"]
        return _names_segment(self.target, segment) or any(
            _names_file(self.target[:at], segment.source) and _names_segment(self.target[at + 1 :], segment)
            for at in colons
        )


def role_key(name: str) -> str:
    """A role's usual spelling: "Renal vein" is "renal_vein"."""
    return words_of(name).replace(" ", "_")


def parse_role(name: str, organ: OrganType | None = None) -> str:
    """A role of `organ`, or of any known organ if none is given.

    A built-in organ's roles are always accepted, so that one set of roles can serve several packs.
    """
    role = role_key(name)
    organs = (organ, *ORGANS.values()) if organ else known_organs()
    if not any(role in each.roles for each in organs):
        roles = ", ".join(organs[0].roles)
        raise InputError(
            f'"{name}" is not a role for the {organs[0].words}. The roles are: {roles}. '
            "For another organ, give its `pack`."
        )
    return role


@lru_cache(maxsize=64)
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
