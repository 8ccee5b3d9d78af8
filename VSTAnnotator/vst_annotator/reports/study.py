"""What a report knows of its patient and study: pseudonyms and shifted dates, and on request the truth."""

from dataclasses import replace
from datetime import date, timedelta
from typing import TypeVar

import numpy as np

from vst_annotator.case.case import Case, Phase
from vst_annotator.case.image import Image
from vst_annotator.case.origin import SourceSlices, given_date
from vst_annotator.case.patients import date_shift, pseudonym
from vst_annotator.errors import InputError, OutputError
from vst_annotator.measure.axes import Line
from vst_annotator.reports.report import Candidate, Finding, Identity, Report, Series, Study
from vst_annotator.reports.size import stated_axes

Outlined = TypeVar("Outlined", Finding, Candidate)
_OLDEST_AGE_YEARS = 90  # Greater ages are rare enough to identify a patient.


def study_of(case: Case) -> Study | None:
    """None if the image's source says nothing of its study, and the user gave no date."""
    origin = case.image.origin
    if not (origin.study_uid or origin.series_uid or origin.study_date):
        return None
    others = (_series(image, phase) for phase, image in case.other_phases.items())
    study = Study(
        key=_key("S", origin.study_uid),
        sex=origin.sex,
        age_years=origin.age_years and min(origin.age_years, _OLDEST_AGE_YEARS),
        series=(_series(case.image, case.phase), *others),
    )
    return _dated(study, origin.study_date, case.patient_key) if origin.study_date else study


def with_study_date(report: Report, true_date: date | str) -> Report:
    """The report with a date for a study whose files have none. Only the shifted date is kept."""
    if report.signature:
        raise InputError("The report is signed. Amend it to give its study a date.")
    return replace(report, study=_dated(report.study or Study(), given_date(true_date), report.patient_key))


def days_between(earlier: Study | None, later: Study | None) -> int | None:
    """Negative if `later` came first. None without both dates, or if they were shifted differently."""
    if earlier and later and earlier.date and later.date and earlier.calendar == later.calendar:
        return (later.date - earlier.date).days
    return None


def with_image_numbers(report: Report, image: Image) -> Report:
    """Each lesion and candidate with the number of the image that holds its long axis, or the reader's."""
    slices = image.origin.slices
    if slices is None:
        return report
    lesions = [_numbered(lesion, slices, stated_axes(report, lesion)[0].ends) for lesion in report.lesions]
    candidates = [_numbered(candidate, slices) for candidate in report.candidates]
    return replace(report, lesions=tuple(lesions), candidates=tuple(candidates))


def identified(report: Report, case: Case | None) -> Report:
    """The report with its patient's name and its true date, for one export."""
    return replace(report, identity=identity_of(report, case))


def identity_of(report: Report, case: Case | None) -> Identity:
    if case is None or case.id != report.case_id or not report.describes(case.image.grid):
        raise OutputError("An identified report needs the case that it was made from.")
    origin = case.image.origin
    return Identity(
        patient_name=origin.patient_name,
        patient_id=origin.patient_id,
        birth_date=origin.birth_date,
        study_date=origin.study_date or _unshifted_date(report),
        study_description=origin.study_description,
        accession_number=origin.accession_number,
        study_uid=origin.study_uid,
        series_uid=origin.series_uid,
    )


def shown_date(report: Report, study: Study | None) -> date | None:
    """The date to print for the report's own study, or for an earlier one of its patient.

    It is the true date in an identified report, and otherwise the shifted one. It is None if the study has
    no date, or one that was shifted differently from the report's, beside which it would mislead.
    """
    days_earlier = 0 if study is report.study else days_between(study, report.study)
    own_date = report.identity.study_date if report.identity else report.study and report.study.date
    if not own_date or days_earlier is None:
        return None
    return own_date - timedelta(days_earlier)


def _numbered(outlined: Outlined, slices: SourceSlices, calliper: Line | None = None) -> Outlined:
    ends_mm = calliper or outlined.measurements.long_axis
    number = slices.number_at(np.mean(ends_mm, axis=0)) if ends_mm else None
    return outlined if number == outlined.image_number else replace(outlined, image_number=number)


def _dated(study: Study, true_date: date, patient_key: str) -> Study:
    shift, calendar = date_shift(patient_key)
    return replace(study, date=true_date + shift, calendar=calendar)


def _unshifted_date(report: Report) -> date | None:
    """Only the site that shifted a date can shift it back."""
    shift, calendar = date_shift(report.patient_key)
    study = report.study
    return study.date - shift if study and study.date and study.calendar == calendar else None


def _series(image: Image, phase: Phase | None) -> Series:
    origin = image.origin
    return Series(
        key=_key("R", origin.series_uid),
        number=origin.series_number,
        modality=image.modality,
        phase=phase,
        slice_thickness_mm=round(image.slice_thickness_mm, 3) if not image.picture else None,
    )


def _key(letter: str, uid: str) -> str:
    return f"{letter}-{pseudonym(f'uid:{uid}'.encode())}" if uid else ""
