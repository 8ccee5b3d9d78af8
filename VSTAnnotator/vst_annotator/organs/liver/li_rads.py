"""The LI-RADS v2018 category of a lesion on CT, from what a reader has confirmed and from nothing else."""

from collections.abc import Callable, Collection
from functools import partial

from vst_annotator.errors import NotAssessable
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import presence
from vst_annotator.reports.over_time.comparison import Comparison, Course, comparison
from vst_annotator.reports.report import Answer, Finding, Report, Status
from vst_annotator.reports.size import stated_axes
from vst_annotator.words import counted, listed

THRESHOLD_GROWTH, SIX_MONTHS_DAYS = 1.5, 184
ADDITIONAL_FEATURES = {
    "washout": "non-peripheral washout",
    "enhancing_capsule": "an enhancing capsule",
    "threshold_growth": "threshold growth",
}
TARGETOID_FEATURES = {
    ("arterial_hyperenhancement", "rim"): "rim arterial hyperenhancement",
    ("washout", "peripheral"): "peripheral washout",
    ("target_appearance", "present"): "a target appearance",
}
CYST_FEATURES = {("enhancement", "nonenhancing"), ("composition", "cystic"), ("composition", "purely cystic")}
# By non-rim hyperenhancement and size: the category with none, one, and more of the additional features.
DIAGNOSTIC_TABLE = {
    False: {0: (3, 3, 4), 20: (3, 4, 4)},
    True: {0: (3, 4, 4), 10: (3, 5, 5), 20: (4, 5, 5)},
}


def table_category(size_mm: int, hyperenhancing: bool, features: Collection[str]) -> str:
    """The cell of the diagnostic table. `features` are names from `ADDITIONAL_FEATURES`."""
    columns = DIAGNOSTIC_TABLE[hyperenhancing]
    from_mm = max(least for least in columns if size_mm >= least)
    if from_mm == 10 and set(features) == {"enhancing_capsule"}:  # The table's one split cell.
        return "LR-4"
    return f"LR-{columns[from_mm][min(len(features), 2)]}"


def threshold_growth(report: Report) -> dict[str, Proposal]:
    """For each lesion, from the comparison with an earlier study that a reader has confirmed."""
    return _for_each_lesion(report, partial(_growth, comparison(report)))


def categories(report: Report) -> dict[str, Proposal]:
    return _for_each_lesion(report, partial(_category, report))


def _for_each_lesion(report: Report, propose: Callable[[Finding], Proposal]) -> dict[str, Proposal]:
    proposals = {}
    for lesion in report.lesions:
        try:
            proposals[lesion.id] = propose(lesion)
        except NotAssessable as reason:
            proposals[lesion.id] = Proposal.not_assessed(str(reason))
    return proposals


def _growth(compared: Comparison | None, lesion: Finding) -> Proposal:
    if compared is None or lesion.dismissed:
        raise NotAssessable("Needs a reader, or a confirmed comparison with an earlier study.")
    change = compared.of(lesion.id)
    if change.course is Course.NEW:
        return presence(False, "It is new, which LI-RADS does not count as threshold growth.")
    if len(change.earlier) != 1 or len(change.current) != 1 or not (change.earlier_mm and change.current_mm):
        raise NotAssessable("Needs a reader: the earlier study has no single lesion to compare it with.")
    if compared.days is None:
        raise NotAssessable("Needs the dates of both studies.")
    earlier_mm, current_mm = round(change.earlier_mm), round(change.current_mm)  # As the report states them.
    is_met = current_mm >= THRESHOLD_GROWTH * earlier_mm > 0 and compared.days <= SIX_MONTHS_DAYS
    return presence(is_met, f"From {earlier_mm} to {current_mm} mm in {counted(compared.days, 'day')}.")


