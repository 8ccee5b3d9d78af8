"""A patient's studies over time, as reports made without images."""

from dataclasses import replace
from datetime import date, timedelta

from support.reports import finding, report_of
from vst_annotator.case.geometry import Grid
from vst_annotator.reports.report import Pair
from vst_annotator.reports.study import with_study_date
from vst_annotator.review.over_time import choose_targets, confirm_pairs, mark_lesion

READER = "Reader A"
_SPACING_MM = 50  # Lesion "a" lies on slice 0, "b" 50 mm above it, and so on.


def study(day, slices=400, thickness_mm=1.0, **sizes_mm):
    """Each keyword is a lesion's letter. With `day=None` the study has no date."""
    lesions = []
    for name, size_mm in sizes_mm.items():
        lesion = finding(name, size_mm, segment="VII")
        centre = 5.0, 4.0, float(_SPACING_MM * (ord(name) - ord("a")))
        lesions.append(replace(lesion, measurements=replace(lesion.measurements, centroid_mm=centre)))
    report = report_of(*lesions, id=f"report-{day}-{'-'.join(map(str, sizes_mm.values()))}", patient_key="P")
    report = replace(
        report, grid=Grid.axial((slices, 16, 16), (thickness_mm, 1, 1)), organ_centre_mm=(0, 0, 0)
    )
    return report if day is None else with_study_date(report, date(2024, 1, 1) + timedelta(day))


def by_letter(earlier, current, returns=None):
    """The pairs in which a letter stays the same lesion."""
    old, new = ({lesion.id for lesion in report.lesions} for report in (earlier, current))
    return [
        Pair(
            (name,) * (name in old),
            (name,) * (name in new),
            (returns or {}).get(name, "") * (name not in old),
        )
        for name in sorted(old | new)
    ]


def followed(targets, baseline, *later, **marks):
    """The last report, with all steps confirmed. `marks` are given in the last study, by letter."""
    report = choose_targets(baseline, READER, list(targets))
    tracks = {lesion.id: f"{baseline.id}:{lesion.id}" for lesion in baseline.lesions}
    for current in later:
        report = confirm_pairs(current, READER, report, by_letter(report, current, tracks))
    for name, mark in marks.items():
        report = mark_lesion(report, READER, name, mark)
    return report
