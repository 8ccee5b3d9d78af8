"""The shape of the outline on the largest slice."""

import math

import numpy as np
from scipy import fft, ndimage

from vst_annotator.features.family import Family, Feature, Values, in_order
from vst_annotator.measure import mesh
from vst_annotator.measure.largest_section import border_points, largest_plane
from vst_annotator.measure.moments import principal_axes_mm
from vst_annotator.measure.patch import Patch

RADII_PERCENT = (20, 30, 40, 60, 80)  # Of the radius of a disc with the lesion's area.


def compute(patch: Patch) -> Values:
    mask, spacing = np.pad(largest_plane(patch).voxels[0], 1), patch.spacing_mm[1:]
    area, perimeter = mesh.outline(mask, spacing)
    major, minor = principal_axes_mm(mask, spacing)
    border = border_points(mask)
    radii = np.linalg.norm((border - ndimage.center_of_mass(mask)) * spacing, axis=1)
    values = [
        4 * math.pi * area / perimeter**2,
        math.sqrt(1 - (minor / major) ** 2) if major else 0.0,
        perimeter / mesh.hull(mask, spacing)[1],
        radii.mean() / radii.max(),
        radii.std() / radii.max(),
    ]
    for percent in RADII_PERCENT:
        shares = _share_inside(mask, spacing, math.sqrt(area / math.pi) * percent / 100, border)
        values += [shares.mean(), shares.std(), shares.max()]
    return in_order(FAMILY.features, values)


def _share_inside(
    mask: np.ndarray, spacing: tuple[float, ...], radius_mm: float, points: np.ndarray
) -> np.ndarray:
    """The local area integral invariant: how much of a disc around each point the mask covers."""
    reach = np.ceil(radius_mm / np.array(spacing)).astype(int) + 1
    rows, columns = np.ogrid[-reach[0] : reach[0] + 1, -reach[1] : reach[1] + 1]
    disc = ((radius_mm - np.hypot(rows * spacing[0], columns * spacing[1])) / min(spacing) + 0.5).clip(0, 1)
    size = [fft.next_fast_len(length, real=True) for length in mask.shape + 2 * reach]
    covered = fft.irfft2(fft.rfft2(mask, size) * fft.rfft2(disc / disc.sum(), size), size)
    return ndimage.map_coordinates(covered, (points + reach).T, order=1)


FAMILY = Family(
    "silhouette",
    "The outline on the largest slice: compactness, radial distances and local area integral invariants.",
    (
        Feature("compactness", "Compactness of the outline (1 for a disc)"),
        Feature("eccentricity", "Eccentricity of the outline (0 for a disc)"),
        Feature("roughness", "Perimeter over that of the convex hull"),
        Feature("radial_mean", "Mean distance from the centre to the outline, over the greatest"),
        Feature("radial_sd", "Spread of the distance from the centre to the outline, over the greatest"),
        *(
            Feature(f"area_{name}_{percent}", f"{words}, seen at {percent}% of the lesion's radius")
            for percent in RADII_PERCENT
            for name, words in (
                ("mean", "Straightness of the outline (0.5 for a line)"),
                ("sd", "Variation of the outline's curvature"),
                ("maximum", "Depth of the outline's deepest notch"),
            )
        ),
    ),
    compute,
)
