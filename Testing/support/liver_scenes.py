"""Real livers with simulated lesions that resemble one another, for training and scoring the search."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Grid, Region, box_between
from vst_annotator.case.image import Image
from vst_annotator.io.cases import read_case
from vst_annotator.measure.morphology import dilate, erode
from vst_annotator.organs.liver.roles import Role
from vst_annotator.organs.liver.simulation.fields import smooth_noise
from vst_annotator.organs.liver.simulation.lesion import Design, Ripple
from vst_annotator.organs.liver.simulation.phantom import insert

CASES = ("lits_000", "lits_056", "lits_117", "crlm_1100")


def real_case(data, name):
    folder = data / "liver-ct"
    return read_case(folder / f"{name}_ct.nrrd", folder / f"{name}_seg.nrrd", roles=["liver=1", "lesion=2"])


def real_scene(case, primary=0):
    """The case with one lesion outlined, and the regions of the others."""
    given = case.lesions[primary]
    return replace(case, lesions=(given,)), [other.region for other in case.lesions if other is not given]


def simulated_scene(case, rng, bright=False, count=16):
    """The case with one drawn lesion outlined (first) beside its real ones, and the other drawn lesions."""
    grid, whole = case.image.grid, box_between((0, 0, 0), case.image.grid.shape)
    liver = case.organ.within(whole)
    contrast_hu = rng.uniform(30, 80) if bright else -np.exp(rng.uniform(np.log(25), np.log(100)))
    inner = np.argwhere(erode(liver[:, ::2, ::2], np.multiply(grid.spacing_mm, (1, 2, 2)), 3)) * (1, 2, 2)
    places = grid.to_world(rng.choice(inner, 60 * count))
    taken = grid.to_world(np.vstack([lesion.region.indices()[::3] for lesion in case.lesions]))
    room_mm = KDTree(taken).query(places, distance_upper_bound=40)[0]
    change, regions = np.zeros(grid.shape, np.float32), []
    for number, place in enumerate(places):
        radius_mm = np.exp(rng.uniform(np.log(4), np.log(18))) if regions else rng.uniform(8, 18)
        hu = contrast_hu * (rng.uniform(0.6, 1.25) if regions else 1)
        if len(regions) < count and room_mm[number] > 1.3 * radius_mm + 3:
            drawn = insert(change, grid, place, _design(rng, radius_mm, hu))
            regions.append(Region.of(drawn.voxels & liver[drawn.box], drawn.start))
            room_mm = np.minimum(room_mm, np.linalg.norm(places - place, axis=1) - 1.3 * radius_mm)
    voxels = case.image.voxels + liver * change
    image = replace(case.image, voxels=voxels)
    return replace(case, image=image, lesions=(Lesion.of(regions[0]), *case.lesions)), regions[1:]


def degraded(case, rng):
    """With more noise, and a liver mask that is loose, tight or shifted, as other people's are."""
    grid = case.image.grid
    noise = rng.uniform(0, 14) * smooth_noise(rng, grid.shape, (0, 0.6, 0.6))
    liver = case.organ.within(box_between((0, 0, 0), grid.shape))
    liver = (dilate if rng.random() < 0.7 else erode)(liver, grid.spacing_mm, rng.uniform(0, 2))
    liver = ndimage.shift(liver, np.rint(rng.uniform(-1.5, 1.5, 3) / grid.spacing_mm), order=0)
    image = replace(case.image, voxels=case.image.voxels + noise)
    return replace(case, image=image, anatomy={Role.LIVER: Region.of(liver)})


def thickened(case, truth, rng):
    """As if scanned in slices of about 5 mm, in which fat and lung darken the liver's surface."""
    grid = case.image.grid
    count = round(rng.uniform(4, 7) / grid.spacing_mm[0])
    shape = (grid.shape[0] // count, count, *grid.shape[1:])
    box = box_between((0, 0, 0), (shape[0] * count, *grid.shape[1:]))
    thick = Grid.axial((shape[0], *shape[2:]), np.multiply(grid.spacing_mm, (count, 1, 1)))

    def seen(region, least=0.5):
        return Region.of(region.within(box).reshape(shape).sum(axis=1, dtype=np.uint8) >= least * count)

    image = Image(case.image.voxels[box].reshape(shape).mean(axis=1, dtype=np.float32), thick)
    lesions = tuple(Lesion.of(seen(lesion.region, 0.1)) for lesion in case.lesions)
    anatomy = {Role.LIVER: seen(case.organ, rng.uniform(0.1, 0.6))}
    return replace(case, image=image, lesions=lesions, anatomy=anatomy), [seen(region) for region in truth]


def _design(rng, radius_mm, hu):
    return Design(
        radius_mm,
        hu,
        elongation=rng.uniform(1, 1.6),
        angle=rng.uniform(0, np.pi),
        height=rng.uniform(0.8, 1.25),
        ripples=tuple(Ripple(count, rng.uniform(0, 0.08), rng.uniform(0, 6.3)) for count in (3, 5)),
        edge_mm=rng.uniform(0, min(6, radius_mm)),
        rim_mm=rng.choice([0, 0, 0, 1.5]),
        rim_hu=-hu * rng.uniform(0, 0.3),
        mottle_hu=abs(hu) * rng.uniform(0, 0.25),
        seed=int(rng.integers(2**31)),
    )
