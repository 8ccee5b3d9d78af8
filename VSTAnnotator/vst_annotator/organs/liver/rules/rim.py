"""A rim or nodules that outshine the liver and the lesion's centre, in whichever phase shows them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import bounded
from vst_annotator.measure.patch import Window
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.phases import MARGIN_MM, AlignedPhase
from vst_annotator.organs.liver.anatomy.rim import Rim, find_rim, peripheral_nodules
from vst_annotator.organs.liver.rules.phases import (
    ENHANCED,
    liver_hu,
    nearby_liver_hu,
    unenhanced_phase,
    usable_phases,
)
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import presence, require_present
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term


@dataclass(frozen=True)
class Border:
    rim: Rim | None
    nodules_hu: list[float]
    doubt: str = ""  # Why it is not known whether there is a rim.


@reads("calcification")
def rim(subject: Subject, term: Term, *, thick_from_mm: float) -> Proposal:
    if not (seen := clearest_rim(subject)):
        if doubts := [border.doubt for border in borders(subject).values() if border.doubt]:
            raise NotAssessable(doubts[0])
        return presence(False, "No band along much of the border outshines both the liver and the centre.")
    phase, found = seen
    if is_maybe_calcium(subject):
        raise NotAssessable("The bright band at the border may be calcium. Needs the unenhanced phase.")
    is_thick = round(found.width_mm, 1) >= thick_from_mm
    return Proposal.measured("thick" if is_thick else "thin", rim_words(phase, found))


@reads("rim")
def rim_phase(subject: Subject, term: Term) -> Proposal:
    """An arterial rim means something else than a later one, which may be a capsule."""
    require_present(subject, "rim")
    phase, found = clearest_rim(subject) or (None, None)
    if not (phase and found):
        raise NotAssessable("Needs a measured rim, in a phase that is stated.")
    return Proposal.measured(phase.value, rim_words(phase, found))


def is_maybe_calcium(subject: Subject) -> bool:
    """Whether what is bright in the lesion may be bright without any contrast."""
    return not unenhanced_phase(subject) and subject.proposal("calcification").value == "present"


def clearest_rim(subject: Subject) -> tuple[Phase | None, Rim] | None:
    with suppress(NotAssessable):
        found = [(phase, border.rim) for phase, border in borders(subject).items() if border.rim]
        return max(found, key=lambda pair: pair[1].excess_hu, default=None)
    return None


def rim_words(phase: Phase | None, found: Rim) -> str:
    return (
        f"A band of {found.width_mm:.1f} mm along {found.share:.0%} of the border is "
        f"{found.excess_hu:.0f} HU above the liver{_when(phase)}."
    )


def nodule_words(subject: Subject) -> str:
    """Empty unless some phase shows several bright nodules along the border, and no rim."""
    with suppress(NotAssessable):
        for phase, border in borders(subject).items():
            if len(border.nodules_hu) > 1 and not border.rim:
                return (
                    f"{len(border.nodules_hu)} nodules along the border are up to "
                    f"{max(border.nodules_hu):.0f} HU above the liver{_when(phase)}, around a dark centre."
                )
    return ""


def no_border_nodules(subject: Subject) -> None:
    """A check for the models of shape and contour, which would take bright nodules for notches."""
    if nodule_words(subject):
        raise NotAssessable("Needs a reader: bright nodules interrupt the border.")


def _when(phase: Phase | None) -> str:
    return f" in the {phase} phase" if phase else ""


@memoised
def borders(subject: Subject) -> dict[Phase | None, Border]:
    """For each enhanced phase, or else for the outlined scan, whose phase may be unstated."""
    case, patch = subject.case, subject.features.patch
    window = patch.window(MARGIN_MM)
    if case.other_phases and (scans := usable_phases(subject, *ENHANCED)):
        before = unenhanced_phase(subject)
        return {phase: _border(window, _excess_hu(scan, before)) for phase, scan in scans.items()}
    if case.phase is Phase.UNENHANCED:
        raise NotAssessable("Needs an enhanced phase.")
    excess_hu = bounded(case.image.voxels[window.box])
    excess_hu -= nearby_liver_hu(subject)
    return {case.phase: _border(window, excess_hu)}


def _border(window: Window, excess_hu: np.ndarray) -> Border:
    nodules_hu = peripheral_nodules(window, excess_hu)
    try:
        return Border(find_rim(window, excess_hu), nodules_hu)
    except NotAssessable as reason:
        return Border(None, nodules_hu, str(reason))


def _excess_hu(scan: AlignedPhase, before: AlignedPhase | None) -> np.ndarray:
    """Over the liver, less what is brighter without contrast too, such as calcium or fat-spared liver."""
    excess_hu = scan.scan() - liver_hu(scan)
    if before:
        excess_hu -= np.maximum(before.scan() - liver_hu(before), 0)
    return excess_hu


RULES = (rim, rim_phase, no_border_nodules)
