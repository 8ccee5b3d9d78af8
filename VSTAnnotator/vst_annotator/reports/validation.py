"""What every stored report must pass before it is used, whatever its format."""

import codecs
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from vst_annotator.errors import InputError
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.report import REPORT_FORMAT, Answer, Report, Status

MOST_BYTES = 128 * 2**20
DECISION_STATUSES = (Status.ACCEPTED, Status.CHANGED, Status.ANSWERED, Status.CANNOT_ASSESS)


def read_content(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(f"{path} has {size >> 20} MB; a report may have {MOST_BYTES >> 20} MB at most.")
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def validated(load: Callable[[], Any], source: str) -> Report:
    """The Report whose fields `load` gives as plain values, or an InputError that names `source`."""
    try:
        fields = load()
        if isinstance(fields, dict) and (found := fields.get("format", REPORT_FORMAT)) != REPORT_FORMAT:
            raise ValueError(f"it has format {found!r}, not {REPORT_FORMAT}; try a newer VSTAnnotator")
        report = msgspec.convert(fields, Report)
        for answers in (report.answers, *(lesion.answers for lesion in report.lesions)):
            for name, answer in answers.items():
                _check_answer(name, answer, report.terms.get(name))
        if len({lesion.id for lesion in report.lesions}) < len(report.lesions):
            raise ValueError("two of its lesions have the same ID")
    except (msgspec.MsgspecError, ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{source} is not a report that can be opened: {error}.") from error
    return report


def _check_answer(name: str, answer: Answer, term: Term | None) -> None:
    if term is None:
        raise ValueError(f"it answers {name!r}, which is not among its terms")
    decision = answer.decision
    if decision and decision.status not in DECISION_STATUSES:
        raise ValueError(f"a reader's decision on {name!r} cannot be {decision.status.value!r}")
    for value in (*answer.proposal.values, *(decision.values if decision else ())):
        if not (math.isfinite(float(value)) if term.scale is Scale.NUMBER else value in term.value_names):
            raise ValueError(f"{value!r} is not a value of {name!r}")
