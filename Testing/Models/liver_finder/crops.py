"""Random crops of the training scans, warped and repainted so that a few patients stand for many.

Intensities are in HU. The liver is held as a distance in mm, negative inside, so that fluid can be drawn
around it.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial.transform import Rotation
from torch.nn import functional

from vst_annotator.case.geometry import Region, box_between
from vst_annotator.case.image import Image
from vst_annotator.organs.liver.finding.network import VOXEL_MM, WINDOW_HU

CROP = (64, 64, 64)
STORED_MM = 2.5  # Finer scans are averaged to about this.
FAR_MM = 60.0  # Distances from the liver are clipped here.


@dataclass(frozen=True)
class Scan:
    channels: torch.Tensor  # (1, 2, z, y, x): HU above the window's floor, and FAR_MM less the distance.
    size_mm: np.ndarray  # x, y, z
    liver_mm: np.ndarray  # Points in the liver, from the centre of the scan.
    liver_hu: float

    @classmethod
    def of(cls, image: Image, liver: Region) -> "Scan":
        factors = np.rint(STORED_MM / np.array(image.grid.spacing_mm)).astype(int).clip(min=1)
        spacing_mm = factors * image.grid.spacing_mm
        mask = liver.within(box_between((0, 0, 0), image.grid.shape))
        fine = torch.tensor(np.stack([image.voxels.clip(*WINDOW_HU), mask]), dtype=torch.float32)
        hu, share = functional.avg_pool3d(fine, factors.tolist()).numpy()
        inside = share >= 0.5
        # On the border, the distance follows from the share of the voxel that is liver.
        to_liver = (ndimage.distance_transform_edt(~inside, spacing_mm) - VOXEL_MM / 2).clip(max=FAR_MM)
        on_border = (share > 0) | ndimage.binary_dilation(inside)
        distance = np.where(on_border, VOXEL_MM * (0.5 - share), to_liver)
        channels = torch.tensor(np.stack([hu - WINDOW_HU[0], FAR_MM - distance]), dtype=torch.float32)
        size_mm = spacing_mm * hu.shape
        points_mm = (np.argwhere(inside)[::20] + 0.5) * spacing_mm - size_mm / 2
        return cls(channels[None], size_mm[::-1], points_mm[:, ::-1], float(np.median(hu[inside])))


def random_crop(scan: Scan, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """The HU of a crop, and the share of each of its voxels that is liver."""
    hu, distance = _warped(scan, rng)
    liver = (0.5 - distance / VOXEL_MM).clamp(0, 1)
    liver_hu = scan.liver_hu
    if rng.random() < 0.25:
        hu, liver_hu = _less_enhanced(hu, liver_hu, rng)
    if rng.random() < 0.5:  # From steatosis to strong enhancement.
        shift = max(rng.uniform(-65, 50), -5 - liver_hu)
        hu, liver_hu = hu + shift * liver, liver_hu + shift
    if rng.random() < 0.45:
        hu = _with_tumours(hu, liver, liver_hu, rng)
    if rng.random() < 0.12:
        hu = _with_ascites(hu, distance, rng)
    hu = _rescanned(hu, rng)
    if rng.random() < 0.25:
        # A liver that the scan cuts must be followed up to the cut, or the cut would go unnoticed.
        axis, depth = rng.choice([0, 0, 1, 2]), rng.integers(4, 32)
        beyond = slice(depth) if rng.random() < 0.5 else slice(-depth, None)
        hu.movedim(int(axis), 0)[beyond] = WINDOW_HU[0]
        liver.movedim(int(axis), 0)[beyond] = 0
    return hu, liver


def _smooth_noise(knots: int, channels: int = 1, size: tuple[int, ...] = CROP) -> torch.Tensor:
    noise = torch.randn(1, channels, knots, knots, knots)
    return functional.interpolate(noise, size, mode="trilinear", align_corners=True)[0]


def _warped(scan: Scan, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    if rng.random() < 0.8:
        centre = scan.liver_mm[rng.integers(len(scan.liver_mm))] + rng.normal(0, 30, 3) + (15, 0, 0)
    else:
        centre = rng.uniform(-0.35, 0.35, 3) * scan.size_mm
    rotation = Rotation.from_rotvec(rng.normal(0, (7, 7, 12)), degrees=True).as_matrix()
    zoom = np.exp(rng.normal(0, 0.08) + rng.normal(0, 0.09, 3))

    knots = 9
    axis = torch.linspace(-0.5, 0.5, knots) * VOXEL_MM * (CROP[0] - 1)
    lattice = torch.stack(torch.meshgrid(axis, axis, axis, indexing="ij")[::-1], dim=-1)
    bends = 11 * _smooth_noise(3, 3, (knots,) * 3) + 6 * _smooth_noise(5, 3, (knots,) * 3)
    lattice = lattice + rng.uniform(0.2, 1.3) * bends.permute(1, 2, 3, 0)
    points = (lattice.numpy() @ (rotation * zoom).T + centre) / (scan.size_mm / 2)
    coarse = torch.tensor(points, dtype=torch.float32).permute(3, 0, 1, 2)[None]
    grid = functional.interpolate(coarse, CROP, mode="trilinear", align_corners=True).permute(0, 2, 3, 4, 1)
    above_floor, nearness = functional.grid_sample(scan.channels, grid, align_corners=False)[0]
    return above_floor + WINDOW_HU[0], FAR_MM - nearness


def _less_enhanced(hu: torch.Tensor, liver_hu: float, rng: np.random.Generator) -> tuple[torch.Tensor, float]:
    """What is brighter than muscle fades towards it. The brightest voxels may stay, as bone does."""
    muscle_hu, kept = rng.uniform(35, 50), rng.uniform(0.1, 0.6)
    faded = hu - (1 - kept) * (hu - muscle_hu).clamp(min=0)
    if rng.random() < 0.6:
        faded = torch.lerp(faded, hu, ((hu - 145) / 15).clamp(0, 1))
    return faded, muscle_hu + kept * (liver_hu - muscle_hu)


def _with_tumours(
    hu: torch.Tensor, liver: torch.Tensor, liver_hu: float, rng: np.random.Generator
) -> torch.Tensor:
    """Blobs of any size, dark or bright, cut off at the capsule; some have a rim or a necrotic centre."""
    field = _smooth_noise(int(rng.integers(4, 14)))[0] + 0.25 * _smooth_noise(20)[0]
    depth = field - rng.uniform(0.2, 1.0)
    tumour = (depth * rng.uniform(4, 15)).clamp(0, 1) * liver
    edge_hu = liver_hu + rng.uniform(-80, 45)
    centre_hu = rng.uniform(0, 60) if rng.random() < 0.6 else edge_hu
    tumour_hu = max(edge_hu, 0) + (centre_hu - edge_hu) * (depth * 2).clamp(0, 1)
    mottled = tumour_hu.clamp(min=-5) + rng.uniform(0, 16) * _smooth_noise(28)[0]
    return torch.lerp(hu, mottled, tumour)


def _with_ascites(hu: torch.Tensor, distance: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    thickness = rng.uniform(3, 20) + 10 * _smooth_noise(4)[0]
    fluid = ((thickness - distance) / VOXEL_MM).clamp(0, 1)
    return torch.lerp(hu, hu.clamp(min=rng.uniform(0, 20)), fluid)


def _rescanned(hu: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """As another scanner would show it: contrast, shading, noise and slice thickness."""
    tissue = ((hu - WINDOW_HU[0]) / 40).clamp(0, 1)  # Fat and air stay below the window.
    change = rng.normal(0, 0.13) * hu + rng.normal(0, 7) + rng.uniform(0, 10) * _smooth_noise(5)[0]
    hu = hu + tissue * (change + rng.uniform(0, 3) ** 2 * torch.randn(CROP))
    if rng.random() < 0.25:
        slices = int(CROP[0] * VOXEL_MM / rng.uniform(4, 8))
        thick = functional.interpolate(hu.flatten(1).T[None], slices, mode="linear")
        hu = functional.interpolate(thick, CROP[0], mode="linear")[0].T.reshape(CROP)
    return hu
