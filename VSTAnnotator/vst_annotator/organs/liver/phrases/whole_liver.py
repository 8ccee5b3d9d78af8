"""The sentences on the liver as a whole, its vessels, and how its lesions are spread."""

import re
from collections.abc import Sequence

from vst_annotator.case.case import Phase
from vst_annotator.organs.liver.phrases.book import as_they_are
from vst_annotator.packs.vocabulary import Scale, Scope
from vst_annotator.reports.phrasing import Answers, Phraser, labelled, phraser_for
from vst_annotator.reports.report import Report
from vst_annotator.reports.wording import PHASE_WORDS, lowered, marked, runs, sentences
from vst_annotator.words import listed, with_article

SEGMENTS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII")
LEAST_BURDEN_PERCENT = 5
_MOST_SPARED = 3
_LOBE_OF = dict(zip(SEGMENTS, ("caudate", *["left"] * 3, *["right"] * 4), strict=True))
_VESSELS = {
    "portal_vein": "portal vein",
    "right_portal_vein": "right portal vein",
    "left_portal_vein": "left portal vein",
    "hepatic_vein": "hepatic veins",
    "right_hepatic_vein": "right hepatic vein",
    "middle_hepatic_vein": "middle hepatic vein",
    "left_hepatic_vein": "left hepatic vein",
    "hepatic_artery": "hepatic artery",
}
_SIZES = {"normal": "normal in size", "increased": "enlarged", "decreased": "small"}
_CALIBRES = {"normal": "of normal calibre", "increased": "dilated", "decreased": "narrowed"}
_LUMENS = as_they_are("patent", "partly occluded", "occluded")
_CONTOURS = {
    kind: with_article(f"{kind} contour") for kind in ("smooth", "nodular", "lobulated", "irregular")
}
_POSITIONS = as_they_are("displaced upward", "displaced downward", "displaced leftward") | {"normal": ""}
_DENSITIES = {"normal": "", "increased": "of increased attenuation", "decreased": "of decreased attenuation"}
_STEATOSIS = {"suggested": "its attenuation suggests steatosis", "not suggested": ""}
_RISKS = {
    value: f"the patient is {value} of hepatocellular carcinoma" for value in ("at risk", "not at risk")
}


def paragraphs(phraser: Phraser) -> dict[str, str]:
    """The liver and its vessels are always spoken of, so that silence is never taken for normality."""
    groups = dict.fromkeys(term.group for term in phraser.terms.values() if term.scope is Scope.CASE)
    known = {
        "Liver": [*_size(phraser), *_parenchyma(phraser), *_lobes(phraser)],
        "Vessels": _vessels(phraser),
    }
    ducts = phraser.take("bile_ducts", as_they_are("dilated", "not dilated"))
    risk = phraser.take("hcc_risk", _RISKS)
    phraser.drop(*phraser.book.unspoken)
    found = {"Liver": ""} if any(known["Liver"]) else {}
    for group in (*groups, *(group for group, said in known.items() if any(said) and group not in groups)):
        if group in known:
            found[group] = sentences([*known[group], *phraser.rest(group)]) or "Not assessed."
        elif any(phraser.terms[name].group == group for name in phraser.left):
            found[group] = phraser.paragraph(group)
    if "liver_size" in phraser.terms and not phraser.value("liver_size") and any(known["Liver"]):
        reason = lowered(missed_part(phraser.report))
        limit = f"size not assessed, as {reason}" if reason else "size not assessed"
        found["Liver"] = f"{sentences([limit])} {found.get('Liver', '')}".strip()
    if found.get("Liver") == "Not assessed." and (why := _why_not_outlined(phraser.report)):
        found["Liver"] = f"Not assessed, as it could not be outlined. {why}"
    if "bile_ducts" in phraser.terms and not ducts and found.get("Vessels") == "Not assessed.":
        found["Vessels and bile ducts"] = found.pop("Vessels")
    elif "bile_ducts" in phraser.terms:
        found["Bile ducts"] = sentences([ducts or "not assessed"])
    return found | ({"LI-RADS": sentences([risk])} if risk else {})


