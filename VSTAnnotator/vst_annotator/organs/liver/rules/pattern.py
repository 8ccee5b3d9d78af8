"""Where in an enhancing lesion the contrast goes, and where it does not."""

from contextlib import suppress

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.anatomy.phases import NODULE_MM, AlignedPhase
from vst_annotator.organs.liver.rules.arterial import ARTERIAL_READS, arterial_hyperenhancement
from vst_annotator.organs.liver.rules.phases import ENHANCED, aligned_phases, unenhanced_phase
from vst_annotator.organs.liver.rules.rim import clearest_rim, nodule_words, rim_words
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import following, presence, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

NOISE_SHARE = 0.01  # Of the core: noise alone hides the rise of this much.
LEAST_TISSUE_HU = -10  # Fat and gas do not enhance either.


@reads(*ARTERIAL_READS, "uniformity")
def enhancement_pattern(subject: Subject, term: Term, *, heterogeneous_from_hu: float) -> Proposal:
    """On the outlined scan `uniformity` has judged the same voxels, so the pattern follows it there."""
    if subject.answer("enhancement") == "nonenhancing":
        raise NotAssessable("Does not apply: the lesion does not enhance.")
    scans = aligned_phases(subject, *ENHANCED)
    if seen := clearest_rim(subject):
        if not _hyperenhances_inside(subject):
            return Proposal.measured("rim", rim_words(*seen))
    elif nodules := nodule_words(subject):
        return Proposal.measured("peripheral nodular", nodules)
    uniformity = subject.proposal("uniformity")
    if subject.case.phase in scans and uniformity.value in term.value_names:
        del scans[subject.case.phase]
        follows = following(uniformity, uniformity.value, uniformity.evidence)
        if not scans or uniformity.value == "heterogeneous":
            return follows
    spread_hu, phase = max((_spread_hu(scan), phase) for phase, scan in scans.items())
    evidence = f"Beyond noise, the core varies by {spread_hu:.0f} HU in the {phase} phase."
    is_even = round(spread_hu) < heterogeneous_from_hu
    return Proposal.measured("homogeneous" if is_even else "heterogeneous", evidence)


@reads("enhancement", "enhancement.enhancing_above_hu", "composition")
def necrosis(subject: Subject, term: Term) -> Proposal:
    """A part of an enhancing, solid lesion that takes up contrast in no phase."""
    if not (before := unenhanced_phase(subject)):
        raise NotAssessable("Needs a reader, or the unenhanced phase.")
    later = aligned_phases(subject, *ENHANCED)
    if set(later) == {Phase.ARTERIAL}:
        raise NotAssessable("Needs the portal or delayed phase: a part may fill late.")
    if "solid" not in subject.answer("composition"):
        raise NotAssessable("Needs a reader to tell necrosis from a cyst.")
    rise_hu = np.max([scan.core_values for scan in later.values()], axis=0) - before.core_values
    least_hu = settings_of(subject, "enhancement")["enhancing_above_hu"]
    is_still = (rise_hu <= least_hu) & (before.core_values >= LEAST_TISSUE_HU)
    width_mm = before.widest_mm(is_still)
    if is_still.mean() < NOISE_SHARE and not width_mm:
        return presence(False, f"Nearly all of the core rises by over {least_hu:g} HU.")
    if width_mm < NODULE_MM or is_still.all():
        raise NotAssessable("Needs a reader: no part stands out by not enhancing.")
    still_hu, rest_hu = np.median(rise_hu[is_still]), np.median(rise_hu[~is_still])
    if rest_hu - still_hu < least_hu:
        raise NotAssessable("Needs a reader: no part stands out by not enhancing.")
    evidence = (
        f"A part {width_mm:.0f} mm wide rises by only {still_hu:.0f} HU, and the rest by {rest_hu:.0f}."
    )
    return presence(True, f"{evidence} A scar or old blood can look alike.")


def _hyperenhances_inside(subject: Subject) -> bool:
    with suppress(NotAssessable):
        return arterial_hyperenhancement(subject).kind == "non-rim"
    return False


def _spread_hu(scan: AlignedPhase) -> float:
    """The standard deviation of the smoothed core, less the liver's, which stands for the noise."""
    return float(np.sqrt(max(0.0, float(scan.core_values.var()) - scan.noise_hu**2)))


RULES = (enhancement_pattern, necrosis)
