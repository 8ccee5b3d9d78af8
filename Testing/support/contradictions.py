"""Where a liver report's terms and numbers contradict one another."""

import re
from collections import Counter

from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports.standing import implied

ROUND_UP_TO, OVOID_FROM = 1.4, 1.1  # The long axis over the short one.
# A term's values, and what another term may then say, if it says anything.
REQUIRES = [
    ("attenuation", "water", "composition", "cystic|predominantly cystic|mixed solid and cystic"),
    ("attenuation", "fat", "fat", "present"),
    ("composition", "cystic", "attenuation", "water|soft tissue"),
    ("composition", "mixed solid and cystic|predominantly solid", "uniformity", "heterogeneous"),
    ("composition", "solid", "enhancement", "enhancing"),
    ("rim", "thin|thick", "enhancement", "enhancing"),
    ("arterial_hyperenhancement", "rim", "rim", "thin|thick"),
    ("enhancement_pattern", "rim", "rim", "thin|thick"),
    ("enhancement_pattern", "rim", "arterial_hyperenhancement", "rim|absent"),
    ("washout", "present", "enhancement", "enhancing"),
    ("necrosis", "present", "enhancement", "enhancing"),
    ("wall_enhancement", "present", "enhancement", "enhancing"),
    ("contrast_uptake", "minimal", "enhancement", "nonenhancing"),
    ("contrast_uptake", "moderate|dense", "enhancement", "enhancing"),
    ("shape", "irregular", "margin_contour", "lobulated|irregular"),
    ("central", "yes", "peripheral", "no"),
    ("central", "no", "peripheral", "yes"),
    ("vessel_contact", "none", "nearby_vessels", "none of those outlined"),
    ("steatosis", "not suggested", "liver_density", "normal|increased"),
]


def contradictions(report):
    """A sentence for each."""
    found = list(_among_terms(report.answers, report.terms)) + list(_of_liver(report))
    for number, lesion in enumerate(report.lesions, 1):
        checks = (_among_terms(lesion.answers, report.terms), _of_size(lesion), _of_density(lesion))
        checks += (_of_enhancement(lesion), _of_place(lesion), _of_count(report, lesion))
        found += [f"Lesion {number}: {words}" for check in checks for words in check]
    return found


def _said(answers):
    return {name: answer.value for name, answer in answers.items() if answer.values}


def _among_terms(answers, terms):
    said = _said(answers)
    counts = Counter(
        name for name, _ in set(implied(answers, terms)) if terms[name].scale is not Scale.MULTIPLE
    )
    # A composition also implies its own broader value.
    yield from (
        f"{name} has several values" for name, count in counts.items() if count > 1 + (name == "composition")
    )
    for term, values, other, allowed in REQUIRES:
        if said.get(term) in values.split("|") and other in said and said[other] not in allowed.split("|"):
            yield f"{term} is {said[term]}, but {other} is {said[other]}"


def _of_size(lesion):
    said, long_mm, short_mm = (
        _said(lesion.answers),
        lesion.measurements.long_axis_mm,
        lesion.measurements.short_axis_mm,
    )
    if "size" in said and (
        float(said["size"]) != round(long_mm) or float(said["short_axis"]) > float(said["size"])
    ):
        yield f"its size is {said['size']} × {said['short_axis']} mm, but it measures {long_mm:.1f} mm"
    too_small = re.search(r"Too small .* under (\d+) mm", lesion.answers["attenuation"].proposal.reason)
    if too_small and float(said.get("size", 0)) >= int(too_small[1]):
        yield f"{said['size']} mm is under {too_small[1]} mm"
    shape = said.get("shape")
    if (shape == "round" and long_mm > ROUND_UP_TO * short_mm) or (
        shape == "ovoid" and long_mm < OVOID_FROM * short_mm
    ):
        yield f"{long_mm:.1f} × {short_mm:.1f} mm is {shape}"


def _of_density(lesion):
    said = _said(lesion.answers)
    if "density" in said:
        core_hu, liver_hu = float(said["core_hu"]), float(said["reference_hu"])
        sign = {"hypodense": -1, "isodense": 0, "hyperdense": 1}[said["density"]]
        expected = (core_hu > liver_hu + 10) - (core_hu < liver_hu - 10)
        if sign != expected or sign * (round(lesion.measurements.mean_hu) - liver_hu) < -10:
            yield f"{core_hu} HU beside {liver_hu} is {said['density']}"
    if "attenuation" in said and (said["attenuation"] == "soft tissue") != (float(said["core_hu"]) > 20):
        yield f"{said['core_hu']} HU is {said['attenuation']}"


def _of_enhancement(lesion):
    said = _said(lesion.answers)
    if "enhancement_pattern" in said and said.get("enhancement") != "enhancing":
        yield "it has a pattern of enhancement, but is not seen to enhance"
    if said.get("enhancement") == "nonenhancing" and float(said.get("enhancement_hu", 0)) > 20:
        yield f"it does not enhance, but rises by {said['enhancement_hu']} HU"


def _of_place(lesion):
    said = _said(lesion.answers)
    if "segment" in said and said["segment"] not in lesion.answers["segments_reached"].values:
        yield f"it lies in segment {said['segment']}, but does not reach it"
    if said.get("vessel_contact") in ("abuts", "encases") and float(said["vessel_distance"]):
        yield f"it touches a vessel that is {said['vessel_distance']} mm away"


def _of_count(report, lesion):
    for term in ("lesion_load", "lesion_count"):
        stated = re.match(r"(\d+|One) lesions? (is|are) outlined", lesion.answers[term].proposal.evidence)
        if stated and int(stated[1].replace("One", "1")) != len(report.kept_lesions):
            yield f"{stated[0]}, but the report has {len(report.kept_lesions)}"


def _of_liver(report):
    said = _said(report.answers)
    unenhanced_hu, steatosis = said.get("liver_unenhanced_hu"), said.get("steatosis")
    if unenhanced_hu and steatosis and (float(unenhanced_hu) < 40) != (steatosis == "suggested"):
        yield f"steatosis is {steatosis} at {unenhanced_hu} HU unenhanced"
    lobes_mm = [float(said.get(f"{lobe}_lobe_length", 0)) for lobe in ("right", "left", "caudate")]
    if "liver_length" in said and max(lobes_mm) > float(said["liver_length"]):
        yield f"a lobe of {max(lobes_mm)} mm is longer than the liver"
