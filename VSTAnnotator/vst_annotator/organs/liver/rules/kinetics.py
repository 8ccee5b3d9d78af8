"""A lesion's enhancement against the liver's, from the arterial phase to the later ones."""

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.anatomy.phases import AlignedPhase
from vst_annotator.organs.liver.rules.arterial import (
    ARTERIAL_READS,
    arterial_hyperenhancement,
    arterial_phase,
    does_not_enhance,
    isodense_within_hu,
    vascularity,
)
from vst_annotator.organs.liver.rules.phases import aligned_phases, course, liver_hu, require_given
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import number, presence
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

LATER = (Phase.PORTAL, Phase.DELAYED)


@reads(*ARTERIAL_READS)
def washout(subject: Subject, term: Term) -> Proposal:
    """What enhanced as the liver or more loses against the liver, and ends darker than it."""
    later, arterial, within_hu = _later(subject), arterial_phase(subject), isodense_within_hu(subject)
    found = arterial_hyperenhancement(subject)
    if found.kind == "rim":
        raise NotAssessable("Needs a reader: a rim is too thin to be followed from phase to phase.")
    if does_not_enhance(subject):
        return presence(False, "It does not enhance, so there is nothing to wash out.")

    def contrast_hu(scan: AlignedPhase) -> int:
        tissue_hu = scan.core_hu if found.part is None else float(scan.core_values[found.part].mean())
        return round(tissue_hu) - round(liver_hu(scan))

    early_hu = contrast_hu(arterial)
    late_hu, phase = min((contrast_hu(scan), phase) for phase, scan in later.items())
    evidence = (
        f"Against the liver, the {'core' if found.part is None else 'hyperenhancing part'} goes from "
        f"{early_hu:+d} HU in the arterial phase to {late_hu:+d} HU in the {phase} phase."
    )
    if early_hu < -within_hu:
        return presence(False, f"It is darker than the liver from the start. {evidence}")
    if late_hu >= min(0, early_hu) - within_hu:
        caveat = "" if Phase.DELAYED in later else " A delayed phase might still show it."
        return presence(False, evidence + caveat)
    if found.part is None:
        subject.answer("enhancement")  # What takes up nothing falls behind the liver too.
    return presence(True, evidence)


@reads("washout", "vascularity", "enhancement", "density.isodense_within_hu")
def temporal_pattern(subject: Subject, term: Term) -> Proposal:
    require_given(subject, (Phase.ARTERIAL,), LATER)
    washed_out = subject.proposal("washout")
    if washed_out.value == "present" and subject.proposal("vascularity").value == "hypervascular":
        return Proposal.measured("early uptake then washout", washed_out.evidence)
    delayed = aligned_phases(subject, Phase.DELAYED)[Phase.DELAYED]
    contrast_hu = round(delayed.core_hu) - round(liver_hu(delayed))
    evidence = f"In the delayed phase the core is {contrast_hu:+d} HU from the liver."
    if contrast_hu > isodense_within_hu(subject) and subject.answer("enhancement") == "enhancing":
        return Proposal.measured("late retention", evidence)
    subject.answer("washout")  # Nothing is unremarkable while that is unknown.
    return Proposal.measured("unremarkable", evidence)


def fall_after_arterial(subject: Subject, term: Term) -> Proposal:
    """From the arterial phase to the last one; negative if the lesion goes on enhancing."""
    later, arterial = _later(subject), arterial_phase(subject)
    *_, last = later.values()
    return number(round(arterial.core_hu) - round(last.core_hu), course({Phase.ARTERIAL: arterial} | later))


def _later(subject: Subject) -> dict[Phase, AlignedPhase]:
    require_given(subject, (Phase.ARTERIAL,), LATER)
    return aligned_phases(subject, *LATER)


RULES = (vascularity, washout, temporal_pattern, fall_after_arterial)
