"""The chain from patient to study, series, organ and lesion, in the style of LiCO (see docs/rdf.md).

A patient, study or series whose pseudonym is known has the same IRI in every report, so graphs join by
themselves. An unknown one gets a node of the report's own, so that one query serves all reports.
"""

from urllib.parse import quote

from vst_annotator.reports.codes import site_of
from vst_annotator.reports.rdf.literals import literal
from vst_annotator.reports.rdf.names import (
    RDFS,
    TYPE,
    URN,
    VST,
    Triples,
    code_iris,
    identifier,
    lesion_iri,
    local,
    report_base,
    report_iri,
)
from vst_annotator.reports.rdf.records import record_triples
from vst_annotator.reports.rdf.schema import POSITION
from vst_annotator.reports.report import Report, Series, Study
from vst_annotator.reports.tracks import track_of
from vst_annotator.reports.wording import is_whole_image

SHARED_CLASSES = ("Patient", "Study", "Series")


def study_records(report: Report) -> Triples:
    """The report's Study and Series, on the nodes of the chain."""
    if report.study is None:
        return
    study = _study_iri(report)
    yield report_iri(report.id), f"{VST}study", study
    yield from record_triples(study, report.study, skip=("series",))
    for position, series in enumerate(report.study.series, 1):
        iri = _series_iri(report, position)
        yield study, f"{VST}series", iri
        yield iri, POSITION, literal(position)
        yield from record_triples(iri, series)


def chain_triples(report: Report) -> Triples:
    patient = _node(report, "patient", report.patient_key)
    study, outlined = _study_iri(report), _series_iri(report, 1)
    yield patient, TYPE, f"{VST}Patient"
    if report.patient_key:
        yield patient, f"{VST}pseudonym", literal(report.patient_key)
    yield patient, f"{VST}hasStudy", study
    yield study, TYPE, f"{VST}Study"
    for position in range(1, len(_all_series(report)) + 1):
        yield study, f"{VST}hasSeries", _series_iri(report, position)
        yield _series_iri(report, position), TYPE, f"{VST}Series"
    yield report_iri(report.id), f"{VST}describes", outlined
    yield from _findings(report, outlined)


def organ_iri(report: Report) -> str:
    """The report's own node, as two readers may see different lesions in one organ."""
    site = site_of(report)
    return report_base(report.id) + local(site.meaning if site else "Organ")


def _findings(report: Report, series: str) -> Triples:
    site, organ = site_of(report), organ_iri(report)
    lesions = [finding for finding in report.kept_lesions if not is_whole_image(report, finding)]
    if site or lesions:
        yield series, f"{VST}hasOrgan", organ
        yield organ, TYPE, f"{VST}Organ"
    if site:
        yield organ, f"{RDFS}label", literal(site.meaning)
        yield from ((organ, TYPE, code) for code in code_iris([site]))
    for finding in report.kept_lesions:
        node = lesion_iri(report.id, finding.id)
        if is_whole_image(report, finding):
            yield node, TYPE, f"{VST}WholeImage"
            continue
        yield node, TYPE, f"{VST}Lesion"
        yield organ, f"{VST}hasLesion", node
        yield node, f"{VST}track", f"{URN}track:{quote(track_of(report, finding), safe=':')}"


def _study_iri(report: Report) -> str:
    return _node(report, "study", (report.study or Study()).key)


def _all_series(report: Report) -> tuple[Series, ...]:
    return (report.study or Study()).series or (Series(),)


def _series_iri(report: Report, position: int) -> str:
    """Where one DICOM series holds several phases, the first of them stands for it."""
    keys = [series.key for series in _all_series(report)]
    key = keys[position - 1]
    return _node(report, "series", "" if key in keys[: position - 1] else key, str(position))


def _node(report: Report, kind: str, key: str, suffix: str = "") -> str:
    return f"{URN}{kind}:{identifier(key)}" if key else f"{report_base(report.id)}{kind}{suffix}"
