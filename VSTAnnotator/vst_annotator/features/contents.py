"""What a lesion holds, as an eye takes it in: its level, its dark and bright parts, and small foci.

Levels are relative to the surroundings and sizes are in pixels, so the family suits any modality.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.patch import Patch

# The Gaussian's sigma in pixels, for foci of about three times that width.
_SCALES = {"fine": 1.0, "medium": 2.0, "coarse": 4.0}
_SIDES = {"above": "above it", "beside": "beside it", "below": "below it"}
_RING_SHARE, _LEAST_RING_PIXELS = 0.5, 4  # The ring's width, as a share of the lesion's radius.
_FOCUS_SDS = 2.5
_SD_PER_IQR = 0.741  # In a normal distribution.


def _compute(patch: Patch) -> Values:
    image, mask, ring, core = _section(patch)
    smooth = ndimage.gaussian_filter(image, _SCALES["medium"])
    inside, around = smooth[core], smooth[ring]
    # One unit for all levels. The floor keeps ratios finite in an image without noise.
    unit = max(np.hypot(_spread(image[core]), _spread(image[ring])), np.ptp(smooth) / 100, 1e-9)
    level, (dark, typical, bright) = np.median(inside), np.percentile(around, [10, 50, 90])
    darkest, brightest = np.percentile(inside, [5, 95])
    values = {
        "level": (level - typical) / unit,
        "level_to_bright": (level - bright) / unit,
        "darker_share": np.mean(inside < dark),
        "brighter_share": np.mean(inside > typical),
        "dark_parts": (level - darkest) / unit,
        "bright_parts": (brightest - level) / unit,
        "mixture": _spread(inside) / max(_spread((image - smooth)[core]), unit / 100),
        "centre": (np.median(inside) - np.median(smooth[mask & ~core] if (mask & ~core).any() else inside))
        / unit,
    }
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    height, width = (np.ptp(axis) + 1 for axis in np.nonzero(mask))
    middle_row, middle_column = ndimage.center_of_mass(mask)
    down, across = (rows - middle_row) / height, np.abs(columns - middle_column) / width
    sides = {"above": -down > across, "beside": np.abs(down) <= across, "below": down > across}
    for side, sector in sides.items():
        tissue = smooth[ring & sector]
        values[side] = ((np.median(tissue) if tissue.size else typical) - level) / unit
    values["shadow"] = values["beside"] - values["below"]
    values["tallness"] = height * patch.spacing_mm[1] / (width * patch.spacing_mm[2])
    for scale, sigma in _SCALES.items():
        values |= {f"{scale}_{name}": value for name, value in _foci(image, core, ring, sigma, unit).items()}
    return values


def _section(patch: Patch) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """On the largest slice: the pixels, the lesion, the ring around it, and the lesion without its edge."""
    radius = np.sqrt(patch.lesion.region.profiles[0].max() / np.pi)
    reach = max(_RING_SHARE * radius, _LEAST_RING_PIXELS)
    window = patch.window(np.multiply(patch.spacing_mm, (0, reach + 1, reach + 1)))
    index = patch.largest_slice - window.start[0]
    image, mask = window.image[index], window.mask[index]
    distance = ndimage.distance_transform_edt(~mask)
    ring = (distance > 1) & (distance <= reach + 1) & ~window.other_lesions[index]
    if not ring.any():
        raise NotAssessable("The image shows no tissue around the lesion.")
    if not np.isfinite(image).all():
        raise NotAssessable("Some pixels in or near the lesion hold no number.")
    depth = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    return image, mask, ring, depth >= 0.2 * depth.max()


def _foci(
    image: np.ndarray, core: np.ndarray, ring: np.ndarray, sigma: float, unit: float
) -> dict[str, float]:
    """From a difference of Gaussians, in which a spot of that size stands out from its own background."""
    spots = ndimage.gaussian_filter(image, sigma) - ndimage.gaussian_filter(image, 2 * sigma)
    spots -= np.median(spots[core])
    inside, floor = spots[core], unit / 100
    grain = max(_spread(inside), floor)
    darkest, brightest = np.percentile(inside, [0.5, 99.5])
    is_peak = core & (spots == ndimage.maximum_filter(spots, 3)) & (spots > _FOCUS_SDS * grain)
    return {
        "grain": grain / max(_spread(spots[ring]), floor),
        "brightest": brightest / grain,
        "darkest": -darkest / grain,
        "peak": inside.max() / unit,
        "count": float(np.count_nonzero(is_peak)),
    }


def _spread(values: np.ndarray) -> float:
    low, high = np.percentile(values, [25, 75])
    return float(_SD_PER_IQR * (high - low))


def _declared() -> Iterator[Feature]:
    def level(name: str, meaning: str, phrase: str) -> Feature:
        return Feature(name, f"{meaning}, in standard deviations of the pixels", "", phrase)

    yield level("level", "Median less that of the surroundings", "it is {:+.1f} SD from its surroundings")
    yield level(
        "level_to_bright",
        "Median less the brightest tenth of the surroundings",
        "it is {:+.1f} SD from the brightest tissue around",
    )
    for name, than in (("darker", "nine tenths"), ("brighter", "half")):
        text = f"{name} than {than} of its surroundings"
        yield Feature(f"{name}_share", f"Share of the lesion that is {text}", "", f"{{:.0%}} of it is {text}")
    yield level(
        "dark_parts", "Median less its darkest twentieth", "its darkest part is {:.1f} SD below the rest"
    )
    yield level(
        "bright_parts",
        "Its brightest twentieth less the median",
        "its brightest part is {:.1f} SD above the rest",
    )
    yield Feature(
        "mixture",
        "Spread of its parts over that of its grain",
        "",
        "its parts differ by {:.1f} times its grain",
    )
    yield level("centre", "Core less edge", "its core is {:+.1f} SD from its edge")
    for side, words in _SIDES.items():
        yield level(
            side,
            f"The tissue {words} in the picture, less the lesion",
            f"the tissue {words} is {{:+.1f}} SD from it",
        )
    yield level(
        "shadow",
        "The tissue beside it less that below it",
        "the tissue below it is {:.1f} SD darker than beside it",
    )
    yield Feature("tallness", "Height over width in the picture", "", "it is {:.2f} times as tall as wide")
    for scale in _SCALES:
        yield Feature(
            f"{scale}_grain",
            f"Strength of its {scale} grain over that of its surroundings",
            "",
            f"its {scale} grain is {{:.1f}} times that around it",
        )
        for name in ("brightest", "darkest"):
            yield Feature(
                f"{scale}_{name}",
                f"Its {name} {scale} spots over its grain",
                "",
                f"its {name} {scale} spots are {{:.1f}} times its grain",
            )
        yield level(
            f"{scale}_peak",
            f"Its one brightest {scale} spot",
            f"its brightest {scale} spot stands out by {{:.1f}} SD",
        )
        yield Feature(
            f"{scale}_count", f"Number of bright {scale} foci", "", f"it holds {{:.0f}} bright {scale} foci"
        )


FAMILY = Family(
    "contents",
    "On the largest slice: the lesion's level against each side, its dark and bright parts, and small foci.",
    tuple(_declared()),
    _compute,
)
