"""`vst segment`"""

from pathlib import Path

import click

from vst_annotator.cli import options


@click.command
@options.image
@options.labelmap
@options.pack()
@options.series
@options.frame
def segment(image: Path, output: Path, pack: str, series: str | None, frame: int | None) -> None:
    """Find the liver, or another pack's organ, on a CT without masks, and write it as label 1."""
    from vst_annotator.errors import InputError, NotAssessable
    from vst_annotator.files import require_other_file
    from vst_annotator.io.cases import read_image
    from vst_annotator.io.volumes.writing import write_labelmap
    from vst_annotator.packs.organ_finding import find_organ_outline
    from vst_annotator.packs.storage import load_pack

    require_other_file(output, [image])
    loaded = load_pack(pack)
    name = loaded.organ.words if loaded.organ else "organ"
    scan = read_image(image, series=series, frame=frame)
    try:
        organ = find_organ_outline(scan, loaded)
    except NotAssessable as reason:
        raise InputError(f"No {name} was found in {image}. {reason}") from reason
    write_labelmap(output, scan, {1: organ})
    volume_ml = organ.count * scan.grid.voxel_volume_mm3 / 1000
    print(f"1 {name}, {volume_ml:,.0f} mL. The outline is automatic: check it before you rely on it.")
