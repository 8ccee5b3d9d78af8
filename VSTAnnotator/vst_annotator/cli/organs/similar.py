"""`vst similar`"""

from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.words import counted


@click.command
@options.image
@options.masks
@options.labelmap
@options.role
@click.option(
    "--lesion", metavar="ID", help="Keep only candidates that are dark, or bright, as this lesion is."
)
@click.option("--in-plane", is_flag=True, help="Keep to the slice on which the lesion is widest.")
@click.option("--method", default="default", help="default, or paper for the published method.")
@options.pixel_mm
@options.series
@options.frame
def similar(
    image: Path,
    masks: tuple[Path, ...],
    output: Path,
    role: tuple[str, ...],
    lesion: str | None,
    in_plane: bool,
    method: str,
    pixel_mm: float | None,
    series: str | None,
    frame: int | None,
) -> None:
    """Search the liver for lesions that are not outlined. Writes one label per candidate, the best as 1."""
    from vst_annotator.errors import InputError
    from vst_annotator.files import require_other_file
    from vst_annotator.io.cases import read_case
    from vst_annotator.io.volumes.writing import write_labelmap
    from vst_annotator.organs.liver.similar import find_similar
    from vst_annotator.packs.organ_finding import with_found_organ
    from vst_annotator.packs.storage import load_pack

    require_other_file(output, [image, *masks])
    case = read_case(image, masks, roles=role, pixel_mm=pixel_mm, series=series, frame=frame)
    if case.organ is None:
        case = with_found_organ(case, load_pack("liver-ct"))
    lesions = {outlined.id: outlined for outlined in case.lesions}
    if lesion and lesion not in lesions:
        raise InputError(f'There is no lesion "{lesion}". The lesions are: {", ".join(lesions) or "none"}.')
    candidates = find_similar(case, lesions.get(lesion or ""), method=method, in_plane=in_plane)
    write_labelmap(output, case.image, {label: found.region for label, found in enumerate(candidates, 1)})
    where = " in the automatic liver" if case.automatic_organ else ""
    print(f"{counted(len(candidates), 'candidate')}{where}.")
    grid = case.image.grid
    for label, found in enumerate(candidates, 1):
        place = ", ".join(f"{mm:.0f}" for mm in grid.to_world(found.region.centroid))
        size = f"{found.region.count * grid.voxel_volume_mm3 / 1000:7.2f} mL at LPS {place} mm"
        print(f"{label:4}  score {found.score:.2f}  {size if case.image.calibrated else ''}")
