"""A lesion's enhancement against the liver's, from the arterial phase to the later ones."""

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.anatomy.phases import AlignedPhase
from vst_annotator.organs.liver.rules.enhancement import aligned_phases, course, require_given
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import number, presence, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

LATER = (Phase.PORTAL, Phase.DELAYED)


@reads("enhancement", "density.isodense_within_hu")
def vascularity(subject: Subject, term: Term, *, least_share: float) -> Proposal:
    """Part of a lesion is enough to make it hypervascular, as in LI-RADS."""
    arterial, within = _arterial(subject), _isodense_within_hu(subject)
    tissue = subject.case.organ_type.reference_tissue
    contrast_hu = _core_contrast_hu(arterial)
    evidence = f"In the arterial phase the core is {contrast_hu:+d} HU from the {tissue}"
    if (share := float(np.mean(_contrast_hu(arterial) > within))) >= least_share:
        if subject.case.other_phases and subject.proposal("enhancement").value == "nonenhancing":
            return Proposal.measured("hypovascular", f"{evidence}, but it does not enhance.")
        return Proposal.measured("hypervascular", f"{evidence}, and {share:.0%} of it is brighter.")
    return Proposal.measured("hypovascular" if contrast_hu < -within else "isovascular", f"{evidence}.")


@reads("vascularity", "density.isodense_within_hu")
def washout(subject: Subject, term: Term) -> Proposal:
    """The part that enhanced as the liver or more turns darker than the liver."""
    later, within = _later(subject), _isodense_within_hu(subject)
    kind = subject.answer("vascularity")
    if kind == "hypovascular":
        return presence(False, "It is hypovascular, so there is nothing to wash out.")
    early = _contrast_hu(_arterial(subject))
    part = early > (within if kind == "hypervascular" else -np.inf)
    if not part.any():
        raise NotAssessable("No part is brighter than the liver in the arterial phase.")
    late, phase = min((round(float(_contrast_hu(each)[part].mean())), phase) for phase, each in later.items())
    evidence = (
        f"Against the liver, the enhancing part goes from {round(float(early[part].mean())):+d} HU "
        f"in the arterial phase to {late:+d} HU in the {phase} phase."
    )
    if late >= -within and Phase.DELAYED not in later:
        evidence += " A delayed phase might still show it."
    return presence(late < -within, evidence)


@reads("washout", "vascularity", "enhancement", "density.isodense_within_hu")
def temporal_pattern(subject: Subject, term: Term) -> Proposal:
    if subject.answer("washout") == "present" and subject.answer("vascularity") == "hypervascular":
        return Proposal.measured("early uptake then washout", subject.proposal("washout").evidence)
    delayed, within = aligned_phases(subject, Phase.DELAYED)[Phase.DELAYED], _isodense_within_hu(subject)
    contrast = _core_contrast_hu(delayed)
    retains = contrast > within and subject.proposal("enhancement").value != "nonenhancing"
    tissue = subject.case.organ_type.reference_tissue
    evidence = f"In the delayed phase the core is {contrast:+d} HU from the {tissue}."
    return Proposal.measured("late retention" if retains else "unremarkable", evidence)


def fall_after_arterial(subject: Subject, term: Term) -> Proposal:
    """From the arterial phase to the last one; negative if the lesion goes on enhancing."""
    later, arterial = _later(subject), _arterial(subject)
    *_, last = later.values()
    return number(round(arterial.core_hu) - round(last.core_hu), course({Phase.ARTERIAL: arterial} | later))


def _arterial(subject: Subject) -> AlignedPhase:
    return aligned_phases(subject, Phase.ARTERIAL)[Phase.ARTERIAL]


def _later(subject: Subject) -> dict[Phase, AlignedPhase]:
    require_given(subject, (Phase.ARTERIAL,), LATER)
    return aligned_phases(subject, *LATER)


def _core_contrast_hu(scan: AlignedPhase) -> int:
    return round(scan.core_hu) - round(_liver_hu(scan))


def _contrast_hu(scan: AlignedPhase) -> np.ndarray:
    return scan.core_values - _liver_hu(scan)


def _liver_hu(scan: AlignedPhase) -> float:
    if scan.liver_hu is None:
        raise NotAssessable(
            "There is no clear liver beside the lesion to compare it with. Give a liver mask."
        )
    return scan.liver_hu


def _isodense_within_hu(subject: Subject) -> float:
    return settings_of(subject, "density")["isodense_within_hu"]


RULES = (vascularity, washout, temporal_pattern, fall_after_arterial)
