"""The public liver scans, and the everyday mix-ups that can be made from a right case."""

import csv
from dataclasses import replace

import numpy as np

from support.phantoms import ellipsoid
from vst_annotator.case.case import Case, Lesion, Phase
from vst_annotator.case.geometry import Region, box_between
from vst_annotator.case.islands import islands
from vst_annotator.io.cases import read_case, read_image
from vst_annotator.measure.filters import smoothed
from vst_annotator.measure.morphology import dilate, erode
from vst_annotator.organs.liver.roles import LIVER

# The limits of the checks were chosen on these patients. Figures are counted on the others.
TUNING_PATIENTS = ("p000", "p002", "p006", "p012", "p016", "p022", "lits_056")


def liver_scans(data):
    """Each scan that has a liver mask, as its path and whether limits were chosen on its patient."""
    with (data / "lits" / "cases.csv").open(encoding="utf-8") as table:
        patients = {row["case"]: row["patient"] for row in csv.DictReader(table)}
    for path in sorted([*data.glob("liver-ct/*_ct.nrrd"), *data.glob("lits/*/*_ct.nrrd")]):
        name = path.name.removesuffix("_ct.nrrd")
        yield path, patients.get(name, name) in TUNING_PATIENTS


def read_scan(path, roles=("liver=1", "lesion=2")):
    mask = path.with_name(path.name.replace("_ct", "_seg"))
    return read_case(path, [mask], roles=roles, case_id=f"{path.parent.name}/{path.name[:-8]}")


def whole_array(case, region):
    return region.within(box_between((0, 0, 0), case.image.grid.shape))


def with_masks(case, change, source=None):
    """The case with the masks of `source`, or else its own, each changed as an array of the whole image."""
    source = source or case
    lesions = Region.union(*(lesion.region for lesion in source.lesions[:5]))

    def changed(region):
        return Region.of(change(whole_array(source, region)))

    return replace(
        case,
        lesions=tuple(map(Lesion.of, islands(changed(lesions)))) if lesions.count else (),
        anatomy={role: changed(region) for role, region in source.anatomy.items()},
    )


def with_values(case, change):
    return replace(case, image=replace(case.image, voxels=change(case.image.voxels)))


def resized(mask, shape):
    """Stretched to another array's shape."""
    for axis, size in enumerate(shape):
        mask = mask.take(np.arange(size) * mask.shape[axis] // size, axis)
    return mask


def shifted(mask, axis, voxels):
    moved = np.roll(mask, voxels, axis)
    np.moveaxis(moved, axis, 0)[:voxels] = False
    return moved


def wrong_masks(case, other):
    """The case with each kind of wrong mask, by name. `other` is another patient's case."""
    shape, spacing_mm = case.image.grid.shape, case.image.grid.spacing_mm
    changes = {
        "flipped head to foot": lambda mask: mask[::-1],
        "flipped front to back": lambda mask: mask[:, ::-1],
        "flipped left to right": lambda mask: mask[:, :, ::-1],
        "turned by 180°": lambda mask: mask[:, ::-1, ::-1],
        "rows and columns swapped": lambda mask: resized(mask.swapaxes(1, 2), shape),
        "shifted 20 mm in plane": lambda mask: shifted(mask, 2, round(20 / spacing_mm[2])),
        "shifted 20 mm across slices": lambda mask: shifted(mask, 0, round(20 / spacing_mm[0])),
    }
    for name, change in changes.items():
        yield name, with_masks(case, change)
    yield "another patient's", with_masks(case, lambda mask: resized(mask, shape), other)


def laid_over(other, case):
    """The other's image, moved so that the two livers have one centre."""
    grid = other.image.grid
    shift_mm = case.image.grid.to_world(case.organ.centroid) - grid.to_world(other.organ.centroid)
    return replace(other.image, grid=replace(grid, origin_mm=tuple(shift_mm + grid.origin_mm)))


def real_study(data, scans):
    """The carcinoma with a rough outline, without and with a rough liver mask. `scans`: the file by phase."""
    images = {
        phase: read_image(data / "liver-phases" / f"hcc_007_{name}.nrrd") for phase, name in scans.items()
    }
    image = images.pop(Phase.PORTAL)
    spacing_mm = image.grid.spacing_mm
    lesion = ellipsoid(image.grid.shape, spacing_mm, (45, 48, 36), (8, -12, -13))
    case = Case("hcc_007", image, (Lesion.of(Region.of(lesion)),), {}, Phase.PORTAL, images, organ_type=LIVER)
    tissue = erode(smoothed(image.voxels.astype(np.float32), spacing_mm, 5) > 30, spacing_mm, 8)
    liver = dilate(islands(Region.of(tissue))[0].within(box_between((0, 0, 0), tissue.shape)), spacing_mm, 8)
    return case, replace(case, anatomy={"liver": Region.of(liver | lesion)})
