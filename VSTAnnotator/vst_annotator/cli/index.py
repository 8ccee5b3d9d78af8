"""`vst index`"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vst_annotator.cli import options
from vst_annotator.cli.progress import track
from vst_annotator.errors import InputError

if TYPE_CHECKING:
    from vst_annotator.reports.report import Report

_WAITING = "Waiting for a query or another `vst index` to finish with the store."


@click.command
@click.argument(
    "reports", type=options.PATH, nargs=-1, metavar="REPORTS...", help="Reports, or folders of them."
)
@options.store
def index(reports: tuple[Path, ...], store: Path) -> None:
    """Put reports into a store that `vst query` searches. Indexing them again changes nothing.

    Without reports, it only brings an older store to the present format.
    """
    from vst_annotator.cohort.store.database import is_store
    from vst_annotator.cohort.store.indexing import index_reports
    from vst_annotator.reports.formats import read_report, report_paths

    if not (reports or is_store(store)):
        raise click.UsageError("Give the REPORTS to index.")
    paths, failures = report_paths(reports), []

    def readable() -> "Iterator[Report]":
        for path in track(paths, "Indexing"):
            try:
                yield read_report(path)
            except InputError as error:
                failures.append(str(error))

    outcomes = index_reports(readable(), store, on_wait=partial(click.echo, _WAITING, err=True))
    summary = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    click.echo(summary or ("Nothing was indexed." if reports else "The store has the present format."))
    if failures:
        raise InputError("\n  ".join([f"{len(failures)} of {len(paths)} files were left out:", *failures]))
