"""`vst follow-up`."""

from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.cli.results import show_results
from vst_annotator.errors import InputError


@click.command
@click.argument("earlier", type=options.PATH, help="The patient's earlier report.")
@click.argument("current", type=options.PATH, help="The report of the later study.")
@click.option(
    "--pairs", type=options.PATH, metavar="FILE.csv", help="This command's table, with its IDs corrected."
)
@click.option("--confirm", metavar="READER", help="Store the pairs in CURRENT as this reader's.")
@options.csv_file
@options.as_csv
def follow_up(
    earlier: Path, current: Path, pairs: Path | None, confirm: str | None, output: Path | None, as_csv: bool
) -> None:
    """Match lesions to an earlier report: new, gone, grown, shrunk, and the sum of long axes."""
    from vst_annotator.cohort.follow_up import table
    from vst_annotator.cohort.follow_up.changes import follow_up as compare
    from vst_annotator.reports.formats import read_report, write_report
    from vst_annotator.reports.history import following
    from vst_annotator.reports.lines import one_line
    from vst_annotator.review.decisions import confirm_pairs

    before, now = read_report(earlier), read_report(current)
    if confirm is not None and not pairs:
        raise InputError("Write the pairs with -o, check them, and confirm that file with --pairs.")
    result = compare(before, now, table.read_pairs(pairs, before, now) if pairs else None)
    if confirm is not None:
        now = following(now, confirm_pairs(now, confirm, before, result.pairs))
        write_report(now, current)
        result = compare(before, now)
    show_results(table.COLUMNS, table.rows(result), output, as_csv, most_rows=None)
    for line in (table.summary(result), *result.notes):
        click.echo(one_line(line), err=as_csv)
