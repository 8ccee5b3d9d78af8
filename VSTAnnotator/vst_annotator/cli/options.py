"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from vst_annotator.registry import default_pack

PATH = click.Path(path_type=Path)
MASKS_HELP = "Label maps, segmentations, or a folder of masks."

image = click.argument(
    "image", type=PATH, help="NRRD, NIfTI, MetaImage, a DICOM folder or ZIP, or a picture."
)
masks = click.argument("masks", type=PATH, nargs=-1, metavar="[MASK]...", help=MASKS_HELP)
role = click.option(
    "--role",
    multiple=True,
    metavar="ROLE=SEGMENT",
    help="Say what a segment is, such as liver=1 or lesion=2. SEGMENT is a label value, a name, or * "
    "for every label left, with FILE: in front where there are several masks.",
)
columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=HEADER",
    help="Say which of the table's headers is a column or a term, such as case_id=Number.",
)
no_split = click.option(
    "--no-split", is_flag=True, help="Treat a segment as one lesion, even if it has several islands."
)
pixel_mm = click.option("--pixel-mm", type=float, help="The pixel size of a picture that has no spacing.")
series = click.option("--series", help="Which series of a DICOM folder, if it holds several.")
frame = click.option("--frame", type=int, help="Which frame of a 4D volume, from 1.")
modality = click.option(
    "--modality",
    help="The modality, such as CT or MR, if the file does not say. Only CT is measured in HU.",
)
store = click.option("--store", type=PATH, required=True, metavar="DIR", help="The folder of the store.")
jobs = click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="How many cases to run at a time. Default: one per core.",
)
minutes = click.option("--minutes", default=30.0, help="Stop a case that takes longer than this.")
scheduler = click.option(
    "--scheduler", metavar="URL", help="Run on this Dask cluster, such as tcp://host:8786."
)
labelmap = click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    metavar="LABELMAP",
    help="The label map to write: .nrrd, .nii(.gz) or .mha.",
)
csv_file = click.option("-o", "--output", type=PATH, metavar="FILE.csv", help="Write all rows to this file.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print all rows as CSV.")
ordinal = click.option("--ordinal", multiple=True, metavar="A,B", help="The terms whose values are grades.")
vocabulary = click.option(
    "--vocabulary", type=PATH, metavar="FILE", help="A table of the terms' values, meanings and codes."
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The seed of every random choice."
)


def paths(name: str, metavar: str, text: str) -> Callable[[Any], Any]:
    """An argument of one path or more."""
    return click.argument(name, type=PATH, nargs=-1, required=True, metavar=metavar, help=text)


def pack(default: str | None = None) -> Callable[[Any], Any]:
    return click.option(
        "--pack",
        default=default or default_pack(),
        metavar="PACK",
        help="A built-in pack's name, or a pack's folder.",
    )
