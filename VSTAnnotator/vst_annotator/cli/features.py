"""`vst features`"""

import sys
from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.errors import InputError, OutputError


@click.command
@options.image
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE.csv", help="The table to write."
)
@options.masks
@options.role
@click.option(
    "--families",
    default="intensity,shape,glcm",
    metavar="A,B",
    help="Feature families, or the sets paper1, paper2-organ and paper2-lesion.",
)
@options.no_split
@click.option("--case-id", help="The case's name in the table. Default: a hash of the image.")
@options.pixel_mm
@options.series
@options.frame
@options.modality
def features(
    image: Path,
    output: Path,
    masks: tuple[Path, ...],
    role: tuple[str, ...],
    families: str,
    no_split: bool,
    case_id: str | None,
    pixel_mm: float | None,
    series: str | None,
    frame: int | None,
    modality: str | None,
) -> None:
    """Write a table with a row for each lesion and a column for each feature."""
    import vst_annotator.packs  # noqa: F401  It offers the families that search the liver.
    from vst_annotator.case.assembly import whole_image
    from vst_annotator.features.family import asked_families
    from vst_annotator.features.table import write_feature_table
    from vst_annotator.files import require_other_file
    from vst_annotator.io.cases import read_case

    chosen = asked_families(families)
    if output.suffix.lower() != ".csv":
        raise OutputError(f"Features are written as CSV, so the name must end in .csv, unlike {output}.")
    require_other_file(output)
    case = read_case(
        image,
        masks,
        roles=role,
        split=not no_split,
        case_id=case_id,
        pixel_mm=pixel_mm,
        series=series,
        frame=frame,
        modality=modality,
    )
    if not masks:
        case = whole_image(case)
    if not case.lesions:
        raise InputError("The masks hold no lesion. Name one with --role lesion=SEGMENT.")
    write_feature_table(output, case, chosen)
    for note in case.notes:
        print(f"vst: {note}", file=sys.stderr)
