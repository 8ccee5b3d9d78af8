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
@options.paths("reports", "REPORTS...", "Reports, or folders of them.")
@options.store
def index(reports: tuple[Path, ...], store: Path) -> None:
    """Put reports into a store that `vst query` searches. Indexing them again changes nothing."""
    from vst_annotator.cohort.store.indexing import index_reports
    from vst_annotator.reports.formats import read_report, report_paths

    paths, failures = report_paths(reports), []

    def readable() -> "Iterator[Report]":
        for path in track(paths, "Indexing"):
            try:
                yield read_report(path)
            except InputError as error:
                failures.append(str(error))

    outcomes = index_reports(readable(), store, on_wait=partial(click.echo, _WAITING, err=True))
    click.echo(
        ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()) or "Nothing was indexed."
    )
    if failures:
        raise InputError("\n  ".join([f"{len(failures)} of {len(paths)} files were left out:", *failures]))
