"""The 26-connected islands of a Region."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.labels import label_regions
from vst_annotator.case.limits import check_lesion_count

# The most that a fragment has of the largest part's voxels, and its widest gap over that part's length.
# They hold the pieces of each of LIDC-IDRI's nodules, as the majority of its readers outlined them.
_FRAGMENTS = ((0.5, 0.25), (0.25, 0.4), (0.02, 0.6))


def islands(region: Region) -> list[Region]:
    """Largest first; equal ones in the order of their position."""
    found: list[Region] = []
    for block in _blocks(region) if region.count else ():
        found += _label(block)
        check_lesion_count(len(found))
    return sorted(found, key=largest_first)


def are_one_lesion(parts: Sequence[Region], grid: Grid) -> bool:
    """Whether all but the largest are its fragments, as a vote among readers or a slip of the brush leaves.

    A fragment lies near the largest part, and the smaller it is the farther it may lie.
    """
    from scipy.spatial import KDTree

    if len(parts) < 2:
        return True
    main, *others = sorted(parts, key=largest_first)
    length_mm = np.max(np.multiply(main.voxels.shape, grid.spacing_mm)[np.array(grid.shape) > 1])
    tree = KDTree(main.indices() * grid.spacing_mm)
    for part in others:
        gap_mm = tree.query(part.indices() * grid.spacing_mm)[0].min()
        if not any(
            part.count <= share * main.count and gap_mm <= reach * length_mm for share, reach in _FRAGMENTS
        ):
            return False
    return True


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
