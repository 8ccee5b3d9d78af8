"""A lesion's attenuation: against the reference tissue, and on the Hounsfield scale."""

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.core import CORE_DEPTH_MM, lesion_core
from vst_annotator.measure.filters import bounded
from vst_annotator.measure.measurements import measure
from vst_annotator.measure.reference import reference_tissue
from vst_annotator.organs.liver.anatomy.interior import interior
from vst_annotator.organs.liver.rules.phases import nearby_liver_hu
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import number
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

# The most liver that the core of a lesion under three slices across still holds, by partial volume.
PARTIAL_VOLUME_SHARE = 0.15
PARTIAL_VOLUME_SLICES = 3
BLEND_ALLOWANCE_HU = 5
BLENDED = "Fat or lung beside it may darken it by partial volume. Needs thinner slices."
HOMOGENEOUS_SPREAD_HU = 40  # Between the 10th and 90th percentiles of the smoothed core.


def density(subject: Subject, term: Term, *, isodense_within_hu: float) -> Proposal:
    patch = subject.features.patch
    core_hu, reference_hu = round(lesion_core(patch).hu), round(nearby_liver_hu(subject))
    difference = core_hu - reference_hu
    against = f"nearby {subject.case.organ_type.reference_tissue} ({core_hu} against {reference_hu} HU)"
    mean_hu = round(float(bounded(patch.values).mean()))
    whole_difference = mean_hu - reference_hu
    if difference * whole_difference < 0 and min(abs(difference), abs(whole_difference)) > isodense_within_hu:
        raise NotAssessable(
            f"Its density is mixed: the core measures {core_hu} HU and the whole outline {mean_hu}, "
            f"against {reference_hu} nearby."
        )
    if difference < -isodense_within_hu:
        return Proposal.measured("hypodense", f"{-difference} HU darker than {against}.")
    if difference > isodense_within_hu:
        return Proposal.measured("hyperdense", f"{difference} HU brighter than {against}.")
    if _slices_across(subject) < 1:
        raise NotAssessable(f"Close to {against}, but narrower than a slice, which would hide a difference.")
    return Proposal.measured("isodense", f"Within {isodense_within_hu:g} HU of {against}.")


def core_attenuation(subject: Subject, term: Term) -> Proposal:
    core_hu = lesion_core(subject.features.patch).hu
    return number(core_hu, f"The lesion less its outer {CORE_DEPTH_MM:g} mm, or less in a small one.")


def reference_attenuation(subject: Subject, term: Term) -> Proposal:
    reference_hu = nearby_liver_hu(subject)
    return number(reference_hu, "The commonest tissue around the lesion, without vessels or other lesions.")


def attenuation(
    subject: Subject, term: Term, *, gas_below_hu: float, fat_below_hu: float, water_up_to_hu: float
) -> Proposal:
    core = round(lesion_core(subject.features.patch).hu)
    measured = f"The core measures {core} HU"
    if core <= gas_below_hu:
        raise NotAssessable(f"{measured}, which is gas or lung.")
    if core < fat_below_hu:
        return Proposal.measured("fat", f"{measured}; fat is under {fat_below_hu:g} HU.")
    if core <= water_up_to_hu:
        low, high = np.percentile(interior(subject.features.patch).core_values, (10, 90))
        if high - low > HOMOGENEOUS_SPREAD_HU and low < fat_below_hu:
            raise NotAssessable(f"{measured}, but as a mixture of {low:.0f} to {high:.0f} HU.")
        clear = interior(subject.features.patch).unblended_values
        if not clear.size or np.median(clear) > water_up_to_hu + BLEND_ALLOWANCE_HU:
            raise NotAssessable(BLENDED)
        return Proposal.measured("water", f"{measured}; water is {fat_below_hu:g} to {water_up_to_hu:g} HU.")
    if core - partial_volume_hu(subject) <= water_up_to_hu:
        raise NotAssessable(f"{measured}, which partial volume could make of water. Needs thinner slices.")
    return Proposal.measured("soft tissue", f"{measured}; soft tissue is over {water_up_to_hu:g} HU.")


def partial_volume_hu(subject: Subject) -> float:
    """How far the liver above and below a small lesion may have raised its core."""
    if _slices_across(subject) >= PARTIAL_VOLUME_SLICES:
        return 0.0
    patch = subject.features.patch
    try:
        return PARTIAL_VOLUME_SHARE * max(0.0, reference_tissue(patch).mean_hu - lesion_core(patch).hu)
    except NotAssessable:
        return 0.0


def _slices_across(subject: Subject) -> float:
    """The lesion's width in slice thicknesses; a single picture has no thickness to speak of."""
    patch = subject.features.patch
    if subject.case.image.grid.shape[0] == 1:
        return np.inf
    return (measure(patch).short_axis_mm or 0.0) / patch.case.image.slice_thickness_mm


RULES = (density, core_attenuation, reference_attenuation, attenuation)
