"""Which part of a lesion holds its calcium."""

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.morphology import erode
from vst_annotator.organs.liver.anatomy.deposits import Focus
from vst_annotator.organs.liver.anatomy.interior import interior
from vst_annotator.organs.liver.rules.calcification import CALCIUM_READS, KIND_READS, calcium, kind_of
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import presence, require_present, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

_PART_READS = (
    "wall",
    "septa",
    "composition",
    "wall_calcification.wall_within_mm",
    *CALCIUM_READS,
    *KIND_READS,
)


@reads("calcification", *_PART_READS)
def calcified(subject: Subject, term: Term, *, part: str, **thresholds: float) -> Proposal:
    """Asked only of a part that was seen, since even "absent" says that the part exists."""
    if part == "wall":
        subject.answer("wall")
    elif part == "septa":
        require_present(subject, "septa")
    elif subject.answer("composition") == "cystic":
        raise NotAssessable("Does not apply: the lesion is cystic.")
    if subject.answer("calcification") == "absent":
        return presence(False, "The lesion has no calcification.")
    if found := _foci_in(subject, part):
        return presence(True, kind_of(subject, found).evidence)
    return presence(False, "The calcium lies elsewhere in the lesion.")


@reads("{part}_calcification", *_PART_READS)
def calcification_type(subject: Subject, term: Term, *, part: str) -> Proposal:
    if subject.answer(f"{part.replace(' ', '_')}_calcification") == "absent":
        raise NotAssessable(f"Does not apply: no calcium in the {part}.")
    return kind_of(subject, _foci_in(subject, part))


def _foci_in(subject: Subject, part: str) -> list[Focus]:
    found, _ = calcium(subject)
    if not subject.proposal("wall").values:
        return found
    inside = interior(subject.features.patch)
    deep = erode(
        inside.window.mask, inside.spacing_mm, settings_of(subject, "wall_calcification")["wall_within_mm"]
    )
    found = [focus for focus in found if (deep[focus.indices].mean() < 0.5) == (part == "wall")]
    if (
        found
        and part != "wall"
        and subject.proposal("septa").value == "present"
        and subject.answer("composition") != "cystic"
    ):
        raise NotAssessable("Needs a reader to say whether the calcium lies in a septum or in a solid part.")
    return found


RULES = (calcified, calcification_type)
