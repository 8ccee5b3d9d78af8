"""`vst batch`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vst_annotator.cli import options
from vst_annotator.cli.wording import in_command_terms
from vst_annotator.errors import InputError

if TYPE_CHECKING:
    from vst_annotator.cohort.batch.run import Summary

_MOST_LISTED = 20


@click.command
@click.argument("table", type=options.PATH, help="A CSV with case_id, image and mask.")
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="DIR", help="Gets reports/ and lesions.csv."
)
@options.pack()
@options.role
@options.no_split
@options.modality
@click.option(
    "--also", multiple=True, metavar="EXTENSION", help="A format to write beside the JSON, such as ttl."
)
@click.option("--minutes", default=30.0, help="A case that takes longer is stopped.")
@options.jobs
@options.scheduler
def batch(
    table: Path,
    output: Path,
    pack: str,
    role: tuple[str, ...],
    no_split: bool,
    modality: str | None,
    also: tuple[str, ...],
    minutes: float,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Annotate every case of a table. Run it again to do only what is new, changed or failed."""
    from vst_annotator.cohort.batch.run import FAILURES, LESIONS, WITHOUT_LESION, run_batch
    from vst_annotator.io.tables.table import read_columns
    from vst_annotator.packs.storage import load_pack
    from vst_annotator.reports.lines import one_line
    from vst_annotator.review.case_list import KEY

    loaded = load_pack(pack)
    if table.is_file():
        click.echo(read_columns(table, organ=loaded.organ).text(), err=True)
    with _progress() as show:
        summary = run_batch(
            table,
            output,
            loaded,
            roles=role,
            split=not no_split,
            modality=modality,
            exports=also,
            jobs=jobs,
            scheduler=scheduler,
            minutes=minutes,
            on_progress=show,
            reword=in_command_terms,
        )
    print(f"{summary}. Wrote {output / LESIONS}.")
    if table.is_dir():
        print(f"{output / KEY} says which file each case is. File names may name patients: do not share it.")
    if summary.without_lesion:
        names = one_line(", ".join(summary.without_lesion[:_MOST_LISTED]))
        click.echo(f"These cases have no outlined lesion; {output / WITHOUT_LESION} lists all: {names}")
    if changed := sorted(summary.changed_since_review):
        names = one_line(", ".join(changed[:_MOST_LISTED]))
        click.echo(
            f"Inputs or pack have changed since {len(changed)} were reviewed; open them in the panel: {names}"
        )
    if summary.failures:
        listed = sorted(summary.failures.items(), key=lambda failure: failure[1])[:_MOST_LISTED]
        lines = [one_line(f"{case_id} (line {line}): {cause}") for case_id, (line, cause) in listed]
        raise InputError("\n".join([f"These cases failed; {output / FAILURES} lists all.", *lines]))


@contextmanager
def _progress() -> Iterator[Callable[[Summary], None]]:
    """A bar in a terminal; in a log, a line for each tenth."""
    if not sys.stderr.isatty():
        tenths = {0, 10}

        def log(summary: Summary) -> None:
            if (tenth := 10 * summary.done // summary.total) not in tenths:
                tenths.add(tenth)
                print(f"{summary.done} of {summary.total} cases", file=sys.stderr, flush=True)

        yield log
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
        task = bar.add_task("Annotating", total=None)
        yield lambda summary: bar.update(task, completed=summary.done, total=summary.total)
