"""Proposing which lesions of two studies are the same, from their reports alone.

The lesions themselves align the studies: first by the shift that most of them agree on, then by a smooth
deformation that each lesion takes from its neighbours.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from vst_annotator.cohort.follow_up.merging import Body, is_part_of
from vst_annotator.errors import InputError
from vst_annotator.reports.over_time.timeline import time_point, timeline, unseen_lesions
from vst_annotator.reports.report import Pair, Report

MOST_LESIONS = 1000
ORGAN_SHIFT_MM = 25.0  # How far a lesion may move against the organ's centre.
REACHES_MM = (16.0, 13.0, 10.0, 10.0, 8.0, 8.0)  # How far from its expected place, round by round.
SMOOTHNESS_MM = 60.0
SIZE_TOLERANCE = np.log(3)  # Of the ratio of diameters.
RETURN_REACH_MM = 12.0  # How far from its expected place a lesion may be seen again, besides its radius.
_FEW_LESIONS = 10
_FEW_LESIONS_SLACK = 2.5  # Times the reach.
_LEAST_PAIRS = 3  # For a deformation, or to trust an alignment without the organ.
_VOTE_WIDTH_MM = 8.0
_MOST_SIZE_COST = 0.75  # So that a lesion in the expected place is paired, however much it has grown.
_VOTERS = 30  # The largest lesions of each study suggest shifts.
_NOISE = 0.04  # The variance of a centre's position, as a share of the deformation's.


@dataclass(frozen=True)
class Alignment:
    pairs: tuple[Pair, ...]
    well_founded: bool  # An organ mask in both, or three lesions that agree.


@dataclass(frozen=True)
class _Study:
    bodies: Sequence[Body]
    centres: np.ndarray
    radii: np.ndarray  # Of balls of the same volume.

    @classmethod
    def of(cls, report: Report) -> "_Study":
        findings = [each for each in report.kept_lesions if each.measurements.centroid_mm]
        if len(findings) > MOST_LESIONS:
            raise InputError(f"Follow-up takes {MOST_LESIONS:,} lesions at most, not {len(findings):,}.")
        bodies = [Body(finding, report.grid) for finding in findings]
        centres = np.reshape([body.centre_mm for body in bodies], (-1, 3))
        return cls(bodies, centres, np.array([body.radius_mm for body in bodies]))


def propose_pairs(earlier: Report, current: Report) -> Alignment:
    old, new = _Study.of(earlier), _Study.of(current)
    organ_shift = None
    if earlier.organ_centre_mm and current.organ_centre_mm:
        organ_shift = np.subtract(current.organ_centre_mm, earlier.organ_centre_mm)
    if not old.bodies or not new.bodies:
        return Alignment(
            _with_returns(earlier, current, _grouped(earlier, current, set())), organ_shift is not None
        )
    shift = _common_shift(old, new, organ_shift)
    moves = np.tile(shift, (len(old.bodies), 1))
    # Few lesions say little of the deformation, and are seldom mistaken for each other.
    slack = _FEW_LESIONS_SLACK if min(len(old.bodies), len(new.bodies)) < _FEW_LESIONS else 1
    for reach_mm in REACHES_MM:
        rows, columns = _assign(old, new, moves, reach_mm * slack)
        moves = shift + _deformation(old, rows, new.centres[columns] - old.centres[rows] - shift)
    links = _with_parts(old, new, moves, list(zip(rows.tolist(), columns.tolist(), strict=True)))
    names = {(old.bodies[row].finding.id, new.bodies[column].finding.id) for row, column in links}
    pairs = _with_returns(earlier, current, _grouped(earlier, current, names))
    return Alignment(pairs, organ_shift is not None or len(rows) >= _LEAST_PAIRS)


def _common_shift(old: _Study, new: _Study, organ_shift: np.ndarray | None) -> np.ndarray:
    """The shift that lays the most lesions on one of like size. Each pair of large lesions suggests one."""
    before, after = (np.argsort(-side.radii)[:_VOTERS] for side in (old, new))
    shifts = (new.centres[after][None] - old.centres[before][:, None]).reshape(-1, 3)
    default = np.zeros(3) if organ_shift is None else organ_shift
    if organ_shift is not None:
        shifts = shifts[np.linalg.norm(shifts - organ_shift, axis=1) < ORGAN_SHIFT_MM]
    shifts = np.vstack([default, shifts])
    distances, nearest = KDTree(new.centres).query(old.centres[None] + shifts[:, None])
    size_change = np.log(new.radii[nearest] / old.radii) / SIZE_TOLERANCE
    likeness = np.exp(-2 * size_change**2)
    closeness = np.exp(-0.5 * (distances / _VOTE_WIDTH_MM) ** 2)
    votes = (likeness * closeness).sum(axis=1)
    # The scanner's own coordinates win a tie; it takes two lesions to outvote the organ.
    votes[0] = votes[0] * 1.5 if organ_shift is None else votes[0] + 1.2
    return shifts[votes.argmax()]


def _assign(old: _Study, new: _Study, moves: np.ndarray, reach_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """The best one-to-one pairs. A large lesion's centre wanders as it grows, so it may lie further off."""
    distances = np.linalg.norm((old.centres + moves)[:, None] - new.centres[None], axis=2)
    reach = reach_mm + np.minimum.outer(old.radii, new.radii) / 2
    size_change = np.log(new.radii[None] / old.radii[:, None]) / SIZE_TOLERANCE
    costs = (distances / reach) ** 2 + np.minimum(size_change**2, _MOST_SIZE_COST)
    gains = np.maximum(1 - costs, 0)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    kept = gains[rows, columns] > 0
    return rows[kept], columns[kept]