def missed_part(report: Report) -> str:
    """Such as "The scan misses about 15% of the liver, at the bottom". Empty if it misses none."""
    volume = report.answers.get("liver_volume")
    # A large part is the reason for giving no volume. A sliver is named in the volume's evidence.
    said = f"{volume.proposal.reason} {volume.proposal.evidence}" if volume else ""
    missed = re.search(r"The scan misses[^.]*", said)
    return missed[0] if missed else ""


def _why_not_outlined(report: Report) -> str:
    """The liver finder's own reason, which ends that of each term that needs the liver."""
    volume = report.answers.get("liver_volume")
    return volume.proposal.reason.partition("was found automatically. ")[2] if volume else ""


def conclusions(whole: Phraser) -> list[str]:
    """All that is not normal, and what a surgeon would miss."""
    abnormal = {name: answer for name, answer in whole.answers.items() if whole.is_abnormal(name)}
    phraser = phraser_for(whole.report, abnormal)
    phraser.drop("hcc_risk", *["liver_density"] * (phraser.value("steatosis") == "suggested"))
    states = phraser.take_all(
        {
            "liver_size": _SIZES,
            "liver_contour": {kind: f"{kind} in contour" for kind in _CONTOURS},
            "liver_uniformity": as_they_are("heterogeneous"),
            "liver_density": _DENSITIES,
            "liver_position": _POSITIONS,
        }
    )
    steatosis = phraser.take(
        "steatosis", _STEATOSIS if states else {"suggested": "the liver's attenuation suggests steatosis"}
    )
    # An enlarged liver says enough of its lobes.
    lobes = _lobes(phraser)[: 0 if phraser.value("liver_size") else None]
    ducts = phraser.take("bile_ducts", {"dilated": "the bile ducts are dilated"})
    said = [steatosis, *lobes, ducts, *_vessels(phraser)]
    others = [marked(labelled(phraser.terms[name], answer), answer) for name, answer in phraser.left.items()]
    return [f"the liver is {listed(states)}" if states else "", *said, *others, *_gaps(whole)]


def _gaps(phraser: Phraser) -> list[str]:
    lumens = [f"{vessel}_lumen" for vessel in _VESSELS if f"{vessel}_lumen" in phraser.terms]
    is_unseen = bool(lumens) and _has_focal_finding(phraser.report) and not any(map(phraser.value, lumens))
    return [missed_part(phraser.report), "the vessels were not assessed" * is_unseen]


def _has_focal_finding(report: Report) -> bool:
    return bool(report.kept_lesions or report.open_candidates)


def distribution(lesions: Sequence[Answers]) -> str:
    """By every segment that a lesion reaches, as a surgeon asks which ones are free."""
    places = [[one[name] for name in ("segment", "segments_reached") if name in one] for one in lesions]
    reached = {value for answers in places for answer in answers for value in answer.values}
    involved = [segment for segment in SEGMENTS if segment in reached]
    if not involved:
        return ""
    lobes = [lobe for lobe in ("right", "left", "caudate") if lobe in map(_LOBE_OF.get, involved)]
    all_placed = all(places)
    if lobes[:2] == ["right", "left"]:
        spread = "bilobar"
    else:
        spread = f"{'confined to' if all_placed else 'in'} the {listed(lobes)} lobe{'s' * (len(lobes) > 1)}"
    names = runs([SEGMENTS.index(segment) for segment in involved], SEGMENTS.__getitem__)
    segments = "all segments" if involved == list(SEGMENTS) else f"segment{'s' * (len(involved) > 1)} {names}"
    spared = [segment for segment in SEGMENTS if segment not in involved]
    if spread == "bilobar" and all_placed and 0 < len(spared) <= _MOST_SPARED:
        segments += f"; none in {listed(spared)}"
    return marked(f"{spread} ({segments})", *(answer for answers in places for answer in answers))


