"""The lesion's size in the acquisition plane, as RECIST 1.1 takes it."""

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.measurements import measure
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import number, require_millimetres
from vst_annotator.packs.rules.checks import uncut
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

WIDEST_CUT_SHARE = 0.8  # Of the largest area, on a slice that the edge cuts.


def long_axis(subject: Subject, term: Term) -> Proposal:
    long_mm, short_mm = _axes_mm(subject)
    return number(long_mm, f"{long_mm:.1f} × {short_mm:.1f} mm in the acquisition plane.{_cut_note(subject)}")


def short_axis(subject: Subject, term: Term) -> Proposal:
    _, short_mm = _axes_mm(subject)
    return number(short_mm, f"{short_mm:.1f} mm at right angles to the long axis.")


def widest_in_view(subject: Subject) -> None:
    """A check for terms that are read on the widest slice."""
    if _cut_note(subject) and _may_be_wider_beyond(subject):
        raise NotAssessable("The lesion is cut by the edge of the image, and may be wider beyond it.")


def _axes_mm(subject: Subject) -> tuple[float, float]:
    require_millimetres(subject)
    measured = measure(subject.features.patch)
    if measured.long_axis_mm is None or measured.short_axis_mm is None:
        raise NotAssessable("The outline has no measurable axes.")
    if _cut_note(subject) and _may_be_wider_beyond(subject):
        raise NotAssessable(
            f"Cut by the edge of the image; the part seen is {measured.long_axis_mm:.0f} mm long."
        )
    return measured.long_axis_mm, measured.short_axis_mm


def _cut_note(subject: Subject) -> str:
    try:
        uncut(subject)
    except NotAssessable:
        return " The edge of the image cuts the lesion, away from its widest slice."
    return ""


def _may_be_wider_beyond(subject: Subject) -> bool:
    """A lesion that has narrowed by the last slice has shown its widest."""
    region, shape = subject.lesion.region, subject.case.image.grid.shape
    areas = region.profiles[0]
    at_edge = np.zeros(len(areas), bool)
    at_edge[0] |= region.start[0] == 0
    at_edge[-1] |= region.stop[0] == shape[0]
    for axis in (1, 2):
        at_edge |= (region.start[axis] == 0) & region.voxels.take(0, axis).any(axis=1)
        at_edge |= (region.stop[axis] == shape[axis]) & region.voxels.take(-1, axis).any(axis=1)
    return not at_edge.any() or bool(areas[at_edge].max() >= WIDEST_CUT_SHARE * areas.max())


RULES = (long_axis, short_axis, widest_in_view)
