"""`vst stability`"""

from pathlib import Path

import click

from vst_annotator.cli import feature_options, options
from vst_annotator.cli.progress import refuse_failures, track
from vst_annotator.cli.wording import in_command_terms
from vst_annotator.features.settings import FeatureSettings

_STABLE_ICC = 0.75


@click.command
@click.argument(
    "table", type=options.PATH, help="A CSV with case_id, image and mask, and a row for each reader."
)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    metavar="FILE.csv",
    help="The table to write, with a row per feature.",
)
@click.option("--disturb", default=0, metavar="N", help="Add this many disturbed copies of each outline.")
@options.columns
@options.role
@options.no_split
@feature_options.families
@feature_options.with_settings
@options.seed
@options.jobs
@options.scheduler
def stability(
    table: Path,
    output: Path,
    disturb: int,
    columns: tuple[str, ...],
    role: tuple[str, ...],
    no_split: bool,
    families: str,
    settings: FeatureSettings,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Give each feature's ICC between readers' outlines, or between disturbed ones."""
    from vst_annotator.cohort.features.run import failures_path
    from vst_annotator.cohort.features.stability import COLUMNS, feature_stability
    from vst_annotator.cohort.features.worker import Request
    from vst_annotator.cohort.running import FAILURE_COLUMNS, write_list
    from vst_annotator.features.family import asked_families, with_settings
    from vst_annotator.features.table import require_output
    from vst_annotator.files import require_other_file
    from vst_annotator.io.tables.csv_files import write_rows

    require_output(output, [table])
    require_other_file(failures_path(output), [table])
    request = Request(with_settings(asked_families(families), settings), role, not no_split)
    found = feature_stability(table, request, disturb, seed, jobs, scheduler, track, columns)
    write_rows(output, COLUMNS, found.rows)
    found.extraction.write_beside(output)
    stable = sum(isinstance(low, float) and low >= _STABLE_ICC for _, _, low, *_ in found.rows)
    print(f"{stable} of {len(found.rows)} ICCs lie above {_STABLE_ICC} with 95% confidence. Wrote {output}.")
    failures = [(line, case_id, in_command_terms(cause)) for line, case_id, cause in found.failures]
    write_list(failures_path(output), FAILURE_COLUMNS, failures)
    refuse_failures(failures, failures_path(output))
