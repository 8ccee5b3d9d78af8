"""Real scans, held so that they can be scanned again at any place, angle and scale. Axes are (z, y, x)."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

from Models.lesion_outliner.scans import LesionScan, MeasuredSlice, oval_through
from vst_annotator.case.geometry import Region, box_between
from vst_annotator.measure.axes import lesion_axes
from vst_annotator.measure.distances import depth_in, distance_to
from vst_annotator.outlines.prompt_view import WINDOW_HU

LEAST_DIAMETER_MM = 6.0
_COARSE_MM = 2.4
_SMOOTHING_MM = 1.5


@dataclass(frozen=True)
class Field:
    """Channels on a lattice, which can be read at any position."""

    channels: torch.Tensor  # (1, channels, z, y, x)
    corner_mm: np.ndarray
    size_mm: np.ndarray

    @classmethod
    def of(cls, channels: list[np.ndarray], spacing_mm: np.ndarray, start: object = 0) -> "Field":
        tensor = torch.from_numpy(np.stack(channels).astype(np.float32))[None]
        return cls(tensor, (np.asarray(start) - 0.5) * spacing_mm, spacing_mm * channels[0].shape)

    def pooled(self, voxel_mm: float) -> "Field":
        spacing_mm = self.size_mm / self.channels.shape[2:]
        factors = np.rint(voxel_mm / spacing_mm).astype(int).clip(1, self.channels.shape[2:])
        pooled = functional.avg_pool3d(self.channels, factors.tolist())
        return Field(pooled, self.corner_mm, spacing_mm * factors * pooled.shape[2:])

    def at(self, points_mm: np.ndarray) -> np.ndarray:
        """Points are (3, z, y, x). The outermost voxels go on beyond the lattice."""
        shares = [
            2 * (points_mm[axis] - float(self.corner_mm[axis])) / float(self.size_mm[axis]) - 1
            for axis in (2, 1, 0)
        ]
        grid = torch.from_numpy(np.stack(shares, axis=-1))[None]
        return functional.grid_sample(self.channels, grid, padding_mode="border", align_corners=False)[
            0
        ].numpy()


@dataclass(frozen=True)
class RealLesion:
    mask: Field
    centre_mm: np.ndarray
    diameter_mm: float


@dataclass(frozen=True)
class Source:
    patient: str
    fine: Field  # HU, smoothed HU, and the liver.
    coarse: Field
    slice_mm: float
    liver_hu: float
    noise_hu: float
    lesions: list[RealLesion]
    sites_mm: np.ndarray  # Places in the liver, away from its lesions.
    site_depths_mm: np.ndarray  # Under the capsule.
    site_room_mm: np.ndarray  # To the nearest lesion.

    @property
    def has_liver(self) -> bool:
        return bool(len(self.sites_mm))


def scan_source(scan: LesionScan) -> Source:
    image, liver_region, regions = scan.read_filled()
    spacing_mm, whole = np.array(image.grid.spacing_mm), box_between((0, 0, 0), image.grid.shape)
    hu, smooth = _with_smoothed(image.voxels, spacing_mm)
    liver, lesions = liver_region.within(whole), Region.union(*regions).within(whole)
    fine = Field.of([hu, smooth, liver], spacing_mm)

    skips = np.rint(3 / spacing_mm).astype(int).clip(min=1)
    sparse = tuple(slice(None, None, skip) for skip in skips)
    depth_mm = depth_in(liver[sparse], skips * spacing_mm)
    room_mm = distance_to(lesions[sparse], skips * spacing_mm)
    sites = liver[sparse] & (room_mm > 8)

    real = []
    for region in regions:
        diameter_mm = float(np.linalg.norm(np.subtract(*lesion_axes(region, image.grid)[0])))
        if diameter_mm >= LEAST_DIAMETER_MM:
            mask = Field.of([np.pad(region.voxels, 1)], spacing_mm, np.subtract(region.start, 1))
            real.append(RealLesion(mask, region.centroid * spacing_mm, diameter_mm))
    parenchyma = (liver & ~lesions)[sparse]
    return Source(
        patient=scan.patient,
        fine=fine,
        coarse=fine.pooled(_COARSE_MM),
        slice_mm=spacing_mm[0],
        liver_hu=float(np.median(smooth[sparse][parenchyma])),
        noise_hu=1.48 * float(np.median(np.abs(hu - smooth)[sparse][parenchyma])),
        lesions=real,
        sites_mm=np.argwhere(sites) * skips * spacing_mm,
        site_depths_mm=depth_mm[sites],
        site_room_mm=room_mm[sites],
    )


def slice_source(measured: MeasuredSlice) -> Source:
    """Its lesion is the oval through the ends of the axes. It has no liver mask, and so no sites."""
    image = measured.read()
    spacing_mm = np.array(image.grid.spacing_mm)
    hu, smooth = _with_smoothed(image.voxels, spacing_mm)
    fine = Field.of([hu, smooth, np.zeros_like(hu)], spacing_mm)
    oval = oval_through(measured.ends, hu.shape)
    diameter_mm = float(np.linalg.norm(measured.ends[1] - measured.ends[0]) * spacing_mm[1])
    lesion = RealLesion(Field.of([oval], spacing_mm), Region.of(oval).centroid * spacing_mm, diameter_mm)
    nowhere = np.zeros(0)
    around_hu = float(np.median(smooth[ndimage.binary_dilation(oval, iterations=6) & ~oval]))
    return Source(
        measured.patient,
        fine,
        fine.pooled(_COARSE_MM),
        np.inf,
        around_hu,
        10,
        [lesion],
        nowhere,
        nowhere,
        nowhere,
    )


def _with_smoothed(voxels: np.ndarray, spacing_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hu = voxels.astype(np.float32).clip(*WINDOW_HU)
    sigmas = _SMOOTHING_MM / spacing_mm * (0, 1, 1)
    return hu, ndimage.gaussian_filter(hu, sigmas, truncate=2.5)
