"""`vst refine`"""

from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.words import counted


@click.command
@options.image
@click.argument(
    "rough_mask", type=options.PATH, help="Each label is an object, or a class of separate objects."
)
@options.labelmap
@click.option("--pack", metavar="PACK", help="A pack that vst learn-outlines has made.")
@click.option("--liver", type=options.PATH, metavar="FILE", help="A liver mask, to keep lesions within it.")
@click.option("--in-plane", is_flag=True, help="Do not follow an outline through the slices.")
@click.option(
    "--method",
    default="default",
    help="default; paper, for the published method; or plain, for a snake on edges alone.",
)
@click.option(
    "--table", type=options.PATH, metavar="FILE", help="A CSV of each object's class, size and overlap."
)
@click.option("--summary", type=options.PATH, metavar="FILE", help="A CSV of each class's count and share.")
@click.option(
    "--report", type=options.PATH, metavar="FILE", help="A report, as vst annotate writes. Needs --pack."
)
@click.option(
    "--compare",
    type=options.PATH,
    metavar="FILE",
    help="Outlines to measure overlap with. Default: the rough ones.",
)
@click.option(
    "--pathological",
    multiple=True,
    metavar="CLASS",
    help="A class that counts as pathological. Default: all but those called normal or healthy.",
)
@options.pixel_mm
@options.series
@options.frame
def refine(
    image: Path,
    rough_mask: Path,
    output: Path,
    pack: str | None,
    liver: Path | None,
    in_plane: bool,
    method: str,
    table: Path | None,
    summary: Path | None,
    report: Path | None,
    compare: Path | None,
    pathological: tuple[str, ...],
    pixel_mm: float | None,
    series: str | None,
    frame: int | None,
) -> None:
    """Turn rough outlines into exact ones, and measure and classify the objects."""
    from dataclasses import replace

    from vst_annotator.case.case import Lesion
    from vst_annotator.case.islands import islands
    from vst_annotator.errors import InputError
    from vst_annotator.files import require_other_file
    from vst_annotator.io.cases import read_case, read_labels
    from vst_annotator.io.tables.csv_files import write_csv
    from vst_annotator.io.volumes.writing import write_labelmap
    from vst_annotator.outlines.refining import joined_by_label, refine_labels, rough_objects
    from vst_annotator.packs.outlining import NO_PACK, outliner_of
    from vst_annotator.packs.storage import load_pack
    from vst_annotator.reports import slide_tables
    from vst_annotator.reports.annotation import annotate
    from vst_annotator.reports.formats import check_outputs, write_report

    outputs = [path for path in (output, table, summary, report) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two outputs have the same name.")
    for path in outputs:
        require_other_file(path, filter(None, (image, rough_mask, liver, compare)))
    if report and not pack:
        raise InputError("--report needs --pack.")
    check_outputs([report] if report else [])
    loaded = load_pack(pack) if pack else NO_PACK
    diseased = slide_tables.pathological_classes(loaded.terms, pathological)
    masks = {"liver": liver} if liver else {}
    case = read_case(image, role_masks=masks, pixel_mm=pixel_mm, series=series, frame=frame)
    if not (rough := read_labels(rough_mask, case.image)):
        raise InputError(f"The mask {rough_mask} is empty.")
    objects = rough_objects(rough, case.image.grid)
    others = list(objects.values())
    if compare:
        others = [part for region in read_labels(compare, case.image).values() for part in islands(region)]
    refined = refine_labels(case, objects, outliner=outliner_of(loaded), follow=not in_plane, method=method)
    write_labelmap(output, case.image, joined_by_label(refined))

    lesions = (Lesion.of(region, f"Label {label}", str(label)) for (label, _), region in refined.items())
    case = replace(case, lesions=tuple(lesions))
    findings = annotate(case, loaded)
    totals = list(slide_tables.summary_rows(findings, diseased))
    if table:
        write_csv(table, slide_tables.OBJECT_COLUMNS, slide_tables.object_rows(findings, others))
    if summary:
        write_csv(summary, slide_tables.SUMMARY_COLUMNS, totals)
    if report:
        write_report(findings, report, case)
    print(f"Refined {counted(len(refined), 'object')}. Wrote {output}.")
    for row in totals[:-1]:
        share = f"  {row['share']:4.0%}, proposed" if row.get("share") is not None else ""
        print(f"{row['count']:5}  {row['class']}{share}")
