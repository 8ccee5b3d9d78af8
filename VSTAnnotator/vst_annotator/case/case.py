"""A Case: an image, its lesions, and the anatomy that was outlined around them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.organ_type import OrganType, default_organ
from vst_annotator.case.segments import Segment
from vst_annotator.errors import NotAssessable
from vst_annotator.words import counted, with_article


class Phase(StrEnum):
    UNENHANCED = "unenhanced"
    ARTERIAL = "arterial"
    PORTAL = "portal"
    DELAYED = "delayed"


@dataclass(frozen=True, eq=False)
class Lesion:
    """One outlined object, on the grid of its case's image."""

    id: str
    region: Region
    name: str = ""  # Of its segment, which other lesions may share.
    segment_id: str = ""
    lost_share: float = 0.0  # Of the outline, where it reached beyond the image.
    automatic: bool = False  # The engine drew it, from a point, an axis or a box.
    doubts: tuple[str, ...] = ()  # The outliner's own, a sentence each.
    axis_mm: tuple[tuple[float, ...], ...] = ()  # The ends of the long axis, if it was outlined from them.

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Lesion {self.id}{name}: {counted(self.region.count, 'voxel')}>"

    @classmethod
    def of(cls, region: Region, name: str = "", segment_id: str = "", lost_share: float = 0.0) -> Lesion:
        """A lesion whose ID comes from its voxels, so renaming a segment or erasing a neighbour keeps it."""
        return cls(f"L-{region.digest[:8]}", region, name, segment_id, lost_share)


@dataclass(frozen=True, eq=False)
class RoleInputs:
    """What a case's roles were assigned from, and the lesions and anatomy that this gave."""

    segments: tuple[Segment, ...]
    options: tuple[str, ...]
    split: bool
    lesions: tuple[Lesion, ...]
    anatomy: Mapping[str, Region]
    notes: tuple[str, ...]
    automatic_organ: bool


@dataclass(frozen=True, eq=False)
class Case:
    """An image with its lesions, largest first, and the anatomy that was outlined around them.

    `anatomy` holds a Region for each role. The organ's includes the lesions inside it.
    """

    id: str
    image: Image
    lesions: tuple[Lesion, ...]
    anatomy: Mapping[str, Region] = field(default_factory=dict)
    phase: Phase | None = None
    other_phases: Mapping[Phase, Image] = field(default_factory=dict)  # Each on its own grid.
    patient_key: str = ""
    notes: tuple[str, ...] = ()  # What the reader should know of the input; never a path or a name.
    organ_type: OrganType = field(default_factory=default_organ)
    role_inputs: RoleInputs | None = None  # Kept while no pack has said what the organ is.
    automatic_organ: bool = False  # The organ's outline is a network's; nobody drew it.
    why_no_organ: str = ""  # Why the pack's finder gave no outline, if it was asked.
    open_candidates: int | None = None  # For further lesions, if a report already holds the search's result.

    def __repr__(self) -> str:
        contents = [counted(len(self.lesions), "lesion"), *self.anatomy]
        phase = f"; {self.phase} phase" if self.phase else ""
        return f"<Case {self.id!r}: {', '.join(contents)}{phase}; {self.image!r}>"

    @property
    def organ(self) -> Region | None:
        """The organ's outline, if one was given or found."""
        return self.anatomy.get(self.organ_type.name)

    @property
    def vessels(self) -> list[Region]:
        return [self.anatomy[role] for role in self.organ_type.vessel_roles if role in self.anatomy]


def require_organ(case: Case) -> Region:
    if case.organ is None or not case.organ.count:
        raise NotAssessable(with_why_no_organ(case, f"Needs {with_article(case.organ_type.words)} mask."))
    return case.organ


def with_why_no_organ(case: Case, reason: str) -> str:
    """A reason that asks for the organ's mask, followed by why the organ was not found without one."""
    if not case.why_no_organ:
        return reason
    return f"{reason} No {case.organ_type.words} was found automatically. {case.why_no_organ}"
