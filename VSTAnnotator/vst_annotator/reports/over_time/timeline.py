"""A patient's studies in their order, each reduced to the sizes and places of its lesions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from vst_annotator.case.geometry import as_vector
from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports.report import Finding, Observation, Pair, Report, TimePoint
from vst_annotator.reports.size import AXIS_TERMS, stated_axes
from vst_annotator.reports.standing import standing_answers
from vst_annotator.reports.study import days_between
from vst_annotator.reports.tracks import track_of


def timeline(report: Report) -> tuple[TimePoint, ...]:
    """The earlier studies of a confirmed comparison that still holds, oldest first, and then the report's."""
    own, pairing = time_point(report), report.pairing
    if pairing and pairing.earlier and not why_out_of_date(report):
        return (*pairing.earlier, replace(own, pairs=pairing.pairs, paired_by=pairing.reader))
    return (own,)


def why_out_of_date(report: Report) -> str:
    """Empty if the report has no confirmed comparison, or one that still holds."""
    pairing = report.pairing
    if not pairing:
        return ""
    paired = {name for pair in pairing.pairs for name in pair.current}
    if paired != {finding.id for finding in report.kept_lesions}:
        return "Lesions were added or removed since the pairs were confirmed. Confirm them again."
    if pairing.earlier and (days_between(pairing.earlier[-1].study, report.study) or 0) < 0:
        return "The study is now dated before the one that it was compared with. Correct its date."
    return ""


def time_point(report: Report) -> TimePoint:
    """The report's own study, without its pairs."""
    numbered = enumerate(report.lesions, 1)
    return TimePoint(
        report_id=report.id,
        grid=report.grid,
        lesions=tuple(_observation(report, one, number) for number, one in numbered if not one.dismissed),
        study=report.study,
        phase=report.phase,
        organ_centre_mm=report.organ_centre_mm,
        targets=report.targets,
    )


class Displacement:
    """From a place in one study to that place in the next: as the paired lesions nearest to it moved.

    Without any pair, it is the move of the organ's centre.
    """

    def __init__(self, earlier: TimePoint, later: TimePoint) -> None:
        sides = [
            (centres_mm(earlier.named(pair.earlier)), centres_mm(later.named(pair.current)))
            for pair in later.pairs
        ]
        landmarks = [(old.mean(axis=0), new.mean(axis=0)) for old, new in sides if len(old) and len(new)]
        if not landmarks and earlier.organ_centre_mm and later.organ_centre_mm:
            landmarks = [(np.array(earlier.organ_centre_mm), np.array(later.organ_centre_mm))]
        places_mm: np.ndarray = np.array(landmarks) if landmarks else np.zeros((1, 2, 3))
        self._before, self._after = places_mm[:, 0], places_mm[:, 1]

    def forward(self, places_mm: np.ndarray) -> np.ndarray:
        return _carried(places_mm, self._before, self._after)

    def backward(self, places_mm: np.ndarray) -> np.ndarray:
        return _carried(places_mm, self._after, self._before)


def _carried(places_mm: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """By inverse distance weighting."""
    weights = 1 / (1 + ((places_mm[:, None] - sources) ** 2).sum(axis=2))
    return places_mm + weights @ (targets - sources) / weights.sum(axis=1, keepdims=True)


def centres_mm(lesions: Sequence[Observation]) -> np.ndarray:
    return np.reshape([lesion.centre_mm for lesion in lesions if lesion.centre_mm], (-1, 3))


def covers(point: TimePoint, places_mm: np.ndarray) -> bool:
    """Whether the study's image holds all these places."""
    indices = point.grid.to_index(places_mm)
    return bool(((indices > -1) & (indices < point.grid.shape)).all())


def unseen_lesions(points: Sequence[TimePoint]) -> dict[str, Observation]:
    """By track, the lesions of older studies that the last one lacks, with their places moved into it."""
    unseen: dict[str, Observation] = {}
    for earlier, later in pairwise(points):
        for pair in later.pairs:
            unseen.pop(pair.returns, None)
            if not pair.current:
                unseen |= {lesion.track: lesion for lesion in earlier.named(pair.earlier)}
        displacement = Displacement(earlier, later)
        unseen = {track: _moved(lesion, displacement) for track, lesion in unseen.items()}
    return unseen


def largest_first(pair: Pair, earlier: TimePoint, later: TimePoint) -> Pair:
    """The pair in the order in which it is stored: the first lesion of each side carries the track."""

    def ordered(point: TimePoint, names: tuple[str, ...]) -> tuple[str, ...]:
        by_size = sorted(point.named(names), key=lambda lesion: -(lesion.long_axis_mm or 0))
        return tuple(lesion.id for lesion in by_size)

    return replace(pair, earlier=ordered(earlier, pair.earlier), current=ordered(later, pair.current))


def _moved(lesion: Observation, displacement: Displacement) -> Observation:
    moved = displacement.forward(centres_mm([lesion]))
    return replace(lesion, centre_mm=as_vector(moved[0])) if len(moved) else lesion


def _observation(report: Report, finding: Finding, number: int) -> Observation:
    length, centre = stated_axes(report, finding)[0].length, finding.measurements.centroid_mm
    marked = report.marks.get(finding.id)
    return Observation(
        id=finding.id,
        number=number,
        track=track_of(report, finding),
        long_axis_mm=length,
        centre_mm=centre and as_vector(np.round(centre, 1)),
        place=_place(report, finding),
        image_number=finding.image_number,
        mark=marked.mark if marked else None,
    )


def _place(report: Report, finding: Finding) -> dict[str, str]:
    """A vocabulary lists the terms of place in one group with the size."""
    size = report.terms.get(AXIS_TERMS["long"])
    of_place = {
        name: answer
        for name, answer in finding.answers.items()
        if size and report.terms[name].group == size.group and report.terms[name].scale is not Scale.NUMBER
    }
    return {name: answer.value for name, answer in standing_answers(of_place, report.terms).items()}
