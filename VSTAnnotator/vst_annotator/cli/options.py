"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ImageArgument = Annotated[
    Path, typer.Argument(metavar="IMAGE", help="NRRD, NIfTI, MetaImage, a DICOM folder or a picture.")
]
MaskArguments = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[MASK]...", help="Label maps, segmentations, or a folder of masks."),
]
PackOption = Annotated[str, typer.Option("--pack", metavar="PACK", help="A built-in name or a path.")]
RoleOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--role",
        metavar="ROLE=SEGMENT",
        help="Say what a segment is, such as liver=1 or lesion=2. SEGMENT is a label value, a name, or * "
        "for every label left, with FILE: in front where there are several masks.",
    ),
]
NoSplitOption = Annotated[
    bool, typer.Option("--no-split", help="Treat a segment as one lesion, even if it has several islands.")
]
PixelOption = Annotated[
    float | None, typer.Option("--pixel-mm", help="The pixel size of a picture that has no spacing.")
]
SeriesOption = Annotated[
    str | None, typer.Option("--series", help="Which series of a DICOM folder, if it holds several.")
]
FrameOption = Annotated[int | None, typer.Option("--frame", help="Which frame of a 4D volume, from 1.")]
StoreOption = Annotated[Path, typer.Option("--store", metavar="DIR", help="The folder of the store.")]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", metavar="N", min=1, help="Cases at a time. Default: one per core.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="URL", help="Run on this Dask cluster, such as tcp://host:8786."),
]
LabelmapOption = Annotated[
    Path,
    typer.Option(
        "--output", "-o", metavar="LABELMAP", help="The label map to write: .nrrd, .nii(.gz) or .mha."
    ),
]