def burden(phraser: Phraser) -> str:
    """A small share tells a clinician nothing that the sizes do not."""
    percent = phraser.value("tumour_burden")
    is_number = percent and phraser.terms["tumour_burden"].scale is Scale.NUMBER
    if not is_number or float(percent) < LEAST_BURDEN_PERCENT:
        return ""
    return marked(f"the lesions occupy {float(percent):.0f}% of the liver", phraser.answers["tumour_burden"])


def _size(phraser: Phraser) -> list[str]:
    size, volume = phraser.take("liver_size", _SIZES), phraser.take("liver_volume")
    missed = missed_part(phraser.report) if volume else ""
    if volume and burden(phraser):
        volume += " with the lesions"
    size = f"{size} ({volume})" if size and volume else size or (volume and f"volume {volume}")
    states = " and ".join(filter(None, (size, phraser.take("liver_position", _POSITIONS))))
    contour = phraser.take("liver_contour", _CONTOURS)
    if states and contour:
        return [f"{states}, with {contour}", missed]
    return [states or (contour and f"it has {contour}"), missed]


def _parenchyma(phraser: Phraser) -> list[str]:
    phase = phraser.report.phase
    states = phraser.take_all(
        {"liver_uniformity": as_they_are("homogeneous", "heterogeneous"), "liver_density": _DENSITIES}
    )
    in_phase = f" in the {PHASE_WORDS[phase]} phase" if phase else ""
    values = phraser.take_all({"liver_attenuation": "{}" + in_phase, "liver_unenhanced_hu": "{} unenhanced"})
    tissue = "the background liver" if _has_focal_finding(phraser.report) else "the parenchyma"
    if states:
        words = f"{tissue} is {listed(states)}" + (f" ({'; '.join(values)})" if values else "")
    else:
        words = f"{tissue} measures {listed(values)}" if values else ""
    steatosis = phraser.take("steatosis", _STEATOSIS)
    is_weak = phase is Phase.PORTAL and not phraser.value("liver_unenhanced_hu")
    return [words, steatosis and steatosis + ", though this phase is a weak test of it" * is_weak]


def _lobes(phraser: Phraser) -> list[str]:
    """Only those that are not normal."""
    sizes = _SIZES | {"normal": ""}
    taken = {lobe: phraser.take(f"{lobe}_lobe_size", sizes) for lobe in ("right", "left", "caudate")}
    if {phraser.value(f"{lobe}_lobe_size") for lobe in taken} == {phraser.value("liver_size")}:
        return []  # The liver's own size says as much.
    by_size = {size: [lobe for lobe in taken if taken[lobe] == size] for size in taken.values() if size}
    return [
        f"the {listed(lobes)} {'lobes are' if len(lobes) > 1 else 'lobe is'} {size}"
        for size, lobes in by_size.items()
    ]


def _vessels(phraser: Phraser) -> list[str]:
    """Vessels in the same state share a sentence."""
    by_state: dict[str, list[str]] = {}
    transformed = []
    for name, vessel in _VESSELS.items():
        states = phraser.take_all({f"{name}_lumen": _LUMENS, f"{name}_calibre": _CALIBRES})
        if diameter := phraser.take(f"{name}_diameter", "{} in diameter"):
            states = [*states[:-1], f"{states[-1]} ({diameter})"] if states else [diameter]
        alike = by_state.setdefault(listed(states), []) if states else []
        if not (name.endswith("_hepatic_vein") and "hepatic veins" in alike):
            alike.append(vessel)
        cavernoma = {"present": f"there is cavernous transformation of the {vessel}", "absent": ""}
        transformed.append(phraser.take(f"{name}_cavernoma", cavernoma))
    for vessels in by_state.values():
        if {"right portal vein", "left portal vein"} <= set(vessels):
            vessels.remove("left portal vein")
            vessels[vessels.index("right portal vein")] = "main portal branches"
    said = [
        f"the {listed(vessels)} {'are' if len(vessels) > 1 or vessels[0].endswith('s') else 'is'} {state}"
        for state, vessels in by_state.items()
    ]
    return said + transformed
