"""The patient, study and series that DICOM attributes name."""

import re
from collections.abc import Callable
from datetime import date

from pydicom.valuerep import PersonName

from vst_annotator.case.origin import Origin, SourceSlices, read_date
from vst_annotator.case.rectify import normal_of
from vst_annotator.io.dicom.files import Frame, origins_of

_SEXES = {"F": "female", "M": "male", "O": "other"}


def origin_of(attribute: Callable[[str], object], slices: SourceSlices | None = None) -> Origin:
    """`attribute` gives a value by its keyword, or None."""

    def text(keyword: str) -> str:
        try:
            value = attribute(keyword)
        except ValueError:  # A malformed value, which is no reason to refuse the image.
            return ""
        return "" if value is None else " ".join(str(value).split())

    birth_date = read_date(text("PatientBirthDate"))
    study_date = read_date(text("StudyDate")) or read_date(text("SeriesDate"))
    return Origin(
        patient_name=_readable_name(text("PatientName")),
        patient_id=text("PatientID"),
        birth_date=birth_date,
        sex=_SEXES.get(text("PatientSex").upper(), ""),
        age_years=_age_years(text("PatientAge"), birth_date, study_date),
        study_uid=text("StudyInstanceUID"),
        study_date=study_date,
        study_description=text("StudyDescription"),
        accession_number=text("AccessionNumber"),
        series_uid=text("SeriesInstanceUID"),
        series_number=_integer(text("SeriesNumber")),
        slices=slices,
    )


def source_slices(frames: list[Frame]) -> SourceSlices | None:
    """None unless each frame has a place and a number of its own, by which a reader could find it."""
    numbers = [number for frame in frames if (number := _image_number(frame)) is not None]
    if len(set(numbers)) < len(frames) or frames[0].origin_mm is None:
        return None
    return SourceSlices(tuple(numbers), origins_of(frames), normal_of(frames[0].pixel_steps_mm))


def _image_number(frame: Frame) -> int | None:
    if "PerFrameFunctionalGroupsSequence" in frame.header:
        return frame.index + 1
    try:
        return _integer(str(frame.header.get("InstanceNumber")))
    except ValueError:
        return None


def _integer(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[+-]?[0-9]{1,12}", text) else None


def _readable_name(text: str) -> str:
    """As "Family, Given Middle", followed by the name in other scripts."""
    names = []
    for script in map(PersonName, text.split("=")):
        given = f"{script.given_name} {script.middle_name}".strip()
        names.append(", ".join(filter(None, (script.family_name, given))))
    return " / ".join(filter(None, names))


def _age_years(age: str, birth_date: date | None, study_date: date | None) -> int | None:
    """The stated age comes first, as anonymisers often change one of the two dates and leave the age."""
    stated = re.fullmatch(r"([0-9]{1,3})Y", age)
    if stated and int(stated[1]):  # Anonymisers write 000Y.
        return int(stated[1])
    if birth_date and study_date and birth_date < study_date:
        is_before_birthday = (study_date.month, study_date.day) < (birth_date.month, birth_date.day)
        return study_date.year - birth_date.year - is_before_birthday
    return None
