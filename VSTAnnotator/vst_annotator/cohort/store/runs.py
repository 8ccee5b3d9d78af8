"""Telling that a report was made again, as after a correction of its mask."""

from __future__ import annotations

from typing import NamedTuple

from vst_annotator.case.geometry import Index
from vst_annotator.reports.hashes import content_hash
from vst_annotator.reports.report import Report

Box = tuple[Index, Index]  # Its first voxel and its shape.


class Run(NamedTuple):
    """One annotation of a case."""

    report_id: str
    case: str  # A hash of the case's ID, its image and the pack's name.
    created: float
    is_draft: bool  # No reader has worked on it.
    boxes: tuple[Box, ...]  # Of the lesions.

    @classmethod
    def of(cls, report: Report) -> Run:
        # Without a hash of the image, no other report is known to be of this case.
        case = content_hash([report.case_id, report.image_hash or report.id, report.pack.name])
        is_draft = report.version == 1 and not report.readers
        outlines = (lesion.outline for lesion in report.lesions if lesion.measurements.voxel_count)
        boxes = tuple((outline.start, outline.shape) for outline in outlines)
        return cls(report.id, case[:16], report.created.timestamp(), is_draft, boxes)

    def is_later_than(self, other: Run) -> bool:
        """Within one second, a reviewed report counts as later than a draft."""
        return (self.created, other.is_draft) > (other.created, self.is_draft)

    def gives_way_to(self, other: Run) -> bool:
        """Whether this is a draft that `other`, of the same case, was made to replace.

        Reports of lesions that lie apart both stay: one scan may have a mask and a report for each lesion.
        """
        if not self.is_draft or self.is_later_than(other):
            return False
        if not self.boxes or not other.boxes:
            return True
        return any(_overlap(ours, theirs) for ours in self.boxes for theirs in other.boxes)


def _overlap(first: Box, second: Box) -> bool:
    axes = zip(*first, *second, strict=True)
    return all(
        start < other_start + other_length and other_start < start + length
        for start, length, other_start, other_length in axes
    )
