"""Fat and gas in a lesion."""

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.clipping import clipped_range_hu
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.morphology import erode
from vst_annotator.organs.liver.anatomy.deposits import NOISE_MULTIPLE, Focus, foci, foci_words
from vst_annotator.organs.liver.anatomy.interior import Interior, interior
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import presence, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

LEAST_SATURATED_SHARE = 0.001


@reads("attenuation", "attenuation.fat_below_hu", "attenuation.gas_below_hu")
def fat(subject: Subject, term: Term, *, least_volume_mm3: float, capsule_clearance_mm: float) -> Proposal:
    limits, inside = settings_of(subject, "attenuation"), interior(subject.features.patch)
    core_hu = lesion_core(subject.features.patch).hu
    # Smoothing leaves about a quarter of the noise, and the threshold must stay clear of that too.
    below = min(limits["fat_below_hu"], max(0.0, core_hu) - inside.noise_hu)
    found = _clear_of_capsule(
        inside, foci(inside, inside.smooth < below, least_volume_mm3), capsule_clearance_mm
    )
    floor = max(limits["gas_below_hu"], clipped_range_hu(subject.case)[0])
    # The blurred edge of a gas bubble passes through the HU of fat.
    found = [
        focus for focus in found if np.percentile(inside.smooth[focus.indices], 10) > limits["gas_below_hu"]
    ]
    found = [
        focus for focus in found if focus.least_hu > limits["gas_below_hu"] - NOISE_MULTIPLE * inside.noise_hu
    ]
    if found:
        lowest = min(np.percentile(inside.smooth[focus.indices], 10) for focus in found)
        return presence(True, f"{foci_words(found)}, down to {lowest:.0f} HU.")
    if floor >= below:
        _require_unsaturated(inside, floor)
    if subject.proposal("attenuation").value == "fat":
        raise NotAssessable("The core is fat, but goes on beyond the outline. Check the outline.")
    return presence(False, f"No part under {below:.0f} HU, away from the capsule.")


@reads("attenuation.gas_below_hu")
def gas(subject: Subject, term: Term, *, least_volume_mm3: float, capsule_clearance_mm: float) -> Proposal:
    inside, below = (
        interior(subject.features.patch),
        settings_of(subject, "attenuation")["gas_below_hu"],
    )
    floor = clipped_range_hu(subject.case)[0]
    core_hu = lesion_core(subject.features.patch).hu
    threshold = min(below, max(core_hu, -100) - NOISE_MULTIPLE * inside.noise_hu)
    dark = inside.raw <= max(threshold, floor)
    found = _clear_of_capsule(inside, foci(inside, dark, least_volume_mm3), capsule_clearance_mm)
    if found and floor > threshold:
        raise NotAssessable(f"The scan is clipped at {floor:.0f} HU, where gas and fat look alike.")
    if found:
        return presence(
            True, f"{foci_words(found)}, down to {min(focus.least_hu for focus in found):.0f} HU."
        )
    return presence(False, f"No focus under {threshold:.0f} HU, away from the capsule.")


def _require_unsaturated(inside: Interior, floor: float) -> None:
    if np.mean(inside.raw[inside.core] <= floor) > LEAST_SATURATED_SHARE:
        raise NotAssessable(f"The scan is clipped at {floor:.0f} HU, which hides fat.")


def _clear_of_capsule(inside: Interior, found: list[Focus], clearance_mm: float) -> list[Focus]:
    """The foci that reach under the capsule, unlike the fat or lung that a loose outline takes in."""
    if not found:
        return found
    liver = inside.window.mask if inside.window.organ is None else inside.window.organ | inside.window.mask
    deep = erode(liver, inside.spacing_mm, clearance_mm)
    return [focus for focus in found if deep[focus.indices].mean() >= 0.2]


RULES = (fat, gas)
