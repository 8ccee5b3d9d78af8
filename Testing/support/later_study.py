"""A later study made from an earlier one's masks, so that the true pairs are known."""

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.organs.liver.roles import Role

PAD = 14


def later_study(case, seed, *, removed=7, added=7, grown=10, deformation_mm=8.0, liver=True):
    """The case shifted by up to 100 mm, turned, scaled and bent, with lesions removed, added and grown.

    Also gives each new lesion's earlier ID (None if added), and the earlier IDs of the grown ones.
    """
    rng = np.random.default_rng(seed)
    grid = case.image.grid
    spacing = np.array(grid.spacing_mm)
    shape = tuple(np.add(grid.shape, 2 * PAD))
    box = tuple(slice(-PAD, size + PAD) for size in grid.shape)
    labels = case.organ.within(box).astype(np.int16)
    order = rng.permutation(len(case.lesions))
    for index in order[removed : removed + grown]:
        region = case.lesions[index].region
        near = tuple(slice(a.start - 4, a.stop + 4) for a in region.box)
        view = labels[tuple(slice(a.start + PAD, a.stop + PAD) for a in near)]
        view[ndimage.distance_transform_edt(~region.within(near), spacing) <= 3] = index + 2
    for index in order[removed:]:
        region = case.lesions[index].region
        labels[tuple(slice(a.start + PAD, a.stop + PAD) for a in region.box)][region.voxels] = index + 2
    for label in range(len(case.lesions) + 2, len(case.lesions) + 2 + added):
        _add_ball(labels, label, spacing, rng)

    axes = [
        (np.arange(n, dtype=np.float32) - n / 2) * np.float32(s) for n, s in zip(shape, spacing, strict=True)
    ]
    position = np.meshgrid(*axes, indexing="ij", sparse=True)
    angle, scale = np.radians(rng.uniform(-5, 5)), rng.uniform(-0.04, 0.04)
    turn = (0, -angle * position[2], angle * position[1])
    source = np.empty((3, *shape), np.float32)
    for axis in range(3):
        first, second = (
            np.sin(position[(axis + step) % 3] * 2 * np.pi / 200 + rng.uniform(0, 7)) for step in (1, 2)
        )
        moved = position[axis] * (1 + scale) + turn[axis] + deformation_mm * (first + second) / 2
        source[axis] = moved / spacing[axis] + shape[axis] / 2
    labels = ndimage.map_coordinates(labels, source, order=0)

    origin = grid.to_world([-PAD] * 3) + rng.uniform(-100, 100, 3)
    image = Image(np.zeros(shape, np.int16), Grid(shape, tuple(origin.tolist()), grid.steps_mm))
    lesions, truth = [], {}
    for index, found in enumerate(ndimage.find_objects(labels)[1:]):
        if found:
            lesions.append(Lesion.of(Region.of(labels[found] == index + 2, [a.start for a in found])))
            truth[lesions[-1].id] = case.lesions[index].id if index < len(case.lesions) else None
    anatomy = {Role.LIVER: Region.of(labels > 0)} if liver else {}
    grown_ids = {case.lesions[index].id for index in order[removed : removed + grown]}
    return Case("later", image, tuple(lesions), anatomy), truth, grown_ids


def _add_ball(labels, label, spacing, rng):
    while True:
        reach = np.ceil((radius := rng.uniform(3, 8)) / spacing).astype(int) + 1
        centre = rng.integers(reach, labels.shape - reach)
        view = labels[tuple(map(slice, centre - reach, centre + reach + 1))]
        if (view == 1).all():
            offsets = np.ogrid[tuple(map(slice, -reach, reach + 1))]
            view[sum((x * s) ** 2 for x, s in zip(offsets, spacing, strict=True)) <= radius**2] = label
            return


def share_right(pairs, earlier, truth):
    """Of the earlier lesions, and of the added: the share with exactly the true partner, or truly none."""
    partner = {old: (new,) for new, old in truth.items() if old}
    found = {old: pair.current for pair in pairs for old in pair.earlier}
    alone = {new for pair in pairs if not pair.earlier for new in pair.current}
    return (
        np.mean([found[lesion.id] == partner.get(lesion.id, ()) for lesion in earlier.lesions]),
        np.mean([new in alone for new, old in truth.items() if not old]),
    )
