"""`vst follow-up`."""

from pathlib import Path
from typing import Annotated

import typer

from vst_annotator.cli.results import CsvOption, OutputOption, show_results
from vst_annotator.errors import InputError


def follow_up(
    earlier: Annotated[Path, typer.Argument(metavar="EARLIER", help="The patient's earlier report.")],
    current: Annotated[Path, typer.Argument(metavar="CURRENT", help="The report of the later study.")],
    pairs: Annotated[
        Path | None,
        typer.Option("--pairs", metavar="FILE.csv", help="This command's table, with its IDs corrected."),
    ] = None,
    confirm: Annotated[
        str | None,
        typer.Option("--confirm", metavar="READER", help="Store the pairs in CURRENT as this reader's."),
    ] = None,
    output: OutputOption = None,
    as_csv: CsvOption = False,
) -> None:
    """Match lesions to an earlier report: new, gone, grown, shrunk, and the sum of long axes."""
    from vst_annotator.cohort import follow_up_table as table
    from vst_annotator.cohort.follow_up import follow_up as compare
    from vst_annotator.reading.decisions import confirm_pairs
    from vst_annotator.reports.formats import read_report, write_report
    from vst_annotator.reports.lines import one_line

    before, now = read_report(earlier), read_report(current)
    if confirm is not None and not pairs:
        raise InputError("Write the pairs with -o, check them, and confirm that file with --pairs.")
    result = compare(before, now, table.read_pairs(pairs) if pairs else None)
    if confirm is not None:
        now = confirm_pairs(now, confirm, before, result.pairs)
        write_report(now, current)
        result = compare(before, now)
    show_results(table.COLUMNS, table.rows(result), output, as_csv, most_rows=None)
    for line in (table.summary(result), *result.notes):
        typer.echo(one_line(line), err=as_csv)
