"""`vst features`"""

import sys
from pathlib import Path
from typing import Any

import click

from vst_annotator.cli import feature_options, options
from vst_annotator.cli.progress import counting, refuse_failures
from vst_annotator.cli.wording import in_command_terms
from vst_annotator.errors import InputError
from vst_annotator.features.settings import FeatureSettings


@click.command
@click.argument(
    "source",
    type=options.PATH,
    metavar="TABLE|IMAGE",
    help="A table with case_id, image and mask; or a volume, a DICOM folder or ZIP, or a picture.",
)
@options.masks
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE.csv", help="The table to write."
)
@options.columns
@options.role
@options.no_split
@feature_options.families
@feature_options.with_settings
@options.jobs
@options.scheduler
@options.minutes
@options.modality
@click.option("--case-id", help="An image's name in the table. Default: a hash of the image.")
@options.pixel_mm
@options.series
@options.frame
def features(
    source: Path,
    masks: tuple[Path, ...],
    output: Path,
    columns: tuple[str, ...],
    role: tuple[str, ...],
    no_split: bool,
    families: str,
    settings: FeatureSettings,
    jobs: int | None,
    scheduler: str | None,
    minutes: float,
    modality: str | None,
    **of_image: Any,
) -> None:
    """Write a row for each lesion and a column for each feature. A second run on a table resumes."""
    from vst_annotator.features.family import asked_families, with_settings
    from vst_annotator.io.tables.csv_files import is_table_file

    chosen = with_settings(asked_families(families), settings)
    if not is_table_file(source):
        if columns:
            raise InputError("`columns` goes with a table, not with an image.")
        _of_image(
            source, masks, output, chosen, roles=role, split=not no_split, modality=modality, **of_image
        )
        return
    from vst_annotator.cohort.features.run import failures_path, run_features
    from vst_annotator.cohort.features.worker import Request

    if masks:
        raise InputError("A table names its own masks, in the column mask.")
    if given := [name for name, value in of_image.items() if value is not None]:
        raise InputError(f"`{given[0]}` is for one image. A table has the column {given[0]} for it.")
    request = Request(chosen, role, not no_split, modality)
    with counting("Measuring", "rows") as show:
        summary = run_features(
            source,
            output,
            request,
            renaming=columns,
            jobs=jobs,
            scheduler=scheduler,
            minutes=minutes,
            on_progress=lambda summary: show(summary.done, summary.total),
            reword=in_command_terms,
        )
    print(f"{summary}. Wrote {output}.")
    refuse_failures(summary.failures, failures_path(output))


def _of_image(
    image: Path, masks: tuple[Path, ...], output: Path, families: tuple[str, ...], **reading: Any
) -> None:
    from vst_annotator.case.assembly import whole_image
    from vst_annotator.features.table import (
        NO_LESION,
        feature_columns,
        feature_rows,
        require_output,
        write_feature_table,
    )
    from vst_annotator.io.cases import read_case

    require_output(output)
    case = read_case(image, masks, **reading)
    if not masks:
        case = whole_image(case)
    if not case.lesions:
        raise InputError(NO_LESION)
    write_feature_table(output, feature_columns(families), feature_rows([case], families), families)
    for note in case.notes:
        print(f"vst: {note}", file=sys.stderr)
