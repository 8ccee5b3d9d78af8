"""Tables of a slide: a row for each refined object, and a row for each class."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice, jaccard
from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import spelling_key
from vst_annotator.io.tables.table import CLASS_TERM
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.report import Finding, Report, Status

OBJECT_COLUMNS = (
    "label",
    CLASS_TERM,
    "probability",
    "status",
    "evidence",
    "area",
    "diameter",
    "long_axis",
    "unit",
    "volume_ml",
    "jaccard",
    "dice",
)
SUMMARY_COLUMNS = (CLASS_TERM, "count", "share", "status")
Row = dict[str, object]


def object_rows(report: Report, others: Collection[Region]) -> Iterator[Row]:
    """Each object is compared with the one of `others` that it overlaps best."""
    for finding in report.lesions:
        region, measured = finding.outline.region(), finding.measurements
        near = [other for other in others if other.meets(region.box)]
        other = max(near, key=lambda one: jaccard(region, one), default=Region.union())
        row: Row = {
            "label": finding.segment_id,
            "area": _rounded(measured.area_mm2),
            "diameter": _rounded(2 * math.sqrt((measured.area_mm2 or 0) / math.pi)),
            "long_axis": _rounded(measured.long_axis_mm),
            "unit": "mm" if report.calibrated else "pixel",
            "volume_ml": _rounded(measured.volume_ml),
            "jaccard": round(jaccard(region, other), 3),
            "dice": round(dice(region, other), 3),
        }
        if answer := finding.answers.get(CLASS_TERM):
            proposal = answer.proposal
            row |= {CLASS_TERM: answer.value, "probability": proposal.probability, "status": answer.standing}
            row["evidence"] = proposal.evidence or proposal.reason
        yield row


def summary_rows(report: Report, pathological: Collection[str]) -> Iterator[Row]:
    """Shares are of the objects that have a class."""
    counts = Counter(map(_class_of, report.lesions))
    total, unclassed = len(report.lesions), counts.pop("", 0)

    def row(name: str, count: int) -> Row:
        share = round(count / (total - unclassed), 3) if total > unclassed else None
        return {CLASS_TERM: name, "count": count, "share": share, "status": Status.PROPOSED}

    if term := report.terms.get(CLASS_TERM):
        yield from (row(name, counts[name]) for name in term.value_names)
        if pathological:
            yield row("all pathological", sum(counts[name] for name in pathological))
        yield {CLASS_TERM: "no class", "count": unclassed, "status": Status.NOT_ASSESSED}
    yield {CLASS_TERM: "all objects", "count": total}


def pathological_classes(terms: Mapping[str, Term], asked: Collection[str]) -> tuple[str, ...]:
    """Those asked for; else, if some classes are called normal or healthy, all the others."""
    names = terms[CLASS_TERM].value_names if CLASS_TERM in terms else ()
    known = {spelling_key(name): name for name in names}
    if strays := [name for name in asked if spelling_key(name) not in known]:
        raise InputError(f'The pack has no class "{strays[0]}". It has: {", ".join(names) or "none"}.')
    if asked:
        return tuple({known[spelling_key(name)]: None for name in asked})
    others = tuple(
        name for name in names if not re.search(r"(?i)(?<![a-z])(?<!no[nt][ _-])(normal|healthy)", name)
    )
    return others if others != names else ()


def _class_of(finding: Finding) -> str:
    return finding.answers[CLASS_TERM].value if CLASS_TERM in finding.answers else ""


def _rounded(value: float | None) -> float | None:
    """To significant digits: a glomerulus has a hundredth of a square millimetre."""
    return None if value is None else float(f"{value:.5g}")
