"""Where in the liver's depth a lesion lies."""

from dataclasses import replace

from vst_annotator.organs.liver.anatomy.capsule import capsule, liver_part
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import following, require_millimetres, yes_no
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

OUTLINE_ERROR_MM = 1.0  # This close to the limit, the other answer is named too.


def subcapsular(subject: Subject, term: Term, *, within_mm: float) -> Proposal:
    require_millimetres(subject)
    clearance = round(capsule(subject.case).clearance_mm(subject.features.patch), 1)
    evidence = f"{clearance:.1f} mm from the capsule." if clearance else "It reaches the capsule."
    proposal = yes_no(clearance < within_mm, evidence)
    if abs(clearance - within_mm) <= OUTLINE_ERROR_MM:
        return replace(proposal, runner_up="no" if proposal.value == "yes" else "yes")
    return proposal


def central(subject: Subject, term: Term, *, central_from_depth: float) -> Proposal:
    """Central is as deep as a given share of the depth of the liver's own centre."""
    require_millimetres(subject)
    liver, lesion = capsule(subject.case), liver_part(subject.features.patch)
    depth = liver.depth_mm(subject.case.image.grid.to_world(lesion.centroid))
    least = central_from_depth * liver.depth_mm(liver.centre_mm)
    evidence = f"Its centre lies {depth:.0f} mm deep; in this liver, central starts at {least:.0f} mm."
    if depth >= least and not liver.clearance_mm(subject.features.patch):
        evidence += " It still reaches the capsule, by its size or at the hilum or a fissure."
    return yes_no(depth >= least, evidence)


@reads("central")
def peripheral(subject: Subject, term: Term) -> Proposal:
    value, basis = "yes" if subject.answer("central") == "no" else "no", subject.proposal("central")
    return following(basis, value, basis.evidence)


RULES = (subcapsular, central, peripheral)
