"""The lesion's size in the acquisition plane, as RECIST 1.1 takes it."""

from vst_annotator.errors import NotAssessable
from vst_annotator.features.measurements import measure
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import number, require_millimetres
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term


def long_axis(subject: Subject, term: Term) -> Proposal:
    long_mm, short_mm = _axes_mm(subject)
    return number(long_mm, f"{long_mm:.1f} × {short_mm:.1f} mm in the acquisition plane.")


def short_axis(subject: Subject, term: Term) -> Proposal:
    _, short_mm = _axes_mm(subject)
    return number(short_mm, f"{short_mm:.1f} mm at right angles to the long axis.")


def _axes_mm(subject: Subject) -> tuple[float, float]:
    require_millimetres(subject)
    measured = subject.features.patch.shared(measure)
    if measured.long_axis_mm is None or measured.short_axis_mm is None:
        raise NotAssessable("The outline has no measurable axes.")
    return measured.long_axis_mm, measured.short_axis_mm


RULES = (long_axis, short_axis)
