"""`vst demo`"""

from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.cli.findings import print_findings

REPORT_NAMES = ("report.html", "report.txt", "report.ttl", "report.json", "lesions.csv")


@click.command
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    default="vst-demo",
    metavar="DIR",
    help="The folder for the phantom and its reports.",
)
@click.option(
    "--cohort", is_flag=True, help="Draw 60 labelled lesions to train on instead, with two workbooks."
)
def demo(output: Path, cohort: bool) -> None:
    """Draw a liver phantom, annotate it, print the findings and write the reports."""
    if cohort:
        _draw_cohort(output)
    else:
        _annotate_phantom(output)


def _draw_cohort(output: Path) -> None:
    from vst_annotator.organs.liver.simulation.cohort import write_cohort

    training, outside = write_cohort(output)
    click.echo(f"Wrote {training} and {outside}. To train a pack and validate it:")
    click.echo(f"  vst train {training} --terms border,contrast --ordinal contrast -o my-pack")
    click.echo(f"  vst evaluate {outside} --pack my-pack -o figures.csv")


def _annotate_phantom(output: Path) -> None:
    from vst_annotator.case.geometry import Region
    from vst_annotator.case.organ_type import LESION
    from vst_annotator.io.volumes.writing import write_image, write_labelmap
    from vst_annotator.organs.liver.simulation.phantom import demo_case
    from vst_annotator.packs.storage import load_pack
    from vst_annotator.reports.annotation import annotate
    from vst_annotator.reports.formats import check_outputs, write_report

    reports = [output / f"phantom_{name}" for name in REPORT_NAMES]
    check_outputs(reports, [])
    case = demo_case()
    image, masks = output / "phantom_ct.nrrd", output / "phantom_masks"
    write_image(image, case.image)
    lesions = Region.union(*(lesion.region for lesion in case.lesions))
    for role, region in {LESION: lesions, **case.anatomy}.items():
        write_labelmap(masks / f"{role}.nrrd", case.image, {1: region})
    report = annotate(case, load_pack("liver-ct"))
    for path in reports:
        write_report(report, path, case)
    print_findings(report, most_lesions=1)
    click.echo(f"\nOpen {reports[0]} to see the lesions. The same terms come from:")
    click.echo(f"  vst annotate {image} {masks} --phase portal")
