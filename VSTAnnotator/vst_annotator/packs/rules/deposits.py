"""Calcium, fat and gas in a lesion."""

from contextlib import suppress

import numpy as np

from vst_annotator.anatomy.clipping import clipped_range_hu
from vst_annotator.anatomy.deposits import Focus, foci
from vst_annotator.anatomy.filters import shrunk
from vst_annotator.anatomy.interior import Interior, interior
from vst_annotator.anatomy.parenchyma import parenchyma
from vst_annotator.errors import NotAssessable
from vst_annotator.imaging.case import Phase
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import presence, require_present, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

NOISE_MULTIPLE = 5  # Noise alone lifts no two neighbouring voxels so far.
ABOVE_LESION_HU = 80  # A bright tumour's brightest part is not calcium.
BRIGHTEST_CONTRAST_HU = 450  # What an artery within the liver can reach.
VESSEL_ELONGATION = 3
LEAST_SATURATED_SHARE = 0.001


def calcification(subject: Subject, term: Term, **thresholds: float) -> Proposal:
    found, threshold = subject.once(calcium)
    if not found:
        return presence(False, f"No focus over {threshold:.0f} HU.")
    peak = max(focus.most_hu for focus in found)
    peak_text = f"{peak:.0f} HU or more" if peak >= subject.shared(clipped_range_hu)[1] else f"{peak:.0f} HU"
    return presence(True, f"{_counted(found)}, reaching {peak_text}.")


def calcification_type(
    subject: Subject,
    term: Term,
    *,
    punctate_under_mm: float,
    coarse_from_mm: float,
    scattered_from_count: float,
) -> Proposal:
    require_present(subject, "calcification")
    return kind_of(subject, subject.once(calcium)[0])


def kind_of(subject: Subject, found: list[Focus]) -> Proposal:
    limits, longest = settings_of(subject, "calcification_type"), max(focus.length_mm for focus in found)
    many = len(found) >= limits["scattered_from_count"]
    if longest >= limits["coarse_from_mm"]:
        kind = "coarse"
    elif longest < limits["punctate_under_mm"]:
        kind = "fine" if many else "punctate"
    else:
        kind = "scattered" if many else "focal"
    return Proposal.measured(kind, f"{_counted(found)}.")


def calcium(subject: Subject) -> tuple[list[Focus], float]:
    """The calcified foci, and the HU that they had to pass. Call it through `subject.once`."""
    limits, inside = settings_of(subject, "calcification"), subject.features.patch.shared(interior)
    threshold = limits["above_hu"]
    if (level := float(np.median(inside.raw[inside.core]))) < BRIGHTEST_CONTRAST_HU - 150:
        threshold = max(threshold, level + max(ABOVE_LESION_HU, NOISE_MULTIPLE * inside.noise_hu))
    ceiling = subject.shared(clipped_range_hu)[1]
    found = foci(
        inside, (inside.raw >= min(threshold, ceiling)) & ~inside.window.vessels, limits["least_volume_mm3"]
    )
    if not found or (subject.case.phase is Phase.UNENHANCED and ceiling > threshold):
        return found, threshold
    # Without a liver mask the vessels are not known, and only what no vessel reaches is sure.
    vessels_hu = None
    with suppress(NotAssessable):
        vessels_hu = subject.shared(parenchyma).vessels_hu
        threshold = max(threshold, vessels_hu + limits["above_vessels_hu"] + 3 * inside.noise_hu)
    found = [focus for focus in found if focus.most_hu >= min(threshold, ceiling)]
    if found and ceiling <= threshold:
        raise NotAssessable(
            f"The scan is clipped at {ceiling:.0f} HU, where calcium and contrast look alike."
        )
    sure = [focus for focus in found if not _could_be_contrast(subject, focus, vessels_hu)]
    if found and not sure:
        peak = max(focus.most_hu for focus in found)
        raise NotAssessable(
            f"A focus of {peak:.0f} HU may be calcium or a vessel. Needs the unenhanced scan."
        )
    return sure, threshold


