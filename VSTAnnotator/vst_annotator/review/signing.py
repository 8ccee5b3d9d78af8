"""Signing a report, and amending it as a new version."""

from dataclasses import replace

from vst_annotator.errors import InputError
from vst_annotator.reports.document.compose import passages_of
from vst_annotator.reports.document.drafting import entries
from vst_annotator.reports.over_time.targets import why_targets_lapsed
from vst_annotator.reports.over_time.timeline import timeline, why_out_of_date
from vst_annotator.reports.report import Report, Signature
from vst_annotator.reports.seal import seal_of, sealed
from vst_annotator.review.decisions import WHOLE_CASE, now, reader_name, require_unsigned
from vst_annotator.review.progress import progress
from vst_annotator.words import counted


def sign(report: Report, reader: str) -> Report:
    """Proposals that the reader left open stay proposals: a signature accepts nothing."""
    require_unsigned(report)
    if reason := why_not_signable(report):
        raise InputError(reason)
    written = entries(report)
    if count := sum(entry.out_of_date for entry in written):
        raise InputError(
            f"The findings have changed under {counted(count, 'passage')} that a reader wrote in the report. "
            "Keep, reword or discard each first."
        )
    signature = Signature(reader_name(reader), now(), text=passages_of(written, marks=True))
    return sealed(replace(report, signature=signature))


def why_not_signable(report: Report) -> str:
    """Empty if the decisions allow it. This is quick, so it leaves the rewordings to `sign`."""
    if report.signature:
        return "The report is signed already."
    parts = [progress(report, each) for each in (*(finding.id for finding in report.lesions), WHOLE_CASE)]
    if any(part.pending for part in parts):
        return "Some proposals are not computed yet. Update the report first."
    if count := sum(part.out_of_date for part in parts if not part.dismissed):
        return f"Decisions that are out of date: {count}. Confirm or change them first."
    return why_out_of_date(report) or why_targets_lapsed(timeline(report))


def amend(report: Report) -> Report:
    """The next version, unsigned, with all the decisions of the signed one."""
    if not report.signature:
        raise InputError("Only a signed report can be amended. This one can be edited as it is.")
    return replace(report, version=report.version + 1, created=now(), signature=None, amends=seal_of(report))
