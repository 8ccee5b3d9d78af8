"""From a Case and a Pack to a Report."""

import uuid
from dataclasses import replace
from datetime import UTC, datetime

from vst_annotator.case.assembly import image_hash, whole_image
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region, Vector, as_vector
from vst_annotator.case.stacking import IN_PIXELS
from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.measure.measurements import Measurements, measure
from vst_annotator.measure.patch import Patch
from vst_annotator.packs.flags import flags_of
from vst_annotator.packs.mix_ups import require_no_mix_up
from vst_annotator.packs.organ_finding import with_found_organ
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import site_code
from vst_annotator.reports.candidates import find_candidates, with_candidates
from vst_annotator.reports.hashes import pack_hash, phase_hashes, voxels_hash
from vst_annotator.reports.outline import Outline
from vst_annotator.reports.report import REPORT_FORMAT, Answer, Finding, PackInfo, Report
from vst_annotator.reports.study import study_of, with_image_numbers
from vst_annotator.version import __version__


def annotate(case: Case, pack: Pack) -> Report:
    """Propose every term of `pack` for the case and each of its lesions."""
    case = with_found_organ(case, pack)
    if pack.describes_whole_images and not case.lesions:
        case = whole_image(case)
    try:
        require_no_mix_up(case)
    except NotAssessable as mix_up:
        raise InputError(str(mix_up)) from None
    candidates = find_candidates(case, pack)  # Before the lesions, whose arrays stay in memory.
    subject = Subject(case, pack)
    report = replace(empty_report(case, pack), answers=answers(subject))
    report = replace(report, lesions=tuple(describe(subject.of(lesion)) for lesion in case.lesions))
    return with_image_numbers(with_candidates(report, candidates), case.image)


def empty_report(case: Case, pack: Pack) -> Report:
    return Report(
        format=REPORT_FORMAT,
        id=str(uuid.uuid4()),
        created=datetime.now(UTC).replace(microsecond=0),
        software=__version__,
        case_id=case.id,
        patient_key=case.patient_key,
        phase=case.phase,
        grid=case.image.grid,
        calibrated=case.image.calibrated,
        pack=_pack_info(pack),
        terms=pack.terms,
        mask_hashes={str(role): region.digest for role, region in case.anatomy.items()},
        notes=_notes(case),
        image_hash=image_hash(case.image),
        pack_hash=pack_hash(pack),
        voxels_hash=voxels_hash(case.image),
        phase_hashes=phase_hashes(case),
        organ_centre_mm=_organ_centre_mm(case),
        automatic_organ=case.automatic_organ,
        study=study_of(case),
    )


def _notes(case: Case) -> tuple[str, ...]:
    no_lengths = bool(case.lesions) and all(_fills_image(lesion, case) for lesion in case.lesions)
    notes = [note for note in case.notes if not (no_lengths and note == IN_PIXELS)]
    if case.automatic_organ:
        notes.append(f"The outline of the {case.organ_type.words} is automatic: a network drew it.")
    return tuple(notes)


def _pack_info(pack: Pack) -> PackInfo:
    manifest, organ = pack.manifest, pack.organ
    return PackInfo(
        name=manifest.name,
        version=manifest.version,
        summary=manifest.summary,
        limits=manifest.limits,
        site=site_code(organ) if organ else None,
        phrases=manifest.phrases,
        window=manifest.window,
    )


def _organ_centre_mm(case: Case) -> Vector | None:
    """From every fourth row and column, which is exact enough."""
    if case.organ is None or not (sample := Region((0, 0, 0), case.organ.voxels[:, ::4, ::4])).count:
        return None
    return as_vector(case.image.grid.to_world(sample.centroid * (1, 4, 4) + case.organ.start).round(1))


def describe(subject: Subject) -> Finding:
    lesion = subject.lesion
    doubts = flags_of(subject.features.patch)  # Before the answers, whose arrays stay in memory.
    return Finding(
        id=lesion.id,
        name=lesion.name,
        segment_id=lesion.segment_id,
        mask_hash=lesion.region.digest,
        outline=Outline.of(lesion.region),
        measurements=reported_measurements(subject.features.patch),
        answers=answers(subject),
        flags=tuple(flag.text for flag in doubts),
        automatic=lesion.automatic,
    )


def reported_measurements(patch: Patch) -> Measurements:
    """A whole image has no axes, area or volume: they would measure its frame."""
    measured = measure(patch)
    if not _fills_image(patch.lesion, patch.case):
        return measured
    return Measurements(
        measured.voxel_count, measured.slice_count, measured.centroid_mm, mean_hu=measured.mean_hu
    )


def _fills_image(lesion: Lesion, case: Case) -> bool:
    return lesion.region.count == case.image.voxels.size


def answers(subject: Subject) -> dict[str, Answer]:
    return {term: Answer(proposal) for term, proposal in subject.proposals().items()}