def _could_be_contrast(subject: Subject, focus: Focus, vessels_hu: float | None) -> bool:
    if focus.most_hu > BRIGHTEST_CONTRAST_HU:
        return False
    if subject.case.phase is Phase.ARTERIAL or focus.length_mm >= VESSEL_ELONGATION * focus.width_mm:
        return True
    return vessels_hu is None and focus.most_hu < BRIGHTEST_CONTRAST_HU - 150


def fat(subject: Subject, term: Term, *, least_volume_mm3: float, capsule_clearance_mm: float) -> Proposal:
    limits, inside = settings_of(subject, "attenuation"), subject.features.patch.shared(interior)
    # Smoothing leaves about a quarter of the noise, and the threshold must stay clear of that too.
    below = min(limits["fat_below_hu"], max(0.0, float(np.median(inside.core_hu))) - inside.noise_hu)
    found = _clear_of_capsule(
        inside, foci(inside, inside.smooth < below, least_volume_mm3), capsule_clearance_mm
    )
    floor = max(limits["gas_below_hu"], subject.shared(clipped_range_hu)[0])
    # The blurred edge of a gas bubble passes through the HU of fat.
    found = [
        focus for focus in found if np.percentile(inside.smooth[focus.indices], 10) > limits["gas_below_hu"]
    ]
    found = [
        focus for focus in found if focus.least_hu > limits["gas_below_hu"] - NOISE_MULTIPLE * inside.noise_hu
    ]
    if found:
        lowest = min(np.percentile(inside.smooth[focus.indices], 10) for focus in found)
        return presence(True, f"{_counted(found)}, down to {lowest:.0f} HU.")
    if floor >= below:
        _require_unsaturated(inside, floor)
    if subject.proposal("attenuation").value == "fat":
        raise NotAssessable("The core is fat, but goes on beyond the outline. Check the outline.")
    return presence(False, f"No part under {below:.0f} HU, away from the capsule.")


def gas(subject: Subject, term: Term, *, least_volume_mm3: float, capsule_clearance_mm: float) -> Proposal:
    inside, below = (
        subject.features.patch.shared(interior),
        settings_of(subject, "attenuation")["gas_below_hu"],
    )
    floor = subject.shared(clipped_range_hu)[0]
    threshold = min(below, float(np.median(inside.core_hu).clip(-100)) - NOISE_MULTIPLE * inside.noise_hu)
    dark = inside.raw <= max(threshold, floor)
    found = _clear_of_capsule(inside, foci(inside, dark, least_volume_mm3), capsule_clearance_mm)
    if found and floor > threshold:
        raise NotAssessable(f"The scan is clipped at {floor:.0f} HU, where gas and fat look alike.")
    if found:
        return presence(True, f"{_counted(found)}, down to {min(focus.least_hu for focus in found):.0f} HU.")
    return presence(False, f"No focus under {threshold:.0f} HU, away from the capsule.")


def _require_unsaturated(inside: Interior, floor: float) -> None:
    if np.mean(inside.raw[inside.core] <= floor) > LEAST_SATURATED_SHARE:
        raise NotAssessable(f"The scan is clipped at {floor:.0f} HU, which hides fat.")


def _clear_of_capsule(inside: Interior, found: list[Focus], clearance_mm: float) -> list[Focus]:
    """The foci that lie mostly under the capsule, and not in the fat or lung that a loose outline takes in."""
    if not found:
        return found
    liver = inside.window.mask if inside.window.liver is None else inside.window.liver | inside.window.mask
    deep = shrunk(liver, inside.spacing_mm, clearance_mm)
    return [focus for focus in found if deep[focus.indices].mean() >= 0.2]


def _counted(found: list[Focus]) -> str:
    longest = max(focus.length_mm for focus in found)
    return (
        f"One focus of {longest:.0f} mm"
        if len(found) == 1
        else f"{len(found)} foci of up to {longest:.0f} mm"
    )


RULES = (calcification, calcification_type, fat, gas)
