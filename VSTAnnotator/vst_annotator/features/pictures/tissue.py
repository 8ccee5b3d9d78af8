"""Stain and texture of a round structure in a biopsy, zone by zone, on its largest slice."""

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


def compute(patch: Patch) -> Values:
    channels, mask, area = _scaled(patch)
    depth = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    around = ~mask if np.count_nonzero(~mask) > 50 else np.ones_like(mask)
    grey = channels.mean(axis=0)
    low, middle, high = np.percentile(grey[around], [10, 50, 90])
    if (unit := max((high - low) / 2.56, 0.1 * grey.std())) <= 1e-6 * abs(middle):
        raise NotAssessable("The picture is blank.")
    grey, white = (grey - middle) / unit, (np.percentile(grey, 99.5) - middle) / unit
    blurred = [grey, *(ndimage.gaussian_filter(grey, sigma) for sigma in BLURS)]
    bands = -np.diff(blurred, axis=0)
    bands /= np.sqrt((bands[:, around] ** 2).mean(axis=1))[:, None, None] + 1e-3
    hues = np.array([channels[0] - channels[1], channels[2] - channels[0]]) / unit
    hues -= np.median(hues[:, around], axis=1)[:, None, None]
    slopes, inwards = (
        np.array(np.gradient(blurred[1])),
        np.array(np.gradient(ndimage.gaussian_filter(depth, 2))),
    )
    across, steepness = (slopes * inwards).sum(axis=0) ** 2, (slopes**2).sum(axis=0)
    calm = ndimage.uniform_filter(np.abs(bands[1]), 5) < 0.5
    values = [np.log(area)]
    for least, most in ZONES.values():
        zone = (depth > least * depth.max()) & (depth <= max(most * depth.max(), 1))
        if not zone.any():
            raise NotAssessable("The outline is too narrow to have a core and a rim.")
        tones, own = grey[zone], bands[:, zone]
        values += [
            *np.percentile(tones, [10, 50, 95]),
            np.log(tones.std() + 0.01),
            ((tones - tones.mean()) ** 3).mean() / (tones.std() + 0.01) ** 3,
            np.sqrt((tones > 0.7 * white).mean()),
            np.sqrt((own[1] < -1.3).mean()),
            np.sqrt((own[1] > 1.3).mean()),
            *np.log(np.abs(own).mean(axis=1) + 0.01),
            np.sqrt((calm[zone] & (tones < 0.7 * white)).mean()),
            across[zone].sum() / (steepness[zone].sum() + 1e-9),
            *np.median(hues[:, zone], axis=1),
            np.log((hues[:, zone].std(axis=1).sum() + 0.01) / (hues[:, around].std(axis=1).sum() + 0.01)),
        ]
    return in_order(FEATURES, values)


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
