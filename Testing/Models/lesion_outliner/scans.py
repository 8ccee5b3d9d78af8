"""The scans that the lesion outliner learns from and is scored on."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from Models.liver_finder.scans import LIVER_CT
from vst_annotator.case.geometry import Grid, Region, box_between
from vst_annotator.case.image import Image
from vst_annotator.case.islands import islands
from vst_annotator.io.cases import read_image, read_labels
from vst_annotator.measure.separable import along_axes, interpolation

# The first stage of training sees neither fold. All other patients are only ever trained on.
FOLDS = (("p004", "p006", "p011", "p022", "p050"), ("p000", "p016", "p018", "p048", "p056"))
_SURROUNDINGS_MM = 40.0


@dataclass(frozen=True)
class LesionScan:
    patient: str
    stem: Path

    def read(self) -> tuple[Image, Region, list[Region]]:
        """The CT as it is stored, its liver and its lesions."""
        image = read_image(f"{self.stem}_ct.nrrd")
        labels = read_labels(f"{self.stem}_seg.nrrd", image)
        return image, Region.union(*labels.values()), islands(labels[2])

    def read_filled(self) -> tuple[Image, Region, list[Region]]:
        """Likewise, but what was blanked is filled from the coarse copy of the scan.

        The blank begins at a fixed distance from the lesions or the liver, which would give them away.
        """
        image, liver, lesions = self.read()
        if self.stem.parent.name not in ("livers", "lesions"):
            return image, liver, lesions
        stem = self.stem.parents[1] / "abdomens" / self.stem.name
        coarse = read_image(f"{stem}_ct.nrrd")
        coarse_liver = Region.union(*read_labels(f"{stem}_seg.nrrd", coarse).values())
        around = coarse_liver.padded_box(coarse.grid, _SURROUNDINGS_MM)
        corners = [[axis.start for axis in around], [axis.stop - 1 for axis in around]]
        low, high = np.rint(image.grid.to_index(coarse.grid.to_world(corners))).astype(int)
        start, stop = np.minimum(low, 0), np.maximum(high, image.grid.shape)
        grid = image.grid.cropped(box_between(start, stop))

        hu = _resampled(coarse.voxels, coarse.grid, grid)
        fine = image.voxels.astype(np.float32)
        stored = fine > fine.min()
        grain = (fine - ndimage.gaussian_filter(fine, (0, 1.5, 1.5)))[liver.box][liver.voxels]
        noise = ndimage.gaussian_filter(
            np.random.default_rng(0).standard_normal(hu.shape, np.float32), (0, 0.7, 0.7)
        )
        hu += noise * (hu > hu.min()) * (1.48 * np.median(np.abs(grain)) / noise.std())
        hu[box_between(-start, image.grid.shape - start)][stored] = fine[stored]

        def moved(region: Region) -> Region:
            return Region.of(region.voxels, region.start - start)

        if self.stem.parent.name == "lesions":  # Their liver masks are partial.
            whole = coarse_liver.within(box_between((0, 0, 0), coarse.grid.shape))
            liver = Region.of(_resampled(whole, coarse.grid, grid) > 0.5, start)
        return Image(hu, grid, modality="CT"), moved(liver), list(map(moved, lesions))


def _resampled(values: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
    first, steps = source.to_index(target.origin_mm), np.divide(target.spacing_mm, source.spacing_mm)
    positions = [first[axis] + steps[axis] * np.arange(target.shape[axis]) for axis in range(3)]
    return along_axes(values, list(map(interpolation, positions, values.shape)))


def lesion_scans(data: Path) -> list[LesionScan]:
    with (data / "lits/lesions.csv").open(encoding="utf-8") as table:
        patients = {f"lits/{row['file']}": row["patient"] for row in csv.DictReader(table)}
    patients |= {f"liver-ct/{case}": patient for case, patient in LIVER_CT.items()}
    return [LesionScan(patient, data / stem) for stem, patient in patients.items()]


@dataclass(frozen=True)
class MeasuredSlice:
    """A slice of DeepLesion, with the two axes that a radiologist drew on it."""

    patient: str
    path: Path
    ends: np.ndarray  # Of the long axis and then the short one, as (row, column).

    def read(self) -> Image:
        return replace(read_image(self.path), modality="CT")


def measured_slices(data: Path, split: str, folder: str) -> list[MeasuredSlice]:
    with (data / "deeplesion/labels.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if (row["split"], row["folder"]) == (split, folder)]
    return [
        MeasuredSlice(
            row["patient"],
            data / "deeplesion" / folder / f"{row['id']}_ct.nrrd",
            np.array([end.split() for end in row["recist"].split(";")], float)[:, ::-1],
        )
        for row in rows
        if row["recist"]
    ]


def oval_through(ends: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A mask of one slice: four quarters of ellipses, which meet at the ends of the two axes."""
    directions = np.array([ends[1] - ends[0], ends[3] - ends[2]])
    # In these coordinates each axis is 1 long, and they cross at the origin.
    to_axes = np.linalg.inv(directions)
    share_long, share_short = ((ends[2] - ends[0]) @ to_axes * (1, -1)).clip(0.2, 0.8)
    crossing = ends[0] + share_long * directions[0]
    along = (np.moveaxis(np.indices(shape[1:]), 0, -1) - crossing) @ to_axes
    before = np.array([share_long, share_short])
    reach = np.where(along < 0, before, 1 - before)
    return (np.linalg.norm(along / reach, axis=-1) <= 1)[None]
