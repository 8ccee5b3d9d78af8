"""Which images a SEG or an RT Structure Set was drawn on."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass
from pathlib import Path

from pydicom import Dataset

from vst_annotator.io.dicom.files import is_dicom, read_header
from vst_annotator.io.dicom.stacks import files_in

OUTLINE_MODALITIES = ("SEG", "RTSTRUCT")


@dataclass(frozen=True)
class References:
    """The UIDs that an object of outlines names."""

    images: set[str]
    series: set[str]
    frames_of_reference: set[str]

    @classmethod
    def of(cls, header: Dataset) -> References:
        spaces = _items([header], "ReferencedFrameOfReferenceSequence")
        series = [
            *_items([header], "ReferencedSeriesSequence"),
            *_items(spaces, "RTReferencedStudySequence", "RTReferencedSeriesSequence"),
        ]
        # The list for a series may hold all of its phases, where each outline names its own image.
        images = (
            _items(
                [header], "PerFrameFunctionalGroupsSequence", "DerivationImageSequence", "SourceImageSequence"
            )
            or _items([header], "ROIContourSequence", "ContourSequence", "ContourImageSequence")
            or _items(series, "ReferencedInstanceSequence")
            or _items(series, "ContourImageSequence")
        )
        return cls(
            _uids(images, "ReferencedSOPInstanceUID"),
            _uids(series, "SeriesInstanceUID"),
            _uids([header, *spaces], "FrameOfReferenceUID"),
        )

    @property
    def named(self) -> set[str]:
        """The images, or else their series."""
        return self.images or self.series

    def lead_to(self, uids: Set[str]) -> bool:
        return not self.named.isdisjoint(uids)


def outline_files(path: Path) -> list[Path]:
    """The SEGs and structure sets at a path, which may be a folder."""
    files = files_in(path) if path.is_dir() else filter(is_dicom, [path])
    return [file for file in files if read_header(file).get("Modality") in OUTLINE_MODALITIES]


def _items(parents: list[Dataset], *sequences: str) -> list[Dataset]:
    """The items at the end of a path through nested sequences."""
    for keyword in sequences:
        parents = [item for parent in parents for item in parent.get(keyword) or ()]
    return parents


def _uids(items: Iterable[Dataset], keyword: str) -> set[str]:
    return {str(item.get(keyword) or "") for item in items} - {""}