def _deformation(old: _Study, rows: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """A Gaussian process. A paired lesion's own pair is left out, so a wrong pair cannot vouch for itself."""
    if len(rows) < _LEAST_PAIRS:
        return np.zeros_like(old.centres)
    squares = ((old.centres[:, None] - old.centres[rows][None]) ** 2).sum(axis=2)
    kernel = np.exp(-squares / (2 * SMOOTHNESS_MM**2))
    inverse = np.linalg.inv(kernel[rows] + _NOISE * np.eye(len(rows)))
    weights = inverse @ residuals
    moves = kernel @ weights
    # Leave-one-out prediction in closed form: y_i − (K⁻¹ y)_i / (K⁻¹)_ii.
    moves[rows] = residuals - weights / np.diag(inverse)[:, None]
    return moves


def _with_parts(
    old: _Study, new: _Study, moves: np.ndarray, links: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Link each lesion that is left over to one that it has merged into, or has split from."""
    distances = np.linalg.norm((old.centres + moves)[:, None] - new.centres[None], axis=2)
    near = distances < np.add.outer(*([body.reach_mm for body in side.bodies] for side in (old, new)))
    nearest_first = np.argwhere(near)[np.argsort(distances[near], kind="stable")]
    links = list(links)
    for row, column in nearest_first.tolist():
        sources = [old.bodies[a] for a, b in links if b == column]
        successors = [new.bodies[b] for a, b in links if a == row]
        earlier, later = old.bodies[row], new.bodies[column]
        has_merged = not successors and is_part_of(earlier, later, moves[row], sources)
        if has_merged or (not sources and is_part_of(later, earlier, -moves[row], successors)):
            links.append((row, column))
    return links


def _with_returns(earlier: Report, current: Report, pairs: tuple[Pair, ...]) -> tuple[Pair, ...]:
    """A lesion that seems new may be one that an older study showed at that place."""
    points = timeline(earlier)
    if len(points) == 1:
        return pairs
    now = replace(time_point(current), pairs=pairs)
    before = unseen_lesions(points)
    unseen = [
        one for track, one in unseen_lesions([*points, now]).items() if track in before and one.centre_mm
    ]
    fresh = [one for pair in pairs if not pair.earlier for one in now.named(pair.current) if one.centre_mm]
    if not (unseen and fresh):
        return pairs
    distances = cdist([one.centre_mm for one in unseen], [one.centre_mm for one in fresh])
    reach = RETURN_REACH_MM + np.array([[(one.long_axis_mm or 0) / 2] for one in unseen])
    gains = np.maximum(1 - distances / reach, 0)
    matched = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    tracks: dict[tuple[str, ...], str] = {
        (fresh[b].id,): unseen[a].track for a, b in matched if gains[a, b] > 0
    }
    return tuple(replace(pair, returns=tracks.get(pair.current, "")) for pair in pairs)


def _grouped(earlier: Report, current: Report, links: set[tuple[str, str]]) -> tuple[Pair, ...]:
    """In the order of the current report, and then the lesions that are gone."""
    pairs = [Pair((), (finding.id,)) for finding in current.kept_lesions]
    for name in (finding.id for finding in earlier.kept_lesions):
        joined = [pair for pair in pairs if any((name, other) in links for other in pair.current)]
        whole = Pair(
            (*(a for p in joined for a in p.earlier), name), tuple(b for p in joined for b in p.current)
        )
        pairs.insert(pairs.index(joined[0]) if joined else len(pairs), whole)
        pairs = [pair for pair in pairs if pair not in joined]
    return tuple(pairs)
