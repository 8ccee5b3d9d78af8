"""How many lesions there are. A candidate of the search counts only once a reader has accepted it."""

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
    count, evidence = _count(subject)
    return Proposal.measured("solitary" if count == 1 else "multiple", evidence)


def lesion_count(subject: Subject, term: Term) -> Proposal:
    count, evidence = _count(subject)
    return Proposal.measured(str(count) if count <= 5 else "6 to 10" if count <= 10 else "over 10", evidence)


@memoised
def _outlined(case: Case) -> int:
    """The outlines that count as lesions of the liver."""
    lesions = (lesion for lesion in case.lesions if lesion.region.count >= LEAST_VOXELS)
    return sum(_is_hepatic(Patch(case, lesion)) for lesion in lesions)


def _is_hepatic(patch: Patch) -> bool:
    try:
        require_organs_lesion(patch)
    except NotAssessable:
        return False
    return True


def _count(subject: Subject) -> tuple[int, str]:
    count = _outlined(subject.case)
    if subject.case.lesions and not count:
        raise NotAssessable("No lesion is outlined in the liver.")
    if not count:
        raise NotAssessable("No lesion is outlined.")
    if count > 1:
        return count, f"{count} lesions are outlined."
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
    return 1, "One lesion is outlined, and a search of the whole liver leaves no open candidate."


RULES = (lesion_load, lesion_count)
