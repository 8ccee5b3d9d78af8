"""Stain and texture of a round structure in a biopsy, zone by zone, on its largest slice."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values, in_order
from vst_annotator.features.pictures.picture import resized
from vst_annotator.measure.patch import Patch

RADIUS = 28.0  # Every object is scaled to this many pixels, so the magnification matters little.
LEAST_PIXELS = 12
MOST_ACROSS = 300
BLURS = (0.8, 1.6, 3.2)
# From and to which depth each zone lies, as a share of the greatest.
ZONES = {"core": (0.5, 1.0), "mantle": (0.2, 0.5), "rim": (0.0, 0.2), "whole": (0.0, 1.0)}
MEASURES = {
    "darkest": "10th percentile of brightness",
    "median": "Median brightness",
    "brightest": "95th percentile of brightness",
    "spread": "Log spread of brightness",
    "skew": "Skew of brightness",
    "empty": "Root of the share of unstained space",
    "nuclei": "Root of the share of small dark spots",
    "clefts": "Root of the share of narrow bright clefts",
    "fine": "Log strength of fine texture",
    "medium": "Log strength of medium texture",
    "coarse": "Log strength of coarse texture",
    "smooth": "Root of the share of smooth tissue",
    "concentric": "Alignment of edges with the border",
    "red": "Redness",
    "blue": "Blueness",
    "variety": "Log variety of hue",
}
FEATURES = (
    Feature("size", "Logarithm of the area"),
    *(
        Feature(
            f"{zone}_{name}", f"{meaning} in the {zone.replace('whole', 'object')}, against its surroundings"
        )
        for zone, (name, meaning) in product(ZONES, MEASURES.items())
    ),
)


@dataclass(frozen=True, eq=False)
class _Maps:
    """Brightness and hue are measured from the surroundings' median, in units of their spread."""

    grey: np.ndarray
    white: float  # The brightness of unstained glass.
    bands: np.ndarray  # Differences of Gaussians: fine, medium and coarse.
    hues: np.ndarray  # Red less green, and blue less red.
    hue_spread: float  # Of the surroundings.
    calm: np.ndarray  # Where there is little medium texture nearby.
    squared_gradient: np.ndarray
    squared_inward_gradient: np.ndarray


def compute(patch: Patch) -> Values:
    channels, mask, area = _scaled(patch)
    depth = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    maps = _maps(channels, mask, depth)
    values = [np.log(area)]
    for least, most in ZONES.values():
        zone = (depth > least * depth.max()) & (depth <= max(most * depth.max(), 1))
        if not zone.any():
            raise NotAssessable("The outline is too narrow to have a core and a rim.")
        measured = _measure_zone(maps, zone)
        values += [measured[name] for name in MEASURES]
    return in_order(FEATURES, values)


def _maps(channels: np.ndarray, mask: np.ndarray, depth: np.ndarray) -> _Maps:
    around = ~mask if np.count_nonzero(~mask) > 50 else np.ones_like(mask)
    brightness = channels.mean(axis=0)
    low, middle, high = np.percentile(brightness[around], [10, 50, 90])
    unit = max((high - low) / 2.56, 0.1 * brightness.std())  # 2.56 deviations, if it is normal.
    if unit <= 1e-6 * abs(middle):
        raise NotAssessable("The picture is blank.")
    grey = (brightness - middle) / unit

    blurred = [grey, *(ndimage.gaussian_filter(grey, sigma) for sigma in BLURS)]
    bands = -np.diff(blurred, axis=0)
    strength_around = np.sqrt((bands[:, around] ** 2).mean(axis=1))
    bands /= strength_around[:, None, None] + 1e-3

    red, green, blue = channels
    hues = np.array([red - green, blue - red]) / unit
    hues -= np.median(hues[:, around], axis=1)[:, None, None]

    gradient = np.array(np.gradient(blurred[1]))
    inwards = np.array(np.gradient(ndimage.gaussian_filter(depth, 2)))
    return _Maps(
        grey=grey,
        white=(np.percentile(brightness, 99.5) - middle) / unit,
        bands=bands,
        hues=hues,
        hue_spread=hues[:, around].std(axis=1).sum(),
        calm=ndimage.uniform_filter(np.abs(bands[1]), 5) < 0.5,
        squared_gradient=(gradient**2).sum(axis=0),
        squared_inward_gradient=(gradient * inwards).sum(axis=0) ** 2,
    )


def _measure_zone(maps: _Maps, zone: np.ndarray) -> dict[str, float]:
    """Each of MEASURES. Roots and logarithms even out their spread; 0.01 keeps a logarithm finite."""
    grey, hues = maps.grey[zone], maps.hues[:, zone]
    darkest, median, brightest = np.percentile(grey, [10, 50, 95])
    spread = grey.std() + 0.01
    unstained_from = 0.7 * maps.white
    medium_band = maps.bands[1, zone]
    fine, medium, coarse = np.log(np.abs(maps.bands[:, zone]).mean(axis=1) + 0.01)
    red, blue = np.median(hues, axis=1)
    return {
        "darkest": darkest,
        "median": median,
        "brightest": brightest,
        "spread": np.log(spread),
        "skew": ((grey - grey.mean()) ** 3).mean() / spread**3,
        "empty": np.sqrt(np.mean(grey > unstained_from)),
        "nuclei": np.sqrt(np.mean(medium_band < -1.3)),
        "clefts": np.sqrt(np.mean(medium_band > 1.3)),
        "fine": fine,
        "medium": medium,
        "coarse": coarse,
        "smooth": np.sqrt(np.mean(maps.calm[zone] & (grey < unstained_from))),
        "concentric": maps.squared_inward_gradient[zone].sum() / (maps.squared_gradient[zone].sum() + 1e-9),
        "red": red,
        "blue": blue,
        "variety": np.log((hues.std(axis=1).sum() + 0.01) / (maps.hue_spread + 0.01)),
    }


def _scaled(patch: Patch) -> tuple[np.ndarray, np.ndarray, float]:
    """Red, green and blue, the mask, and its true area."""
    image, region, spacing = patch.case.image, patch.lesion.region, np.array(patch.spacing_mm[1:])
    pixels = np.count_nonzero(region.voxels[patch.largest_slice - region.start[0]])
    if pixels < LEAST_PIXELS:
        raise NotAssessable(f"Too small for texture ({pixels} pixels).")
    radius = np.sqrt(pixels * spacing.prod() / np.pi)
    _, rows, columns = region.padded_box(image.grid, 0.8 * radius)
    box = (slice(patch.largest_slice, patch.largest_slice + 1), rows, columns)
    planes = (
        [image.voxels[box][0]] * 3 if image.colour is None else image.colour[box][0].transpose(2, 0, 1)[:3]
    )
    size = np.multiply(planes[0].shape, spacing) * RADIUS / radius
    shape = np.maximum(size * min(1, MOST_ACROSS / size.max()), 4).astype(int).tolist()
    channels = np.array([resized(np.nan_to_num(plane.astype(np.float32)), *shape) for plane in planes], float)
    mask = resized(region.within(box)[0].astype(np.float32), *shape) > 0.5
    return channels, mask, float(pixels * spacing.prod())


FAMILY = Family(
    "tissue", "Stain and texture of a structure in a biopsy, from its core to its rim.", FEATURES, compute
)
