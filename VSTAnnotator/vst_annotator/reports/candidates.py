"""Candidates for further lesions: the pack's search, and what a report keeps of it."""

from collections.abc import Iterable
from dataclasses import replace

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import match_lesions
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.measurements import measure
from vst_annotator.measure.patch import Patch
from vst_annotator.packs.mix_ups import require_no_mix_up
from vst_annotator.packs.pack import Pack
from vst_annotator.registry import LESION_SEARCHES
from vst_annotator.reports.outline import Outline
from vst_annotator.reports.report import Candidate, Finding, Report


def find_candidates(case: Case, pack: Pack) -> tuple[Candidate, ...] | None:
    """The best first. None if the pack has no search, or the case cannot be searched."""
    if not pack.manifest.lesion_search:
        return None
    try:
        require_no_mix_up(case)
        found = LESION_SEARCHES[pack.manifest.lesion_search](case)
    except NotAssessable:
        return None
    return tuple(_candidate(case, each.region, each.score) for each in found)


def _candidate(case: Case, region: Region, score: float) -> Candidate:
    measured = measure(Patch(case, Lesion.of(region)))
    slices, long_axis = case.image.origin.slices, measured.long_axis
    number = slices.number_at(long_axis[0]) if slices and long_axis else None
    return Candidate(f"C-{region.digest[:8]}", Outline.of(region), measured, round(score, 3), number)


def with_candidates(report: Report, found: tuple[Candidate, ...] | None) -> Report:
    """The report with a search's result. What a reader has outlined or dismissed does not come back."""
    if found is None:
        return report
    settled = [candidate for candidate in report.candidates if not candidate.is_open]
    known = _overlapping(found, (*settled, *report.lesions))
    candidates = [*settled, *(candidate for candidate in found if candidate.id not in known)]
    candidates.sort(key=lambda candidate: -candidate.score)
    return replace(report, candidates=tuple(candidates), searched=True)


def tied_to_lesions(candidates: tuple[Candidate, ...], lesions: Iterable[Finding]) -> tuple[Candidate, ...]:
    """Each with the ID of the lesion that now overlaps it. One whose lesion was erased is open again."""
    lesion_ids = _overlapping(candidates, lesions)
    return tuple(replace(candidate, lesion_id=lesion_ids.get(candidate.id, "")) for candidate in candidates)


def _overlapping(candidates: tuple[Candidate, ...], others: Iterable[Candidate | Finding]) -> dict[str, str]:
    """For each candidate that overlaps any of the others, the ID of the largest of those."""
    if not candidates:
        return {}
    before, after = ({each.id: each.outline.region() for each in side} for side in (candidates, others))
    matches = match_lesions(before, after)
    return {name: match.after[0] for match in matches if match.after for name in match.before}
