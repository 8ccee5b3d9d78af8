"""Random crops of real livers, with simulated lesions beside the real ones.

Intensities are contrasts against the parenchyma, in HU. Axes are (z, y, x).
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial.transform import Rotation
from torch.nn import functional

from Models.lesion_outliner.painting import Canvas, lesion_depth, lesion_look
from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Region, box_between
from vst_annotator.measure.morphology import dilate
from vst_annotator.measure.separable import along_axes, interpolation
from vst_annotator.organs.liver.sampling import coarse_scan
from vst_annotator.organs.liver.similar.network import CONTRAST_HU, MARGIN_MM, VOXEL_MM, LiverView

CROP = 48
SPACING_MM = (VOXEL_MM,) * 3
_FAR_MM = 12.0  # Distances from the liver's surface are clipped here.


@dataclass(frozen=True)
class Liver:
    # (1, 4, z, y, x), each 0 far from the liver: contrast above its floor, nearness, lesion and importance.
    channels: torch.Tensor
    lesions: list[np.ndarray]  # Indices of each one's voxels.
    decoys: np.ndarray  # Indices of dark voxels that are no lesion: fissures, ducts and the surface.
    inside: np.ndarray

    @classmethod
    def of(cls, case: Case) -> "Liver":
        grid = case.image.grid
        view = LiverView.of(case, margin_mm=_FAR_MM)
        box = case.organ.padded_box(grid, _FAR_MM)
        tumour = Region.union(*(lesion.region for lesion in case.lesions)).within(box)
        share = coarse_scan(tumour, grid.cropped(box), VOXEL_MM, (0, 1)).values
        labels, _ = ndimage.label(share > 0.4)
        lesions = [np.transpose(each) for each in ndimage.value_indices(labels, ignore_value=0).values()]
        importance = np.array([0, *(_importance(len(each)) for each in lesions)])[labels]

        depth_mm = ndimage.distance_transform_edt(view.liver, SPACING_MM)
        depth_mm -= ndimage.distance_transform_edt(~view.liver, SPACING_MM)
        nearness = (depth_mm - np.sign(depth_mm) * VOXEL_MM / 2).clip(-_FAR_MM, _FAR_MM) + _FAR_MM
        channels = [view.contrast_hu - CONTRAST_HU[0], nearness, share, ndimage.maximum_filter(importance, 3)]
        plain = (depth_mm > 2 * VOXEL_MM) & ~dilate(labels > 0, SPACING_MM, 6)
        decoys = np.argwhere(plain & (ndimage.uniform_filter(view.contrast_hu, 2) < -25))
        return cls(
            torch.tensor(np.stack(channels)[None], dtype=torch.float32), lesions, decoys, np.argwhere(plain)
        )


@dataclass(frozen=True)
class Stamp:
    """A simulated lesion. Painting takes long, so each is used many times."""

    contrast_hu: np.ndarray
    opacity: np.ndarray
    share: np.ndarray  # Of each voxel that is lesion.

    @classmethod
    def painted(cls, rng: np.random.Generator) -> "Stamp":
        diameter_mm = np.exp(rng.uniform(*np.log((7, 28) if rng.random() < 0.94 else (28, 130))))
        reach_mm = 0.7 * diameter_mm + 4
        axis = np.arange(-reach_mm, reach_mm, VOXEL_MM, dtype=np.float32)
        canvas, liver_hu = Canvas((axis, axis, axis), VOXEL_MM, rng), rng.uniform(65, 140)
        while True:
            depth_mm = lesion_depth(canvas, diameter_mm)
            hu, opacity = lesion_look(canvas, depth_mm, diameter_mm, liver_hu)
            share = (0.5 + depth_mm / VOXEL_MM).clip(0, 1)
            if (np.abs(hu - liver_hu) * opacity).sum() > 12 * share.sum():  # Else nobody could see it.
                return cls(*(np.float32(each) for each in (hu - liver_hu, opacity, share)))


@dataclass
class Crop:
    contrast_hu: np.ndarray
    depth_mm: np.ndarray  # Under the liver's surface; negative outside.
    lesion: np.ndarray  # The share of each voxel.
    importance: np.ndarray  # Of a lesion's voxels in the loss. 0 away from lesions.

    @property
    def liver(self) -> np.ndarray:
        return (0.5 + self.depth_mm / VOXEL_MM).clip(0, 1)


def random_crop(liver: Liver, stamps: list[Stamp], rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The contrast, the mask and what is near it; and the truth, with its importance."""
    axis = VOXEL_MM * np.arange(CROP, dtype=np.float32)
    canvas = Canvas((axis, axis, axis), VOXEL_MM, rng)
    crop = _warped(liver, rng)
    _vary_parenchyma(crop, rng)
    for _ in range(rng.choice([0, 1, 2, 3, 5, 9])):
        _paste(crop, stamps[rng.integers(len(stamps))], rng)
    _rescan(crop, canvas)
    mask = _as_outlined(crop, canvas)
    planes = crop.contrast_hu, mask, crop.lesion, crop.importance
    if rng.random() < 0.06:  # A single slice, which the search repeats.
        planes = tuple(each[CROP // 2][None].repeat(CROP, axis=0) for each in planes)
    contrast_hu, mask, lesion, importance = planes
    near = dilate(mask, SPACING_MM, MARGIN_MM)
    return contrast_hu, mask, near, lesion * near, importance


def _importance(voxels: float) -> float:
    """A small lesion counts almost as much as a large one."""
    diameter_mm = VOXEL_MM * np.cbrt(voxels * 6 / np.pi)
    return float(np.clip((20 / diameter_mm) ** 1.5, 0.3, 3))


def _warped(liver: Liver, rng: np.random.Generator) -> Crop:
    """Around a real lesion, a decoy or any place; turned about the long axis, mirrored and stretched."""
    choice = rng.random()
    points = liver.decoys if choice < 0.35 and len(liver.decoys) else liver.inside
    if choice > 0.65 and liver.lesions:
        points = liver.lesions[rng.integers(len(liver.lesions))]
    centre = points[rng.integers(len(points))] + rng.uniform(-12, 12, 3) * (0.5, 1, 1)
    angles = rng.uniform(0, 360), *rng.normal(0, 10, 2)
    zoom = np.exp(rng.normal(0, 0.13) + rng.normal(0, 0.08, 3)) * rng.choice([-1, 1], 3)
    matrix = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * zoom * CROP
    # PyTorch's coordinates run from -1 to 1, in the order (x, y, z).
    affine = np.column_stack([matrix[:, ::-1], 2 * centre + 1]) / np.array(liver.channels.shape[2:])[:, None]
    affine[:, 3] -= 1
    theta = torch.tensor(affine[::-1].copy(), dtype=torch.float32)[None]
    grid = functional.affine_grid(theta, [1, 1, CROP, CROP, CROP], align_corners=False)
    contrast, nearness, lesion, importance = functional.grid_sample(
        liver.channels, grid, align_corners=False
    )[0].numpy()
    return Crop(contrast + CONTRAST_HU[0], nearness - _FAR_MM, lesion, importance)


def _vary_parenchyma(crop: Crop, rng: np.random.Generator) -> None:
    choice, plain = rng.random(), crop.liver * (1 - crop.lesion)
    if choice < 0.12:  # Before the contrast medium reaches them, vessels are darker than the liver.
        crop.contrast_hu -= rng.uniform(1, 1.6) * plain * (crop.contrast_hu - 10).clip(0, 50)
    elif choice < 0.3:  # Most training scans are clipped at 160 HU, which dims the vessels.
        crop.contrast_hu += rng.uniform(0, 1) * (crop.contrast_hu - 15).clip(min=0)
    elif choice < 0.35:  # A phantom.
        crop.contrast_hu *= 1 - plain


def _paste(crop: Crop, stamp: Stamp, rng: np.random.Generator) -> None:
    places = np.argwhere(crop.depth_mm[::3, ::3, ::3] > rng.uniform(0, 4)) * 3
    if not len(places):
        return
    start = places[rng.integers(len(places))] - len(stamp.share) // 2
    low, high = start.clip(min=0), (start + len(stamp.share)).clip(max=CROP)
    box, part = box_between(low, high), box_between(low - start, high - start)
    order, flips = rng.permutation(3), np.flatnonzero(rng.random(3) < 0.5)
    contrast_hu, opacity, share = (
        np.flip(each.transpose(order), flips)[part]
        for each in (stamp.contrast_hu, stamp.opacity, stamp.share)
    )
    liver = (0.5 + crop.depth_mm[box] / VOXEL_MM).clip(0, 1)
    # The lesion keeps the liver's noise, and displaces its vessels and fissures.
    painted = contrast_hu * rng.uniform(0.85, 1.2) + crop.contrast_hu[box].clip(-18, 12)
    crop.contrast_hu[box] += liver * opacity * (painted - crop.contrast_hu[box])
    crop.lesion[box] = np.maximum(crop.lesion[box], liver * share)
    crop.importance[box] = np.maximum(crop.importance[box], (share > 0) * _importance(stamp.share.sum()))


def _rescan(crop: Crop, canvas: Canvas) -> None:
    """As another scanner would show it: contrast, shading, noise and slice thickness."""
    rng = canvas.rng
    tissue = ((crop.contrast_hu - CONTRAST_HU[0]) / 40).clip(0, 1)
    change = rng.normal(0, 0.15) * crop.contrast_hu + rng.normal(0, 5) + rng.uniform(0, 6) * canvas.clouds(40)
    change += 11 * rng.random() ** 2 * rng.standard_normal(change.shape, np.float32)
    crop.contrast_hu += tissue * change
    if rng.random() < 0.3:
        step = rng.uniform(3.5, 7) / VOXEL_MM
        slices = np.arange(rng.uniform(0, step), CROP, step)
        there = interpolation(slices, CROP, reach=0.75 * step)
        back = interpolation((np.arange(CROP) - slices[0]) / step, len(slices))
        matrices = back @ there, np.eye(CROP), np.eye(CROP)
        crop.contrast_hu, crop.lesion = along_axes(np.stack([crop.contrast_hu, crop.lesion]), matrices)


def _as_outlined(crop: Crop, canvas: Canvas) -> np.ndarray:
    """The liver's mask as others draw it: loose or tight, and at times around a lesion at the surface."""
    rng = canvas.rng
    depth_mm = crop.depth_mm + rng.normal(0, 0.7) + rng.uniform(0, 2) * canvas.clouds(15)
    if rng.random() < 0.2:
        depth_mm -= rng.uniform(0, 7) * crop.lesion
    return depth_mm > 0
