"""The quick half of an update: tying a report to an edited Case, and marking what must be computed again."""

from collections.abc import Mapping
from dataclasses import replace

from vst_annotator.case.assembly import image_hash
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError
from vst_annotator.measure.measurements import measure
from vst_annotator.measure.patch import Patch
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Scope, Term
from vst_annotator.reports.annotation import empty_report, reported_measurements
from vst_annotator.reports.candidates import tied_to_lesions
from vst_annotator.reports.outline import Outline
from vst_annotator.reports.report import Answer, Finding, FormerDecision, Judgement, Report, Study, Verdict
from vst_annotator.review.checking import checked_values
from vst_annotator.review.decisions import WHOLE_CASE, now, reader_name, require_unsigned
from vst_annotator.review.lineage import Predecessors, Question, chosen_predecessors, trace_lesions
from vst_annotator.review.progress import has_decisions

PENDING = Answer(Proposal.not_assessed("Not computed yet."), out_of_date=True)
GONE = "The outline was erased, split or merged."


def questions(report: Report, case: Case) -> tuple[Question, ...]:
    require_same_image(report, case)
    return trace_lesions(report, case.lesions)[1]


def update(
    report: Report,
    case: Case,
    pack: Pack,
    reader: str,
    choices: Mapping[str, int],
    earlier: Case | None = None,
    lesions_only: bool = False,
) -> tuple[Report, Case]:
    """The report for `case`, and the case with the report's lesion IDs. `earlier` is the unedited case.

    With `lesions_only`, the case may lack the report's anatomy and further phases, as a file holds neither.
    """
    require_same_image(report, case)
    predecessors, asked = trace_lesions(report, case.lesions)
    edited = not has_outlines_of(report, case)
    if edited:
        require_unsigned(report)
    elif report.signature:
        order = {finding.id: position for position, finding in predecessors.items()}
        lesions = (replace(case.lesions[order[f.id]], id=f.id) for f in report.lesions if f.id in order)
        return report, replace(case, lesions=tuple(lesions))
    predecessors |= chosen_predecessors(asked, choices)
    case = _with_ids(case, predecessors, report)

    blank = empty_report(case, pack)
    assumed = _with_missing_inputs(blank, report, case) if lesions_only else blank
    renew = _inputs_changed(report, assumed, case, earlier)
    if not renew:
        # Outlines edited meanwhile are computed without the missing inputs. So the next full update renews.
        is_incomplete = edited and assumed != blank
        blank = replace(assumed, voxels_hash="") if is_incomplete else assumed
    same_voxels = report.voxels_hash in ("", blank.voxels_hash) or not renew
    carrier = _DecisionCarrier(report, pack)
    current = {(finding.id, finding.mask_hash) for finding in report.lesions}
    findings = []
    for position, lesion in enumerate(case.lesions):
        old = predecessors.get(position)
        finding = _redrawn(old, lesion, case, reader)
        if not same_voxels:
            finding = replace(finding, measurements=reported_measurements(Patch(case, lesion)))
        if renew or not old or (old.id, finding.mask_hash) not in current:
            finding = replace(finding, answers=carrier.pending(finding.id, finding.answers), features={})
        findings.append(finding)
    stale = renew or edited or not report.answers
    answers = carrier.pending(WHOLE_CASE, report.answers) if stale else report.answers
    candidates = tied_to_lesions(report.candidates, findings)
    if renew:
        candidates = tuple(candidate for candidate in candidates if not candidate.is_open)
    elif report.searched:
        # Dismissed ones count too, since a dismissal can be undone. Recount takes them off.
        case = replace(case, open_candidates=sum(not candidate.lesion_id for candidate in candidates))
    return replace(
        blank,
        id=report.id,
        version=report.version,
        amends=report.amends,
        created=report.created,
        case_id=report.case_id,
        patient_key=report.patient_key or case.patient_key,
        study=_known_study(report.study, blank.study),
        pairing=report.pairing,
        targets=report.targets,
        marks=report.marks,
        rewordings=report.rewordings,
        input_hash="" if renew or edited else report.input_hash,
        lesions=tuple(findings),
        candidates=candidates,
        searched=report.searched and not renew,
        answers=answers,
        former_lesions=_former_lesions(report, predecessors),
        former_decisions=(*report.former_decisions, *carrier.left_behind),
    ), case


def _known_study(reported: Study | None, found: Study | None) -> Study | None:
    """The report's pseudonyms and date stand, as the image may since have been opened without its headers."""
    if not (reported and found):
        return reported or found
    if reported.key and reported.key != found.key:
        return reported
    return replace(found, date=reported.date, calendar=reported.calendar) if reported.date else found


def has_outlines_of(report: Report, case: Case) -> bool:
    """Whether the case's lesions are the report's, voxel for voxel and in any order."""
    reported = sorted(finding.mask_hash for finding in report.lesions)
    return reported == sorted(lesion.region.digest for lesion in case.lesions)


def require_same_image(report: Report, case: Case) -> None:
    """Decisions must never pass to another scan, even one with the same geometry."""
    same = report.describes(case.image.grid)
    witness = next((f for f in reversed(report.lesions) if f.measurements.mean_hu is not None), None)
    if same and witness:
        mean = measure(Patch(case, Lesion.of(witness.outline.region()))).mean_hu
        same = mean is not None and abs(mean - (witness.measurements.mean_hu or 0)) < 0.05
    elif same and report.image_hash:
        same = report.image_hash == image_hash(case.image)
    if not same:
        raise InputError(f"The report of case {report.case_id!r} describes another image. Choose that image.")


