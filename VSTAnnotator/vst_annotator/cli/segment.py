"""`vst segment`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from vst_annotator.cli import options
from vst_annotator.cli.prompts import PromptedCommand, TypedPrompts, read_prompts
from vst_annotator.errors import InputError, NoLesionError

if TYPE_CHECKING:
    from vst_annotator.case.case import Case, Lesion

_FIRST_LESION = 2  # The organ is 1.


@click.command(cls=PromptedCommand)
@options.image
@options.labelmap
@options.pack()
@options.pixel_mm
@options.series
@options.frame
@options.modality
def segment(
    image: Path,
    prompts: TypedPrompts,
    output: Path,
    pack: str,
    pixel_mm: float | None,
    series: str | None,
    frame: int | None,
    modality: str | None,
) -> None:
    """Outline the liver as label 1, and lesions as 2, 3, ... from a point, an axis or a box each."""
    from vst_annotator.case.assembly import with_lesion
    from vst_annotator.case.organ_type import LESION
    from vst_annotator.files import require_other_file
    from vst_annotator.io.cases import read_case
    from vst_annotator.io.volumes.writing import write_labelmap
    from vst_annotator.packs.organ_finding import with_found_organ
    from vst_annotator.packs.prompting import new_lesion
    from vst_annotator.packs.storage import load_pack

    require_other_file(output, [image])
    loaded = load_pack(pack)
    case = read_case(
        image, pixel_mm=pixel_mm, series=series, frame=frame, modality=modality, organ=loaded.organ
    )
    lesions, refusals = {}, {}
    for label, prompt in enumerate(read_prompts(prompts, case.image), _FIRST_LESION):
        try:
            lesions[label] = new_lesion(case, prompt, loaded)
            case = with_lesion(case, lesions[label])
        except NoLesionError as reason:
            refusals[label] = f"{' '.join(prompts[label - _FIRST_LESION])}: {reason}"
    if refusals and not lesions:
        raise NoLesionError(" ".join(refusals.values()))

    case = with_found_organ(case, loaded)
    why_no_organ = case.why_no_organ or f"The pack {loaded.manifest.name!r} cannot find an organ by itself."
    no_organ = f"No {loaded.organ.words if loaded.organ else 'organ'} was found in {image}. {why_no_organ}"
    if case.organ is None and not lesions:
        raise InputError(no_organ)
    regions = {label: lesion.region for label, lesion in lesions.items()}
    roles = dict.fromkeys(lesions, LESION)
    if case.organ is not None:
        regions, roles = {1: case.organ} | regions, {1: case.organ_type.name} | roles
    write_labelmap(output, case.image, regions, roles)

    if case.organ is None:
        print(f"Label 1 is empty. {no_organ}")
    else:
        volume_ml = case.organ.count * case.image.grid.voxel_volume_mm3 / 1000
        print(f"1 {case.organ_type.words}, {volume_ml:,.0f} mL.")
    for label, lesion in lesions.items():
        _print_lesion(case, label, lesion)
    for label, refusal in refusals.items():
        click.echo(f"Label {label} is empty. {refusal}", err=True)
    print("The outlines are automatic: check them before you rely on them.")


def _print_lesion(case: Case, label: int, lesion: Lesion) -> None:
    """Doubts go to standard error, where a script's user still sees them."""
    import math

    from vst_annotator.measure.axes import lesion_axes
    from vst_annotator.packs.flags import flags

    grid = case.image.grid
    length = math.dist(*lesion_axes(lesion.region, grid)[0])
    size = f"{length:.0f} {'mm' if case.image.calibrated else 'pixels'}"
    if case.image.calibrated and grid.shape[0] > 1:
        size += f", {lesion.region.count * grid.voxel_volume_mm3 / 1000:,.1f} mL"
    print(f"{label} lesion, {size}.")
    for flag in flags(case, lesion):
        click.echo(f"Check label {label}: {flag.text}", err=True)
