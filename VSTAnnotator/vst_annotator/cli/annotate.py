"""`vst annotate`"""

from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.cli.findings import print_findings
from vst_annotator.cli.prompts import PromptedCommand, TypedPrompts, read_prompts
from vst_annotator.errors import InputError


@click.command(cls=PromptedCommand)
@options.image
@options.masks
@click.option(
    "-o",
    "--output",
    "outputs",
    type=options.PATH,
    multiple=True,
    metavar="FILE",
    help="A report to write; repeat for several. The extension picks the format: .ttl, .rdf, .jsonld, "
    ".json, .csv, .html, .pdf, .txt, .dcm or .pdf.dcm.",
)
@options.pack()
@options.role
@options.no_split
@click.option("--phase", metavar="PHASE", help="The phase of IMAGE: unenhanced, arterial, portal or delayed.")
@click.option(
    "--phase-image",
    multiple=True,
    metavar="PHASE=FILE",
    help="A further phase of the same study. If FILE holds several, add :SERIES or :FRAME.",
)
@click.option("--case-id", help="The case's name in reports. Default: a hash of the image.")
@click.option("--patient-id", help="Who the patient is, if IMAGE does not say. Reports hold a pseudonym.")
@click.option(
    "--study-date", metavar="YYYY-MM-DD", help="The study's date, if IMAGE has none. Reports hold it shifted."
)
@click.option("--identified", is_flag=True, help="Write the patient's name and ID, and the true date.")
@options.pixel_mm
@options.series
@options.frame
@options.modality
# Accepted, but one case takes less time than processes take to start.
@click.option("--jobs", type=click.IntRange(1), expose_value=False, hidden=True)
@click.option("-q", "--quiet", is_flag=True, help="Do not print the findings.")
def annotate(
    image: Path,
    masks: tuple[Path, ...],
    outputs: tuple[Path, ...],
    pack: str,
    role: tuple[str, ...],
    no_split: bool,
    phase: str | None,
    phase_image: tuple[str, ...],
    prompts: TypedPrompts,
    case_id: str | None,
    patient_id: str | None,
    study_date: str | None,
    identified: bool,
    pixel_mm: float | None,
    series: str | None,
    frame: int | None,
    modality: str | None,
    quiet: bool,
) -> None:
    """Propose terms for each lesion that is outlined or pointed out, print the findings and write reports."""
    from vst_annotator.case.case import with_why_no_organ
    from vst_annotator.io.cases import read_case
    from vst_annotator.packs.organ_finding import with_found_organ
    from vst_annotator.packs.storage import load_pack
    from vst_annotator.reports import annotation
    from vst_annotator.reports.formats import check_outputs, write_report
    from vst_annotator.review.given_axes import with_given_axes

    phase_files = [assignment.partition("=")[2] for assignment in phase_image]
    check_outputs(outputs, [image, *masks, *phase_files])
    loaded = load_pack(pack)
    bare = not (masks or prompts or loaded.describes_whole_images)
    needs_mask = f"The pack {pack} describes outlined lesions. Give a MASK, or --point, --axis or --box."
    if bare and ((forgotten := _outlines_beside(image)) or not loaded.manifest.organ_finder):
        raise InputError(needs_mask + forgotten)
    case = read_case(
        image,
        masks,
        roles=role,
        split=not no_split,
        phase=phase,
        phase_images=phase_image,
        case_id=case_id,
        pixel_mm=pixel_mm,
        series=series,
        frame=frame,
        modality=modality,
        patient_id=patient_id,
        study_date=study_date,
        organ=loaded.organ,
    )
    if bare:
        case = with_found_organ(case, loaded)
        if case.organ is None:
            raise InputError(with_why_no_organ(case, needs_mask))
    if prompts:
        from vst_annotator.packs.prompting import with_prompted_lesions

        case = with_prompted_lesions(case, read_prompts(prompts, case.image), loaded)
    check_outputs(outputs, [*case.image.dicom_files, *loaded.folder.iterdir()], case)
    report = with_given_axes(annotation.annotate(case, loaded), case)
    for path in outputs:
        write_report(report, path, case, identified)
    if not quiet:
        print_findings(report)


def _outlines_beside(image: Path) -> str:
    """Names the outlines that a planning system exported into the series' folder."""
    from vst_annotator.io.dicom.references import outline_files

    files = outline_files(image) if image.is_dir() else []
    return f" These hold outlines: {', '.join(map(str, files[:5]))}." if files else ""
