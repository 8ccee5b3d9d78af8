"""How much each feature depends on the outline: its ICC between readers, or between disturbed outlines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from vst_annotator.arguments import require_within
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.matching import match_lesions
from vst_annotator.case.placement import place
from vst_annotator.cohort.features.worker import Request
from vst_annotator.cohort.running import cause_of
from vst_annotator.errors import InputError
from vst_annotator.features.methods import Extraction
from vst_annotator.features.table import LEADING, Cell, feature_names, feature_rows
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.table import Row, read_table
from vst_annotator.measure.distances import signed_distance
from vst_annotator.measure.filters import gaussian
from vst_annotator.parallel import parallel_map

COLUMNS = ("feature", "icc", "icc_low", "icc_high", "lesions", "outlines")
MOST_DISTURBED = 100
_SHIFT_PIXELS = 0.5  # The standard deviation of a border's shift as a whole, and again of its waves.
_WAVE_PIXELS = 3  # That of the Gaussian that smooths the waves.
_MARGIN = 4  # Pixels.
_ROUNDING = 1e-9  # Of a feature's size. One that varies less between all outlines is constant.


@dataclass(frozen=True)
class Stability:
    rows: list[list[Cell]]  # One for each feature, under `COLUMNS`.
    failures: list[tuple[int, str, str]]  # The line, the case and the cause.
    extraction: Extraction


def feature_stability(
    table: Path,
    request: Request,
    disturb: int = 0,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    track: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, _: items,
    renaming: Renaming = (),
) -> Stability:
    """See `api.feature_stability`."""
    require_within("disturb", disturb, 0, MOST_DISTURBED)
    require_within("seed", seed, 0, 2**32 - 1)
    require_within("jobs", jobs, 1)
    cases = _outlines_by_case(table, renaming)
    if not disturb and not (cases := [rows for rows in cases if len(rows) > 1]):
        raise InputError(
            f"No case of {table} has outlines by two readers. Give each a row with the same case_id "
            "and a mask of their own, or disturb the outlines with `disturb=5`."
        )
    lesions, failures = [], []
    results = parallel_map(partial(_repeated_features, request, disturb, seed), cases, jobs, scheduler)
    for rows, result in zip(track(cases, "Measuring"), results, strict=True):
        if isinstance(result, str):
            failures.append((rows[0].line, rows[0].case_id, result))
        else:
            lesions += result
    if len(lesions) < 2:
        causes = [f"Line {line}: {cause}" for line, _, cause in failures[:1]]
        raise InputError(" ".join(["An ICC needs at least two lesions that have several outlines.", *causes]))
    names = feature_names(request.families)
    figures = [column.tolist() for column in intraclass_correlation(lesions)]
    extraction = Extraction.of(request.families, seed if disturb else None)
    return Stability([list(row) for row in zip(names, *figures, strict=True)], failures, extraction)


def intraclass_correlation(lesions: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """ICC(1,1), its 95% interval, and the numbers of lesions and outlines, for each feature.

    Each lesion has a row of features for each outline, with NaN for what is missing. The one-way model
    allows any number of outlines by any readers, and counts a reader's bias as disagreement.
    """
    counts = np.array([np.isfinite(each).sum(axis=0) for each in lesions])
    counts[counts < 2] = 0
    means = np.array([np.nansum(each, axis=0) for each in lesions]) / np.maximum(counts, 1)
    squares = np.array(
        [np.nansum((each - mean) ** 2, axis=0) for each, mean in zip(lesions, means, strict=True)]
    )
    subjects, total = np.count_nonzero(counts, axis=0), counts.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = (counts * means).sum(axis=0) / total
        between = (counts * (means - mean) ** 2).sum(axis=0) / (subjects - 1)
        within = (squares * (counts > 0)).sum(axis=0) / (total - subjects)
        between[(subjects < 2) | (between + within <= (_ROUNDING * mean) ** 2)] = np.nan
        raters = (total - (counts * counts).sum(axis=0) / total) / (subjects - 1)
        high_f, low_f = (special.fdtri(subjects - 1, total - subjects, share) for share in (0.975, 0.025))
        icc, low, high = (
            (between - f * within) / (between + (raters - 1) * f * within) for f in (1, high_f, low_f)
        )
    return icc, low, high, subjects, total


def disturbed(region: Region, grid: Grid, random: np.random.Generator) -> Region:
    """The outline as another hand might draw it: shifted in or out, and wavy, within each of its slices."""
    box = region.padded_box(grid, np.multiply(grid.spacing_mm, (0, _MARGIN, _MARGIN)))
    mask = region.within(box)
    waves = gaussian(random.standard_normal(mask.shape), (0, _WAVE_PIXELS, _WAVE_PIXELS))
    shift = _SHIFT_PIXELS * (random.standard_normal() + waves / waves.std())
    distances = np.array([signed_distance(plane) for plane in mask])
    moved = Region.of(distances < shift, [axis.start for axis in box])
    return moved if moved.count else region


def _outlines_by_case(table: Path, renaming: Renaming) -> list[list[Row]]:
    """Rows that share their files, as for readers who only rated, are one outline."""
    cases: dict[str, dict[object, Row]] = {}
    for row in read_table(table, labels=False, renaming=renaming):
        source = repr(replace(row, line=0, reader="", fold="", patient_id=""))
        cases.setdefault(row.case_id, {}).setdefault(source, row)
    return [list(rows.values()) for rows in cases.values()]


def _repeated_features(
    request: Request, disturb: int, seed: int, rows: Sequence[Row]
) -> list[np.ndarray] | str:
    """For each lesion of a case that has several outlines, a row of features for each. Or what went wrong."""
    try:
        groups = _matched([request.read(row) for row in rows])
        if disturb:
            groups = [
                [each for outline in group for each in _with_disturbed(outline, disturb, seed)]
                for group in groups
            ]
        groups = [group for group in groups if len(group) > 1]
        measured = feature_rows((case for group in groups for case in group), request.families)
    except Exception as error:  # noqa: BLE001 (whatever one case raises, the others must finish)
        return cause_of(error)
    values = (row[len(LEADING) : -2] for row in measured)
    return [np.array(list(islice(values, len(group))), float) for group in groups]


def _matched(readings: Sequence[Case]) -> list[list[Case]]:
    """The outlines of each lesion, found by their overlap. Each is the one lesion of a Case."""
    grid = readings[0].image.grid
    groups: dict[str, list[Case]] = {}
    firsts: dict[str, Region] = {}
    for number, case in enumerate(readings):
        lesions = {f"{number}/{lesion.id}": lesion for lesion in case.lesions if lesion.region.count}
        regions = {key: place(lesion.region, case.image.grid, grid) for key, lesion in lesions.items()}
        for match in match_lesions(firsts, regions):
            # Where a lesion was split or merged, the largest parts are compared.
            if match.before and match.after:
                groups[match.before[0]].append(replace(case, lesions=(lesions[match.after[0]],)))
            elif match.after:
                key = match.after[0]
                groups[key], firsts[key] = [replace(case, lesions=(lesions[key],))], regions[key]
    return list(groups.values())


def _with_disturbed(case: Case, count: int, seed: int) -> list[Case]:
    """A lesion's disturbances depend on the seed and its own voxels, and not on the table's order."""
    region = case.lesions[0].region
    random = np.random.default_rng([seed, int(region.digest, 16)])
    outlines = (Lesion.of(disturbed(region, case.image.grid, random)) for _ in range(count))
    return [case, *(replace(case, lesions=(lesion,)) for lesion in outlines)]
