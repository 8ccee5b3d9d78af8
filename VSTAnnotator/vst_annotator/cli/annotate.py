"""`vst annotate`"""

from pathlib import Path
from typing import Annotated

import typer

from vst_annotator.cli import options
from vst_annotator.cli.findings import print_findings
from vst_annotator.errors import InputError

_PHASES = "unenhanced, arterial, portal or delayed"


def annotate(
    image: options.ImageArgument,
    masks: options.MaskArguments = None,
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A report to write; repeat for several. The extension picks the format: "
            ".ttl, .rdf, .jsonld, .json, .csv, .html, .txt or .dcm.",
        ),
    ] = None,
    pack: options.PackOption = "liver-ct",
    role: options.RoleOptions = None,
    no_split: options.NoSplitOption = False,
    phase: Annotated[
        str | None, typer.Option("--phase", metavar="PHASE", help=f"The phase of IMAGE: {_PHASES}.")
    ] = None,
    phase_image: Annotated[
        list[str] | None,
        typer.Option("--phase-image", metavar="PHASE=FILE", help="A further phase of the same study."),
    ] = None,
    box: Annotated[
        list[str] | None,
        typer.Option(
            "--box",
            metavar="I,J,K,I,J,K",
            help="Outline a lesion in a box: two opposite corners, as voxel indices of IMAGE from 0.",
        ),
    ] = None,
    box_mm: Annotated[
        list[str] | None,
        typer.Option("--box-mm", metavar="L,P,S,L,P,S", help="The same, with the corners in LPS mm."),
    ] = None,
    case_id: Annotated[
        str | None,
        typer.Option("--case-id", help="The case's name in reports. Default: a hash of the image."),
    ] = None,
    pixel_mm: options.PixelOption = None,
    series: options.SeriesOption = None,
    frame: options.FrameOption = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Do not print the findings.")] = False,
) -> None:
    """Propose terms for each outlined lesion, print the findings and write reports."""
    from vst_annotator.imaging.reading import read_case
    from vst_annotator.packs.storage import load_pack
    from vst_annotator.reports import annotation
    from vst_annotator.reports.formats import check_outputs, write_report

    masks, outputs = masks or [], output or []
    phase_files = [assignment.partition("=")[2] for assignment in phase_image or []]
    loaded = load_pack(pack)
    if not (masks or box or box_mm or loaded.describes_whole_images):
        raise InputError(
            f"The pack {pack} describes outlined lesions. Give a MASK after the image, or --box."
        )
    check_outputs(outputs, [image, *masks, *phase_files, *loaded.folder.iterdir()])
    case = read_case(
        image,
        masks,
        roles=role or (),
        split=not no_split,
        phase=phase,
        phase_images=phase_image,
        case_id=case_id,
        pixel_mm=pixel_mm,
        series=series,
        frame=frame,
    )
    if box or box_mm:
        from vst_annotator.outlines.box import parse_box, with_boxed_lesion

        boxes = [parse_box(text, case.image) for text in box or ()] + [
            parse_box(text) for text in box_mm or ()
        ]
        for corners_mm in boxes:
            case = with_boxed_lesion(case, corners_mm)
    check_outputs(outputs, case.image.dicom_files, case)
    report = annotation.annotate(case, loaded)
    for path in outputs:
        write_report(report, path, case)
    if not quiet:
        print_findings(report)