class _DecisionCarrier:
    """Carries decisions over to proposals that are yet to be computed, perhaps by another pack."""

    def __init__(self, report: Report, pack: Pack) -> None:
        self.report, self.pack = report, pack
        self.left_behind: list[FormerDecision] = []

    def pending(self, lesion_id: str, answers: Mapping[str, Answer]) -> dict[str, Answer]:
        scope = Scope.CASE if lesion_id == WHOLE_CASE else Scope.LESION
        carried = {name: PENDING for name, term in self.pack.terms.items() if term.scope is scope}
        for name, answer in answers.items():
            old, new = self.report.terms.get(name), self.pack.terms.get(name)
            if name in carried and _fits(answer.values, old, new):
                proposal = answer.proposal if _fits(answer.proposal.values, old, new) else PENDING.proposal
                carried[name] = Answer(proposal, answer.decision, out_of_date=True)
            elif answer.decision:
                reason = f"Pack {self.pack.manifest.name!r} does not have this term or value."
                self.left_behind.append(FormerDecision(lesion_id, name, answer.decision, reason))
        return carried


def _fits(values: tuple[str, ...], old: Term | None, new: Term | None) -> bool:
    if new is None or (old and old.unit != new.unit):
        return False
    try:
        return not values or bool(checked_values(new, values))
    except InputError:
        return False


def _redrawn(old: Finding | None, lesion: Lesion, case: Case, reader: str) -> Finding:
    region = lesion.region
    if old and old.mask_hash == region.digest:
        notes = tuple(note for note in old.notes if note != GONE)
        return replace(old, id=lesion.id, name=lesion.name, segment_id=lesion.segment_id, notes=notes)
    measured = reported_measurements(Patch(case, lesion))
    finding = Finding(
        lesion.id,
        lesion.name,
        lesion.segment_id,
        region.digest,
        Outline.of(region),
        measured,
        {},
        automatic=lesion.automatic,
    )
    if not old:
        return finding
    answers = {
        term: replace(answer, decision=answer.decision and replace(answer.decision, out_of_date=True))
        for term, answer in old.answers.items()
    }
    verdict = Verdict(reader_name(reader), now(), Judgement.EDITED) if reader.strip() else None
    return replace(finding, answers=answers, verdict=verdict)


def _with_ids(case: Case, predecessors: Predecessors, report: Report) -> Case:
    """The first lesion that continues a finding takes its ID. No other gets an ID that the report knew."""
    known = {finding.id for finding in (*report.lesions, *report.former_lesions)}
    given: set[str] = set()
    lesions = []
    for position, lesion in enumerate(case.lesions):
        if position in predecessors and predecessors[position].id not in given:
            name = predecessors[position].id
        else:
            name = lesion.id
            while name in known or name in given:
                name += "b"
        given.add(name)
        lesions.append(lesion if name == lesion.id else replace(lesion, id=name))
    return replace(case, lesions=tuple(lesions), open_candidates=None)


def _former_lesions(report: Report, predecessors: Predecessors) -> tuple[Finding, ...]:
    continued = {id(finding) for finding in predecessors.values()}
    gone = [f for f in report.lesions if id(f) not in continued and (has_decisions(f) or f.verdict)]
    return (
        *(finding for finding in report.former_lesions if id(finding) not in continued),
        *(replace(finding, notes=(*finding.notes, GONE), features={}) for finding in gone),
    )


def _with_missing_inputs(blank: Report, report: Report, case: Case) -> Report:
    """`blank`, with the report's word for the inputs that `case` lacks, and for the hashes that it lacks."""
    blank = replace(
        blank,
        pack_hash=report.pack_hash and blank.pack_hash,
        voxels_hash=report.voxels_hash and blank.voxels_hash,
        phase_hashes=report.phase_hashes | blank.phase_hashes,
    )
    if case.anatomy:
        return blank
    return replace(
        blank,
        mask_hashes=report.mask_hashes,
        organ_centre_mm=report.organ_centre_mm,
        automatic_organ=report.automatic_organ,
        notes=report.notes,
    )


def _inputs_changed(report: Report, blank: Report, case: Case, earlier: Case | None) -> bool:
    """Whether every proposal must be computed again. A hash that the report lacks counts as changed."""
    return _basis(report) != _basis(blank) or _anatomy_changed(report, blank, case, earlier)


def _basis(report: Report) -> tuple[object, ...]:
    """What the proposals rest on, besides masks. Phrases and the window do not count: they alter none."""
    pack = report.pack
    images = report.voxels_hash, report.phase, report.phase_hashes
    return pack.name, pack.version, pack.summary, pack.limits, report.pack_hash, report.terms, images


def _anatomy_changed(report: Report, blank: Report, case: Case, earlier: Case | None) -> bool:
    changed = {role for role, _ in blank.mask_hashes.items() ^ report.mask_hashes.items()}
    if changed == {case.organ_type.name} and earlier and earlier.organ and case.organ:
        # The organ includes its lesions, so editing one at its surface alters it only inside that lesion.
        lesions = [lesion.region for lesion in (*earlier.lesions, *case.lesions)]
        return Region.union(earlier.organ, *lesions).digest != Region.union(case.organ, *lesions).digest
    return bool(changed)
