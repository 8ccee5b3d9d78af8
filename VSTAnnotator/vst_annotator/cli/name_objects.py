"""`vst name-objects`"""

from itertools import count
from pathlib import Path

import click

from vst_annotator.cli import options


@click.command
@click.argument("example", type=options.PATH, help="A mask with a label for each object.")
@click.argument(
    "mask", type=options.PATH, help="The mask to label. Its objects must be laid out as in EXAMPLE."
)
@options.labelmap
def name_objects(example: Path, mask: Path, output: Path) -> None:
    """Give a mask's objects the labels that they have in an example, by where they lie from one another."""
    from vst_annotator.case.islands import islands
    from vst_annotator.files import require_other_file
    from vst_annotator.io.cases import read_image, read_labels
    from vst_annotator.io.masks import read_segments
    from vst_annotator.io.volumes.writing import write_labelmap
    from vst_annotator.outlines import naming

    require_other_file(output, [example, mask])
    model, image = read_image(example, frame=1), read_image(mask, frame=1)
    known, objects = read_labels(example, model), list(read_labels(mask, image).values())
    titles = [segment.title for segment in read_segments(example, model) if segment.region.count]
    objects = islands(objects[0]) if len(objects) == 1 else objects
    namings = naming.name_objects(objects, image.grid, list(known.values()), model.grid)
    spare, named = count(max(known) + 1), {}
    for region, found in zip(objects, namings, strict=True):
        if found.example is None:
            label, text = next(spare), f"no name: {found.reason}"
        else:
            label, text = (
                list(known)[found.example],
                f"{titles[found.example]}, proposed: {found.agreement:.0%} of its relations agree",
            )
        named[label] = region
        print(f"{label:4}  {text}")
    write_labelmap(output, image, dict(sorted(named.items(), key=lambda item: -item[1].count)))
