"""`vst follow-up`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vst_annotator.cli import options
from vst_annotator.cli.results import show_results
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import require_other_file, write_bytes

if TYPE_CHECKING:
    from vst_annotator.cohort.follow_up.changes import FollowUp
    from vst_annotator.reports.report import Report, TimePoint


@click.command
@click.argument(
    "reports", nargs=-1, required=True, type=options.PATH, help="One report of each of a patient's studies."
)
@click.option(
    "--pairs",
    type=options.PATH,
    metavar="FILE.csv",
    help="The table that -o wrote, after you have corrected its pairs of IDs.",
)
@click.option(
    "--targets", metavar="1,2", help="The RECIST targets, by their numbers at the baseline; or none."
)
@click.option(
    "--baseline",
    type=click.IntRange(1),
    metavar="N",
    help="The study in which the targets are chosen. Default: the first.",
)
@click.option(
    "--mark",
    "marks",
    multiple=True,
    metavar="N=MARK",
    help="Mark a lesion of the last study: benign, tumour, equivocal, too small to measure, "
    "unequivocal progression or none.",
)
@click.option(
    "--confirm",
    metavar="READER",
    help="Save the pairs, targets and marks in the reports, as this reader's decisions.",
)
@click.option("--response", type=options.PATH, metavar="FILE.csv", help="Write each study's RECIST response.")
@click.option("--plot", type=options.PATH, metavar="FILE.png", help="Plot the sum of the targets over time.")
@options.csv_file
@options.as_csv
def follow_up(
    reports: tuple[Path, ...],
    pairs: Path | None,
    targets: str | None,
    baseline: int | None,
    marks: tuple[str, ...],
    confirm: str | None,
    response: Path | None,
    plot: Path | None,
    output: Path | None,
    as_csv: bool,
) -> None:
    """Follow lesions from study to study: new, gone, grown, shrunk, and the RECIST 1.1 response."""
    from vst_annotator.cohort.follow_up import table
    from vst_annotator.cohort.follow_up.changes import follow_up as follow
    from vst_annotator.reports.formats import read_report, write_report
    from vst_annotator.reports.lines import one_line

    if baseline and targets is None:
        raise InputError("A baseline is chosen with its targets. Give --targets too.")
    _check_outputs([(output, ".csv"), (response, ".csv"), (plot, ".png")], reports)
    given = [read_report(path) for path in reports]
    result = follow(given)
    if confirm is not None and not (pairs or result.confirmed):
        raise InputError(
            "To confirm, first write the pairs with -o and check them. Then give that file as --pairs."
        )
    corrected = table.read_pairs(pairs, result) if pairs else None
    last = _with_choices(result, confirm, targets, baseline or 1, marks)
    result = (
        follow([*result.reports[:-1], last], corrected) if pairs or targets is not None or marks else result
    )
    if (response or plot) and not result.assessments:
        raise InputError("A response needs targets. Choose them with --targets.")
    picture = result.plot() if plot else b""

    if confirm is not None:
        confirmed = {report.id: report for report in result.confirm(confirm)}
        for path, report in zip(reports, given, strict=True):
            if confirmed[report.id] != report:
                write_report(confirmed[report.id], path)
        result = follow(list(confirmed.values()))
    if plot:
        write_bytes(plot, picture)
    if response:
        show_results(table.RESPONSE_COLUMNS, table.response_rows(result), response, as_csv=False)
    rows = table.rows(result)
    filled = [name for name in table.SHOWN_COLUMNS if any(row[name] for row in rows)]
    if rows or output or as_csv:
        show_results(table.COLUMNS if output or as_csv else filled, rows, output, as_csv, most_rows=None)
    for line in (*table.sentences(result), *result.notes):
        click.echo(one_line(line), err=as_csv)


def _check_outputs(outputs: list[tuple[Path | None, str]], reports: tuple[Path, ...]) -> None:
    """Before any report is changed."""
    for path, suffix in outputs:
        if path and path.suffix.lower() != suffix:
            raise OutputError(f"{path} should end in {suffix}.")
        if path:
            require_other_file(path, reports)


def _with_choices(
    result: FollowUp, reader: str | None, targets: str | None, baseline: int, marks: tuple[str, ...]
) -> Report:
    """The last report with the targets and marks. Without a `reader` they are only tried out."""
    from vst_annotator.reports.history import following
    from vst_annotator.reports.over_time.timeline import timeline
    from vst_annotator.reports.report import UNNAMED_READER
    from vst_annotator.review.over_time import choose_targets, mark_lesion

    report, points = result.compared, timeline(result.compared)
    if reader is None:
        report, reader = replace(report, signature=None), UNNAMED_READER
    if targets is not None:
        if baseline > len(points):
            raise InputError(f"There is no study {baseline}: the last is number {len(points)}.")
        point = points[baseline - 1]
        names = [] if targets.strip().lower() == "none" else targets.split(",")
        report = choose_targets(report, reader, [_lesion_id(point, name) for name in names], point.report_id)
    for name, _, mark in (entry.partition("=") for entry in marks):
        mark = mark.strip().lower()
        report = mark_lesion(report, reader, _lesion_id(points[-1], name), None if mark == "none" else mark)
    last = result.reports[-1]
    return following(last, replace(last, targets=report.targets, marks=report.marks))


def _lesion_id(point: TimePoint, name: str) -> str:
    for lesion in point.lesions:
        if name.strip() in (str(lesion.number), lesion.id):
            return lesion.id
    raise InputError(f"That study has no lesion {name.strip()!r}. Give a lesion's number or its ID.")
