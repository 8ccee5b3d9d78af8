"""How many lesions there are. A candidate of the search counts only once a reader has accepted it."""

from collections.abc import Callable

from vst_annotator.case.case import Case
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.lesion_load import candidate_count
from vst_annotator.organs.liver.rules.liver_size import whole_liver
from vst_annotator.packs.mix_ups import require_organs_lesion
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.subject import LEAST_VOXELS, Subject
from vst_annotator.packs.vocabulary import Term
from vst_annotator.words import counted


def lesion_load(subject: Subject, term: Term) -> Proposal:
    return _graded(subject, lambda count: "solitary" if count == 1 else "multiple")


def lesion_count(subject: Subject, term: Term) -> Proposal:
    return _graded(
        subject, lambda count: str(count) if count <= 5 else "6 to 10" if count <= 10 else "over 10"
    )


def _graded(subject: Subject, grade: Callable[[int], str]) -> Proposal:
    """A report lists every outline, so a speck is counted too. But no answer may hang on one."""
    count, specks = _outlined(subject.case)
    if count == specks:
        raise NotAssessable(
            "No lesion is outlined in the liver." if subject.case.lesions else "No lesion is outlined."
        )
    if grade(count) != grade(count - specks):
        raise NotAssessable(
            f"Of the {count} outlines, {specks} may be stray marks, being under {LEAST_VOXELS} voxels. "
            "Needs a reader to keep or dismiss each."
        )
    if count == 1:
        return Proposal.measured(grade(1), _searched(subject))
    total = len(subject.case.lesions)
    in_liver = "" if count == total else f", {count} of them in the liver"
    return Proposal.measured(grade(count), f"{total} lesions are outlined{in_liver}.")


@memoised
def _outlined(case: Case) -> tuple[int, int]:
    """How many outlines lie in the liver, and how many of those are specks."""
    hepatic = [lesion for lesion in case.lesions if lesion.region.count and _is_hepatic(Patch(case, lesion))]
    return len(hepatic), sum(lesion.region.count < LEAST_VOXELS for lesion in hepatic)


def _is_hepatic(patch: Patch) -> bool:
    try:
        require_organs_lesion(patch)
    except NotAssessable:
        return False
    return True


def _searched(subject: Subject) -> str:
    """The evidence that a lone lesion is the only one."""
    try:
        candidates = candidate_count(subject.case)
    except NotAssessable as reason:
        raise NotAssessable(
            f"One lesion is outlined, but the liver could not be searched. {reason}"
        ) from None
    if candidates:
        raise NotAssessable(
            f"One lesion is outlined, and the search found {counted(candidates, 'candidate')}. "
            "Needs a reader to accept or dismiss each."
        )
    try:
        whole_liver(subject.case)
    except NotAssessable as reason:
        raise NotAssessable(
            f"No other lesion was found, but not all of the liver was searched. {reason}"
        ) from None
    return "One lesion is outlined, and a search of the whole liver leaves no open candidate."


RULES = (lesion_load, lesion_count)