def _category(report: Report, lesion: Finding) -> Proposal:
    """LI-RADS' steps in their order. The benign categories and ancillary features are the reader's."""
    _require_at_risk(report)
    confirmed = {name: answer.value for name, answer in lesion.answers.items() if _is_confirmed(answer)}
    for name in ("arterial_hyperenhancement", "washout"):
        if name in confirmed and _is_filled_in(lesion.answers[name]):
            del confirmed[name]
    if confirmed.get("tumour_in_vein") == "present":
        return Proposal.measured("LR-TIV", "Tumour in vein.")
    if confirmed.get("treated") == "yes":
        raise NotAssessable("Needs a reader: a treated lesion gets a category of treatment response.")
    if confirmed.get("arterial_hyperenhancement") == "":
        return Proposal.measured("LR-NC", "Arterial hyperenhancement cannot be assessed.")
    targetoid = [words for feature, words in TARGETOID_FEATURES.items() if feature in confirmed.items()]
    if targetoid:
        return Proposal.measured("LR-M", f"Targetoid, with {listed(targetoid)}.")
    if confirmed.get("arterial_hyperenhancement") != "non-rim" and _may_be_cyst(lesion):
        raise NotAssessable(
            "Needs a reader: a lesion that is cystic or does not enhance may be LR-1 or LR-2."
        )
    return _from_table(report, lesion, confirmed)


def _from_table(report: Report, lesion: Finding, confirmed: dict[str, str]) -> Proposal:
    long_axis, _ = stated_axes(report, lesion)
    if long_axis.length is None or not report.calibrated:
        raise NotAssessable("Needs the lesion's size in mm.")
    size_mm = round(long_axis.length)  # As the report states it.
    hyperenhancing = confirmed.get("arterial_hyperenhancement") == "non-rim"
    features = [name for name in ADDITIONAL_FEATURES if confirmed.get(name) == "present"]
    cell = table_category(size_mm, hyperenhancing, features)

    # A capsule, and growth that a comparison shows, must be decided only where they would change the cell.
    growth = lesion.answers.get("threshold_growth")
    possible = ["enhancing_capsule", *(["threshold_growth"] if growth and growth.value == "present" else [])]
    undecided = [name for name in possible if name not in confirmed]
    needed = ["size", "arterial_hyperenhancement", "washout"]
    if table_category(size_mm, hyperenhancing, {*features, *undecided}) != cell:
        needed += undecided
    if missing := [name for name in needed if name not in confirmed or (name == "size" and long_axis.open)]:
        labels = [report.terms[name].label.lower() if name in report.terms else name for name in missing]
        raise NotAssessable(f"Needs a reader to confirm: {listed(labels)}.")

    seen = ["non-rim arterial hyperenhancement"] if hyperenhancing else []
    seen += [ADDITIONAL_FEATURES[name] for name in features]
    reason = f"{size_mm} mm, with {listed(seen) if seen else 'no major feature'}"
    if seen and not hyperenhancing:
        reason += ", without arterial hyperenhancement"
    if confirmed.get("necrosis") == "present" and cell != "LR-5":
        return Proposal.measured("LR-M", f"Necrosis in a lesion that is not LR-5: {reason}.")
    unknown = [words for name, words in ADDITIONAL_FEATURES.items() if not confirmed.get(name)]
    if unknown and cell != "LR-5":
        reason += f". Not assessed, and so not counted: {listed(unknown)}"
    return Proposal.measured(cell, f"{reason}.")


def _require_at_risk(report: Report) -> None:
    risk = report.answers.get("hcc_risk")
    if not (risk and _is_confirmed(risk) and risk.values):
        raise NotAssessable("Needs a reader to mark the patient as at risk of HCC.")
    if risk.value != "at risk":
        raise NotAssessable("Does not apply: the patient is not at risk of HCC.")


def _is_confirmed(answer: Answer) -> bool:
    """A reader's "cannot assess" is among them, with an empty value."""
    return answer.decision is not None and answer.status is not Status.OUT_OF_DATE


def _is_filled_in(answer: Answer) -> bool:
    """Whether "mark the rest normal" entered it, though the phase that shows it may be missing."""
    return bool(answer.decision and answer.decision.bulk and not answer.proposal.values)


def _may_be_cyst(lesion: Finding) -> bool:
    """A proposal is enough here, since it only withholds a category."""
    said = {(name, answer.value) for name, answer in lesion.answers.items()}
    if ("enhancement", "enhancing") in said:
        return False
    return bool(said & CYST_FEATURES)
