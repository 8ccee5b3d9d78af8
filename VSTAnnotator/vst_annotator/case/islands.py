"""The 26-connected islands of a Region."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region
from vst_annotator.case.labels import label_regions
from vst_annotator.case.limits import check_lesion_count


def islands(region: Region) -> list[Region]:
    """Largest first; equal ones in the order of their position."""
    found: list[Region] = []
    for block in _blocks(region) if region.count else ():
        found += _label(block)
        check_lesion_count(len(found))
    return sorted(found, key=largest_first)


def largest_first(region: Region) -> tuple[int, tuple[int, ...], str]:
    return -region.count, region.start, region.digest


def _blocks(region: Region) -> Iterator[Region]:
    """Parts with an empty plane between them: scattered lesions never cost a label image of the scan."""
    pending = [region]
    while pending:
        block = pending.pop()
        for axis, others in enumerate(((1, 2), (0, 2), (0, 1))):
            edges = np.flatnonzero(np.diff(block.voxels.any(axis=others), prepend=False, append=False))
            if len(edges) > 2:
                for low, high in edges.reshape(-1, 2):
                    part = block.voxels[(slice(None),) * axis + (slice(low, high),)]
                    pending.append(Region.of(part, block.start + low * (np.arange(3) == axis)))
                break
        else:
            yield block


def _label(block: Region) -> list[Region]:
    labels, count = ndimage.label(block.voxels, np.ones((3, 3, 3)))
    if count == 1:
        return [block]
    check_lesion_count(count)
    return list(label_regions(labels, block.start).values())
