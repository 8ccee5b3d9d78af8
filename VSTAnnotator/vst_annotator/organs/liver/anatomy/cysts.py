"""The wall, septa and fluid level of a cystic lesion, on the slices where it is widest."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.distances import depth_in, distance_to
from vst_annotator.measure.filters import bounded
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.slices import middle_position, spread_slices
from vst_annotator.memo import memoised

MARGIN_MM = 10.0
SLAB_MM = 3.0  # Thin slices are averaged to about this, against noise.
BLUR_MM = 0.8
SD_TO_WIDTH = 2.355
EDGE_MM = 3.0  # The band under the outline that the wall's blur fills.
WALL_REACH_MM = 14.0
FLAT_SLOPE_SHARE = 0.4  # A plain blurred edge is steeper than this share of its steepest, all the way.
WIDEST_SEPTUM_MM = 8.0
LEAST_LAYER_MM = 3.0
LEAST_EXPLAINED_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class CystSection:
    """Arrays over one slice through the lesion."""

    hu: np.ndarray
    depth_mm: np.ndarray  # Under the outline; zero outside it.
    liver: np.ndarray
    pixel_mm: tuple[float, ...]
    fluid_hu: float
    noise_hu: float


@memoised
def sections(patch: Patch) -> list[CystSection]:
    """The middle one first, as it has the least partial volume."""
    window, pixel_mm = patch.window((0, MARGIN_MM, MARGIN_MM)), patch.spacing_mm[1:]
    region, voxels = patch.lesion.region, patch.case.image.voxels[window.box]
    indices = np.array([round(middle_position(region)), *spread_slices(region)[0]]) - window.start[0]
    core = lesion_core(patch).region.within(window.box)
    half = int(SLAB_MM / patch.spacing_mm[0] / 2)
    found = []
    for index in dict.fromkeys(indices):
        averaged = bounded(voxels[max(0, index - half) : index + half + 1]).mean(axis=0)
        hu = ndimage.gaussian_filter(averaged, BLUR_MM / np.array(pixel_mm))
        mask = window.mask[index]
        values = hu[core[index] if core[index].any() else mask]
        values = values[values >= min(-50, values.max())]  # Not gas.
        low, fluid = np.percentile(values, (7, 31))  # One standard deviation apart, whatever is denser.
        liver = np.ones_like(mask) if window.organ is None else window.organ[index] | mask
        found.append(
            CystSection(hu, depth_in(mask, pixel_mm), liver, pixel_mm, float(fluid), float(fluid - low))
        )
    return found


@dataclass(frozen=True)
class Wall:
    thickness_mm: float  # Zero where nothing stands out between fluid and liver.
    hu: float


def wall(section: CystSection, liver_hu: float, stands_out_hu: float) -> Wall:
    """A band around the fluid that is brighter than the liver, or a shelf between the two."""
    if liver_hu - section.fluid_hu < 3 * stands_out_hu:
        raise NotAssessable(
            "The liver is too close to the fluid in density to show a wall. Needs the portal phase."
        )
    step_mm = max(1.0, *section.pixel_mm)
    fluid = ndimage.binary_fill_holes(
        (section.hu < section.fluid_hu + stands_out_hu) & (section.depth_mm > 0)
    )
    shells = np.rint(distance_to(fluid, section.pixel_mm) / step_mm)
    rings = [section.hu[(shells == n) & section.liver] for n in range(1, round(WALL_REACH_MM / step_mm))]
    profile = np.array(
        [section.fluid_hu + stands_out_hu / 2, *(np.median(ring) for ring in rings if ring.size)]
    )
    if profile.size < 4:
        raise NotAssessable("Too little liver borders the lesion to show a wall.")
    if (excess := profile.max() - liver_hu) > stands_out_hu:
        return Wall(step_mm * np.count_nonzero(profile > liver_hu + excess / 2), float(profile.max()))
    slope = np.abs(np.gradient(profile))
    between = (profile > section.fluid_hu + stands_out_hu) & (profile < liver_hu - stands_out_hu)
    shelf = between & (slope < FLAT_SLOPE_SHARE * slope.max())
    if not shelf.any():
        return Wall(0.0, liver_hu)
    # Blur takes about a step and a half from each end of the shelf.
    return Wall(step_mm * (np.count_nonzero(shelf) + 3), float(np.median(profile[shelf])))


@dataclass(frozen=True)
class Septum:
    length_mm: float
    thickness_mm: float
    excess_hu: float
    complete: bool  # It parts the fluid.


def longest_septum(section: CystSection, stands_out_hu: float) -> Septum | None:
    """A thin, long streak that is denser than the fluid and reaches well in from the wall."""
    inner, excess = section.depth_mm > EDGE_MM, section.hu - section.fluid_hu
    labels, count = ndimage.label(
        inner & (excess > max(stands_out_hu, 4 * section.noise_hu)), np.ones((3, 3))
    )
    found = []
    for label in np.argsort(-np.bincount(labels.ravel(), minlength=count + 1)[1:])[:3] + 1:
        streak = labels == label
        deep = streak & (section.depth_mm > 2 * EDGE_MM)
        if np.count_nonzero(deep) < 3:
            continue
        peak = float(np.percentile(excess[deep], 90))
        solid = streak & (excess >= peak / 2)
        length = float(np.linalg.norm(np.ptp(np.argwhere(solid) * section.pixel_mm, axis=0)))
        # Twice the area over the border's length is the width of a ribbon, however it branches.
        edge = np.hypot(*np.gradient(np.minimum(excess / peak, 1), *section.pixel_mm))
        around = ndimage.binary_dilation(streak, iterations=2) & (section.depth_mm > 2 * EDGE_MM)
        width = 2 * np.count_nonzero(solid & deep) / max(float(edge[around].sum()), 1e-6)
        inscribed = 2 * depth_in(solid, section.pixel_mm).max()
        if inscribed <= WIDEST_SEPTUM_MM + max(section.pixel_mm) and length >= 2 * inscribed:
            parts = np.bincount(ndimage.label(inner & ~streak)[0].ravel())[1:]
            complete = np.count_nonzero(parts > 0.05 * np.count_nonzero(inner)) > 1
            thickness = np.sqrt(max(width**2 - (SD_TO_WIDTH * BLUR_MM) ** 2, 1.0))
            found.append(Septum(length, float(thickness), peak, bool(complete)))
    return max(found, key=lambda septum: septum.length_mm, default=None)


def layers_hu(section: CystSection, stands_out_hu: float) -> tuple[float, float] | None:
    """The lighter and the denser layer, if one straight step across the rows explains the lesion's inside."""
    inner = section.depth_mm > EDGE_MM
    rows, values = np.nonzero(inner)[0], section.hu[inner].astype(np.float64)
    counts, sums = np.bincount(rows).cumsum(), np.bincount(rows, values).cumsum()
    least = max(1, round(LEAST_LAYER_MM / section.pixel_mm[0]))
    splits = np.arange(rows.min() + least - 1, rows.max() - least + 1) if rows.size else rows
    if not splits.size:
        return None
    front, back = counts[splits], values.size - counts[splits]
    front_hu, back_hu = sums[splits] / front, (sums[-1] - sums[splits]) / back
    explained = front * back * (front_hu - back_hu) ** 2 / values.size**2
    best = explained.argmax()
    light, dense = sorted((float(front_hu[best]), float(back_hu[best])))
    if dense - light < stands_out_hu or explained[best] < LEAST_EXPLAINED_SHARE * values.var():
        return None
    return light, dense
