"""The axes from which lesions were outlined, as the sizes that their report states."""

from vst_annotator.case.case import Case
from vst_annotator.outlines.prompts import AxisPrompt
from vst_annotator.reports.report import UNNAMED_READER, Report


def with_given_axes(report: Report, case: Case) -> Report:
    for lesion in case.lesions:
        if lesion.axis_mm:
            from vst_annotator.review.callipers import measure_prompt  # Most cases have none.

            report = measure_prompt(report, UNNAMED_READER, lesion.id, AxisPrompt(lesion.axis_mm))
    return report
