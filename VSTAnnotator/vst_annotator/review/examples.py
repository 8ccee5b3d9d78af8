"""Training examples from reports: readers' decisions with the stored features, and never a bare proposal."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

from vst_annotator.case.organ_type import known_organs
from vst_annotator.errors import InputError
from vst_annotator.features.family import family_name, present_name
from vst_annotator.features.settings import without_tag
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.packs.examples import Example
from vst_annotator.packs.image_kind import ImageKind, cut_edges
from vst_annotator.packs.labels import LEAST_PATIENTS
from vst_annotator.packs.proposal import Source
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.report import Decision, Finding, Report
from vst_annotator.review.opinions import patients, standing

LEAST_CHECKED_PATIENTS = 2 * LEAST_PATIENTS


def examples_of_reports(
    reports: Sequence[Report], terms: Sequence[str], families: Collection[str] = ()
) -> list[Example]:
    """An example for each reader of each outline. `reports` come oldest first, as `latest` gives them.

    What was accepted in bulk is learned from but never scored, and yields to any single decision.
    """
    patient = patients(reports)
    names = {column_key(name): name for name in terms}
    said: dict[str, dict[str, dict[str, Decision]]] = defaultdict(lambda: defaultdict(dict))
    sources: dict[str, tuple[Report, Finding]] = {}
    for report in reports:
        for finding in (each for each in report.kept_lesions if each.features):
            key = lesion_key(report, finding)
            sources[key] = report, finding
            for name, answer in finding.answers.items():
                if column_key(name) in names and (decision := standing(answer)):
                    said[key][names[column_key(name)]][decision.reader] = decision
    if not said:
        raise InputError(
            f"No report holds a reader's decision on {', '.join(terms)}, with the lesion's features."
        )
    _drop_bare_bulk(said, {key: patient[report.case_id] for key, (report, _) in sources.items()})
    organs = [organ.name for organ in known_organs()]
    examples = []
    for key, by_term in said.items():
        report, finding = sources[key]
        bulk = frozenset(term for term, readers in by_term.items() if all(d.bulk for d in readers.values()))
        labels: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for term, readers in by_term.items():
            for reader, decision in readers.items():
                if term in bulk or not decision.bulk:
                    labels[reader][term] = decision.values
        features = {
            present_name(name): value
            for name, value in finding.features.items()
            if not families or without_tag(family_name(name)) in families
        }
        # A model can be run again on the stored features, but a measurement needs the image.
        proposals = {name: answer.proposal for name, answer in finding.answers.items()}
        measured = {name: each.values for name, each in proposals.items() if each.source is Source.MEASURED}
        examples += [
            Example(
                key,
                patient[report.case_id],
                features,
                own,
                reader,
                kind=_kind(report, finding),
                origin=f"Case {report.case_id}, lesion {finding.id}",
                unscored=bulk,
                outline=finding.mask_hash,
                organ=next((name for name in organs if name in report.mask_hashes), ""),
                image_hash=report.image_hash,
                patient_key=report.patient_key,
                case_id=report.case_id,
                lesion_id=finding.id,
                proposed=measured,
            )
            for reader, own in labels.items()
        ]
    return examples


def _drop_bare_bulk(said: dict[str, dict[str, dict[str, Decision]]], patient: dict[str, str]) -> None:
    """Without enough single decisions beside them, a model would only be learning its own proposals."""
    checked = defaultdict(set)
    for key, by_term in said.items():
        for term, readers in by_term.items():
            if not all(decision.bulk for decision in readers.values()):
                checked[term].add(patient[key])
    for by_term in said.values():
        for term in [term for term in by_term if len(checked[term]) < LEAST_CHECKED_PATIENTS]:
            by_term[term] = {reader: each for reader, each in by_term[term].items() if not each.bulk}


def lesion_key(report: Report, finding: Finding) -> str:
    return f"{report.case_id}/{finding.mask_hash}"


def vocabulary_of(reports: Sequence[Report]) -> dict[str, Term]:
    """Where reports differ, the latest one's term."""
    return {name: term for report in reports for name, term in report.terms.items()}


def _kind(report: Report, finding: Finding) -> ImageKind | None:
    """A report does not say whether a picture had colour, so pictures leave the pack's checks open."""
    hounsfield, shape = finding.measurements.mean_hu is not None, report.grid.shape
    if shape[0] == 1 and not hounsfield:
        return None
    in_plane, across = cut_edges(finding.outline.region(), report.grid)
    return ImageKind(
        hounsfield,
        report.calibrated,
        whole=finding.measurements.voxel_count == math.prod(shape),
        cut_in_plane=in_plane,
        cut_across=across,
    )
