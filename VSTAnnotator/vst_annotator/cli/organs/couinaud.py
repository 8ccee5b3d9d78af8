"""`vst couinaud`"""

from pathlib import Path

import click

from vst_annotator.cli import options


@click.command
@click.argument("liver_mask", type=options.PATH, help="A mask in which any value but 0 is liver.")
@options.labelmap
def couinaud(liver_mask: Path, output: Path) -> None:
    """Estimate the Couinaud segments from a liver's outline, and write them as labels 1 to 8."""
    from vst_annotator.case.geometry import Region
    from vst_annotator.errors import InputError
    from vst_annotator.files import require_other_file
    from vst_annotator.io.cases import read_image, read_labels
    from vst_annotator.io.volumes.writing import write_labelmap
    from vst_annotator.organs.liver.couinaud import SEGMENT_NAMES, estimate_segments

    require_other_file(output, [liver_mask])
    image = read_image(liver_mask, frame=1)  # Only for its grid: a segmentation may have several layers.
    liver = Region.union(*read_labels(liver_mask, image).values())
    if not liver.count:
        raise InputError(f"The mask {liver_mask} is empty.")
    regions = estimate_segments(liver, image.grid).regions()
    write_labelmap(output, image, regions)
    for number, region in regions.items():
        volume_ml = region.count * image.grid.voxel_volume_mm3 / 1000
        print(f"{SEGMENT_NAMES[number - 1]:>4} {volume_ml:6.0f} mL {region.count / liver.count:5.0%}")
