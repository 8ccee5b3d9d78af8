"""Proposing which lesions of two studies are the same, from their reports alone.

The lesions themselves align the studies: first by the shift that most of them agree on, then by a smooth
deformation that each lesion takes from its neighbours.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from vst_annotator.case.geometry import as_vector
from vst_annotator.case.matching import match_lesions
from vst_annotator.case.placement import place
from vst_annotator.errors import InputError
from vst_annotator.reports.report import Finding, Pair, Report

MOST_LESIONS = 1000
ORGAN_SHIFT_MM = 25.0  # How far a lesion may move against the organ's centre.
REACHES_MM = (16.0, 13.0, 10.0, 10.0, 8.0, 8.0)  # How far from its expected place, round by round.
SMOOTHNESS_MM = 60.0
SIZE_TOLERANCE = np.log(3)  # Of the ratio of diameters.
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
    shift_mm: np.ndarray  # From the earlier study to the current one, on average.
    well_founded: bool  # An organ mask in both, or three lesions that agree.


@dataclass(frozen=True)
class _Study:
    findings: Sequence[Finding]
    centres: np.ndarray
    radii: np.ndarray  # Of balls of the same volume.

    @classmethod
    def of(cls, report: Report) -> "_Study":
        findings = [each for each in report.kept_lesions if each.measurements.centroid_mm]
        if len(findings) > MOST_LESIONS:
            raise InputError(f"Follow-up takes {MOST_LESIONS:,} lesions at most, not {len(findings):,}.")
        centres = np.reshape([each.measurements.centroid_mm or () for each in findings], (-1, 3))
        volumes = (
            np.array([each.measurements.voxel_count for each in findings]) * report.grid.voxel_volume_mm3
        )
        return cls(findings, centres, np.cbrt(volumes * 3 / (4 * np.pi)))


def propose_pairs(earlier: Report, current: Report) -> Alignment:
    old, new = _Study.of(earlier), _Study.of(current)
    organ_shift = None
    if earlier.organ_centre_mm and current.organ_centre_mm:
        organ_shift = np.subtract(current.organ_centre_mm, earlier.organ_centre_mm)
    if not old.findings or not new.findings:
        shift = np.zeros(3) if organ_shift is None else organ_shift
        return Alignment(_grouped(earlier, current, set()), shift, organ_shift is not None)
    shift = _common_shift(old, new, organ_shift)
    moves = np.tile(shift, (len(old.findings), 1))
    # Few lesions say little of the deformation, and are seldom mistaken for each other.
    slack = _FEW_LESIONS_SLACK if min(len(old.findings), len(new.findings)) < _FEW_LESIONS else 1
    for reach_mm in REACHES_MM:
        rows, columns = _assign(old, new, moves, reach_mm * slack)
        moves = shift + _deformation(old, rows, new.centres[columns] - old.centres[rows] - shift)
    links = {(old.findings[a].id, new.findings[b].id) for a, b in zip(rows, columns, strict=True)}
    links |= _by_overlap(earlier, current, old, moves, links)
    return Alignment(
        _grouped(earlier, current, links), shift, organ_shift is not None or len(rows) >= _LEAST_PAIRS
    )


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


def _by_overlap(
    earlier: Report, current: Report, old: _Study, moves: np.ndarray, links: set[tuple[str, str]]
) -> set[tuple[str, str]]:
    """An unpaired lesion that lies in one of the other study has merged into it, or split from it."""
    before = {}
    for finding, move in zip(old.findings, moves, strict=True):
        moved = replace(earlier.grid, origin_mm=as_vector(earlier.grid.origin_mm + move))
        before[finding.id] = place(finding.outline.region(), moved, current.grid)
    after = {finding.id: finding.outline.region() for finding in current.kept_lesions}
    old_left, new_left = before.keys() - {a for a, _ in links}, after.keys() - {b for _, b in links}
    found = set()
    for ours, theirs in ((old_left, after.keys()), (before.keys() - old_left, new_left)):
        sides = {key: before[key] for key in sorted(ours)}, {key: after[key] for key in sorted(theirs)}
        for match in match_lesions(*sides, least_overlap=0.5):
            found |= {(a, b) for a in match.before for b in match.after}
    return found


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
