"""A Segment: one outlined structure as a file or a scene holds it, before it has a role or a place."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.labels import regions_by_label

# The tags in which a Slicer segment keeps the user's choices.
ROLE_TAG = "VSTAnnotatorRole"
ROLE_ORGAN_TAG = "VSTAnnotatorRoleOrgan"  # Holds `Segment.saved_for`.
WHOLE_TAG = "VSTAnnotatorWhole"
AUTOMATIC_TAG = "VSTAnnotatorAutomatic"  # "1" on a segment that the engine drew.

_ORGAN_SECTION_MM2 = 6000  # That of a disc of 87 mm.


@dataclass(frozen=True)
class Terminology:
    """The SNOMED CT codes of a segment, and their meanings in words."""

    category: str = ""
    type: str = ""
    meaning: str = ""  # Of the type, with its modifier.
    site: str = ""  # The meaning of the anatomic region.

    @classmethod
    def parse(cls, entry: str) -> Terminology:
        """From the value of Slicer's TerminologyEntry tag."""
        parts = [[*part.split("^"), "", ""] for part in (entry + "~" * 6).split("~")]
        _, category, kind, modifier, _, site = parts[:6]
        return cls(category[1], kind[1], f"{modifier[2]} {kind[2]}".strip(), site[2])


@dataclass(frozen=True, eq=False)
class Segment:
    region: Region
    grid: Grid  # The region's own, which may be sheared and need not be the image's.
    name: str = ""
    id: str = ""
    label: float | None = None  # Its value in the label map.
    terminology: Terminology = Terminology()
    source: str = ""  # The mask's path. It may name a patient, so it appears in refusals only.
    role: str | None = None  # Chosen by the user; overrides all that the segment says of itself.
    saved_role: str | None = None  # Chosen earlier and saved with it; only a choice made now overrides it.
    saved_for: str = ""  # If the saved role was only recognised, the organ for which it holds.
    whole: bool = False  # It is one lesion even if it has several islands.
    notes: tuple[str, ...] = ()  # What the reader should know of it, if it is used.
    fault: str = ""  # Why it could not be read. That matters only if it is used.
    automatic: bool = False  # The engine drew it. As the organ, it yields to any mask of the user's.

    def with_tags(self, tags: Mapping[str, str]) -> Segment:
        """The segment with the choices that were saved in its tags."""
        return replace(
            self,
            saved_role=tags.get(ROLE_TAG) or None,
            saved_for=tags.get(ROLE_ORGAN_TAG, ""),
            whole=tags.get(WHOLE_TAG) == "1",
            automatic=tags.get(AUTOMATIC_TAG) == "1",
        )

    @property
    def chosen_role(self) -> str | None:
        """The saved role, if a user chose it."""
        return None if self.saved_for else self.saved_role

    @property
    def volume_ml(self) -> float:
        return self.region.count * self.grid.voxel_volume_mm3 / 1000

    @property
    def is_of_organ_size(self) -> bool:
        """Whether it has a cross-section that few lesions reach."""
        return any(
            counts.max(initial=0) * self.grid.voxel_volume_mm3 / step_mm > _ORGAN_SECTION_MM2
            for counts, step_mm in zip(self.region.profiles, self.grid.spacing_mm, strict=True)
        )

    @property
    def title(self) -> str:
        """What to call it in a message."""
        return (
            f'"{self.name}"' if self.name else "the mask" if self.label is None else f"label {self.label:g}"
        )


def segments_of_labels(labels: np.ndarray, grid: Grid, source: str = "") -> list[Segment]:
    """One nameless segment for each non-zero value of a label map."""
    regions = regions_by_label(labels, source or "The mask")
    return [
        Segment(region, grid, id=f"{label:g}", label=label, source=source)
        for label, region in regions.items()
    ]
