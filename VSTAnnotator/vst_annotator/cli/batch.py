"""`vst batch`."""

from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.cli.progress import MOST_LISTED, counting, refuse_failures
from vst_annotator.cli.wording import in_command_terms


@click.command
@click.argument("table", type=options.PATH, help="A CSV or .xlsx with case_id, image and mask.")
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    metavar="DIR",
    help="The folder in which reports/ and lesions.csv are written.",
)
@options.pack()
@options.columns
@options.role
@options.no_split
@options.modality
@click.option(
    "--also", multiple=True, metavar="EXTENSION", help="A format to write beside the JSON, such as ttl."
)
@options.minutes
@options.jobs
@options.scheduler
def batch(
    table: Path,
    output: Path,
    pack: str,
    columns: tuple[str, ...],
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
    if not table.is_dir():
        click.echo(read_columns(table, organ=loaded.organ, renaming=columns).text(), err=True)
    with counting("Annotating", "cases") as show:
        summary = run_batch(
            table,
            output,
            loaded,
            renaming=columns,
            roles=role,
            split=not no_split,
            modality=modality,
            exports=also,
            jobs=jobs,
            scheduler=scheduler,
            minutes=minutes,
            on_progress=lambda summary: show(summary.done, summary.total),
            reword=in_command_terms,
        )
    print(f"{summary}. Wrote {output / LESIONS}.")
    if table.is_dir():
        print(f"{output / KEY} says which file each case is. File names may name patients: do not share it.")
    if summary.without_lesion:
        names = one_line(", ".join(summary.without_lesion[:MOST_LISTED]))
        click.echo(f"These cases have no outlined lesion; {output / WITHOUT_LESION} lists all: {names}")
    if changed := sorted(summary.changed_since_review):
        names = one_line(", ".join(changed[:MOST_LISTED]))
        click.echo(
            f"Inputs or pack have changed since {len(changed)} were reviewed; open them in the panel: {names}"
        )
    failures = sorted((line, case_id, cause) for case_id, (line, cause) in summary.failures.items())
    refuse_failures(failures, output / FAILURES)
