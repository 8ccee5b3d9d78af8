"""A follow-up as a table, in which a reader can correct the pairs, and in a sentence."""

from collections import Counter

from vst_annotator.cohort.follow_up.changes import FollowUp
from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.io.tables.csv_files import Record, read_csv, tidy
from vst_annotator.reports.report import Pair, Report

COLUMNS = ("earlier_id", "current_id", "course", "earlier_mm", "current_mm", "status", "terms_changed")


def rows(result: FollowUp) -> list[dict[str, str]]:
    status = f"confirmed by {result.confirmed_by}" if result.confirmed_by else "proposed"
    table = []
    for change in result.changes:
        names = "|".join(change.pair.earlier), "|".join(change.pair.current)
        lengths = (
            "" if length is None else f"{length:.1f}" for length in (change.earlier_mm, change.current_mm)
        )
        cells = (*names, str(change.course), *lengths, status, "; ".join(map(str, change.terms)))
        table.append(dict(zip(COLUMNS, cells, strict=True)))
    return table


def read_pairs(path: PathLike, earlier: Report, current: Report) -> list[Pair]:
    known = {
        side: {tidy(lesion.id): lesion.id for lesion in report.kept_lesions}
        for side, report in (("earlier", earlier), ("current", current))
    }

    def names(row: Record, side: str) -> tuple[str, ...]:
        typed = list(filter(None, map(tidy, row[f"{side}_id"].split("|"))))
        if unknown := [name for name in typed if name not in known[side]]:
            raise InputError(f"{path}, line {row.line}: the {side} report has no lesion {unknown[0]!r}.")
        return tuple(known[side][name] for name in typed)

    return [Pair(names(row, "earlier"), names(row, "current")) for row in read_csv(path, COLUMNS[:2])]


def summary(result: FollowUp) -> str:
    counts = Counter(change.course for change in result.changes)
    courses = ", ".join(f"{count} {course}" for course, count in counts.most_common()) or "No lesions"
    before, after = result.sums_mm
    trend = f" ({after / before - 1:+.0%})" if before else ""
    status = (
        f"confirmed by {result.confirmed_by}" if result.confirmed_by else "proposed, and not yet confirmed"
    )
    return f"{courses}. Sum of long axes: {before:.0f} to {after:.0f} mm{trend}. The pairs are {status}."
