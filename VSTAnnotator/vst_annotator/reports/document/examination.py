"""Who was examined, when and how."""

from collections.abc import Iterator
from datetime import date

from vst_annotator.case.case import Phase
from vst_annotator.reports.document.model import EXAMINATION, Draft
from vst_annotator.reports.over_time.timeline import why_out_of_date
from vst_annotator.reports.report import Report, Series, Study
from vst_annotator.reports.study import shown_date
from vst_annotator.reports.wording import PHASE_WORDS, is_whole_image, lowered, sentences
from vst_annotator.words import listed, raised

_MODALITIES = {"MR": "MRI", "US": "ultrasound", "CR": "radiograph", "DX": "radiograph", "MG": "mammogram"}


def organ_of(report: Report) -> str:
    """Empty if the pack declares none."""
    return lowered(report.pack.site.meaning) if report.pack.site else ""


def title(report: Report) -> str:
    modality, organ = _modality(report), organ_of(report)
    return raised(
        f"{modality} of the {organ}" if modality and organ else f"{modality or organ or 'imaging'} report"
    )


def header(report: Report) -> dict[str, str]:
    """Names and true dates only if the report is an identified one."""
    identity, study = report.identity, report.study or Study()
    age = "" if study.age_years is None else f"{study.age_years} years{' or more' * (study.age_years >= 90)}"
    name = identity.patient_name if identity else report.patient_key and f"{report.patient_key} (pseudonym)"
    earlier = report.pairing.earlier if report.pairing and not why_out_of_date(report) else ()
    fields = {
        "Patient": ", ".join(filter(None, (name, study.sex, age))),
        "Patient ID": identity.patient_id if identity else "",
        "Born": date_words(identity.birth_date) if identity else "",
        "Study date": study_date_words(report, report.study) or "not given",
        "Previous study": study_date_words(report, earlier[-1].study) if earlier else "",
        "Accession number": identity.accession_number if identity else "",
        "Case": report.case_id,
        "Version": f"{report.version}, which amends version {report.version - 1}" * (report.version > 1),
    }
    return {label: value for label, value in fields.items() if value}


def study_date_words(report: Report, study: Study | None) -> str:
    words = date_words(shown_date(report, study))
    return f"{words} (shifted)" if words and not report.identity else words


def date_words(day: date | None) -> str:
    return day.isoformat() if day else ""


def examination(report: Report) -> Iterator[Draft]:
    series = _series(report)
    outlined, modality = series[0], _modality(report)
    in_order = sorted(series, key=lambda one: list(Phase).index(one.phase) if one.phase else -1)
    phases = [_numbered(PHASE_WORDS[one.phase], one) for one in in_order if one.phase]
    if len(phases) > 1:
        technique = f"{modality or 'images'} in the {listed(phases)} phases"
    elif outlined.phase:
        technique = _numbered(f"{modality or 'images'} in the {PHASE_WORDS[outlined.phase]} phase", outlined)
    else:
        technique = _numbered(modality or _images(report), outlined) + ", phase not stated" * (
            modality == "CT"
        )
    thickness_mm = outlined.slice_thickness_mm
    if thickness_mm:
        technique += f", with {thickness_mm:.3g} mm slices"
    elif report.grid.shape[0] > 1 and report.calibrated:
        technique += f", with slices {report.grid.spacing_mm[0]:.2g} mm apart"
    measured_in = ""
    if len(series) > 1 and outlined.phase and report.lesions:
        measured_in = f"sizes and positions are those of the {PHASE_WORDS[outlined.phase]} phase"
    yield Draft(EXAMINATION, "examination", sentences([technique, measured_in, _scope(report)]))


def _scope(report: Report) -> str:
    """A clinician must not take silence on the rest of the image for a normal finding."""
    if report.answers and (organ := organ_of(report)):
        return f"only the {organ} is reported"
    is_whole = any(is_whole_image(report, lesion) for lesion in report.lesions)
    return "" if report.answers or is_whole else "only the outlined lesions are reported"


def _images(report: Report) -> str:
    return "a single image" if report.grid.shape[0] == 1 else "a volume of unstated modality"


def _series(report: Report) -> tuple[Series, ...]:
    """That of the outlines first. A file that is no DICOM tells only its phase."""
    if report.study and report.study.series:
        return report.study.series
    further = (Series(phase=phase) for phase in Phase if phase in report.phase_hashes)
    return Series(phase=report.phase), *further


def _numbered(words: str, series: Series) -> str:
    return words if series.number is None else f"{words} (series {series.number})"


def _modality(report: Report) -> str:
    """Only CT has Hounsfield units, so they tell it where no header does."""
    stated = _series(report)[0].modality
    in_hu = any(lesion.measurements.mean_hu is not None for lesion in report.lesions) or any(
        answer.proposal.values and report.terms[name].unit == "HU" for name, answer in report.answers.items()
    )
    return _MODALITIES.get(stated, stated) or ("CT" if in_hu else "")
