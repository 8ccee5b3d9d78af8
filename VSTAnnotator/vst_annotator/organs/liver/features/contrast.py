"""A lesion's attenuation against that of the liver around it."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure import ranks
from vst_annotator.measure.memo import memoised
from vst_annotator.measure.morphology import padded, with_corners, with_faces
from vst_annotator.measure.patch import Patch, Window

REACHES_MM = (15.0, 35.0)  # The second serves a lesion with little liver beside it.
SAMPLE_STEP_MM = 2.0
MOST_SAMPLES_ACROSS = 40
LEAST_SAMPLES = 30
CORE_DEPTH_MM = 3.0
# Without a liver mask: what could be liver, how much of the surroundings it must be, and how much of
# it must agree. Fat and lung lie below the range; muscle, bowel or heart break the agreement.
POSSIBLE_LIVER_HU = (10.0, 250.0)
LEAST_POSSIBLE_SHARE = 0.3
LEAST_AGREEING_SHARE = 0.72
MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class NearbyLiver:
    mean_hu: float
    noise_hu: float  # The robust standard deviation of its voxels.


@memoised
def nearby_liver(patch: Patch) -> NearbyLiver:
    """The parenchyma around the lesion, without vessels or lesions."""
    # Beside a lesion drawn on one slice, the next slices may hold the rest of it, and no liver mask.
    directions = np.array([not patch.is_flat, 1, 1])
    if patch.case.organ is None:
        return _dominant_tissue(*_surroundings(patch.window(REACHES_MM[0] * directions)))
    if not patch.lesion.region.meets(patch.case.organ.box):
        raise NotAssessable("The lesion lies outside the liver.")
    for reach_mm in REACHES_MM:
        raw, smooth = _surroundings(patch.window(reach_mm * directions))
        if raw.size >= LEAST_SAMPLES:
            return _parenchyma(raw, smooth)[0]
    raise NotAssessable(f"There is too little liver within {REACHES_MM[-1]:.0f} mm to compare it with.")


def _surroundings(window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Samples clear of lesions, vessels and the capsule: as they are, and averaged with their neighbours."""
    spacing = np.array(window.case.image.grid.spacing_mm)
    start, stop = np.array([(axis.start, axis.stop) for axis in window.box]).T
    steps = np.maximum(np.rint(SAMPLE_STEP_MM / spacing - 0.01), (stop - start) // MOST_SAMPLES_ACROSS)
    steps = np.maximum(steps, 1).astype(int)
    picks = tuple(slice(None, None, step) for step in steps)
    excluded = (window.mask | window.other_lesions | window.vessels)[picks]
    if window.organ is not None:
        excluded |= ~window.organ[picks]
    clear = ~with_corners(excluded)
    slices = window.case.image.voxels[window.box][picks[0]]
    rows, columns = (
        [(np.arange(0, length, step) + offset).clip(0, length - 1) for offset in (-1, 1)]
        for length, step in zip(slices.shape[1:], steps[1:], strict=True)
    )
    beside = [slices[:, shifted] for shifted in rows]
    diagonal = [part.take(shifted, axis=2) for part in beside for shifted in columns]
    around = np.array([part[clear] for part in (slices[:, picks[1], picks[2]], *diagonal)], np.float32)
    smooth = np.mean(around, axis=0)
    finite = np.isfinite(smooth)
    return around[0][finite], smooth[finite]


def _parenchyma(raw: np.ndarray, smooth: np.ndarray) -> tuple[NearbyLiver, float]:
    """The commonest tissue, which vessels do not pull as they would a mean, and its share of the samples."""
    ordered = np.sort(smooth)
    half = ordered.size // 2
    widths = ordered[half:] - ordered[: ordered.size - half]
    densest = int(widths.argmin())
    centre = ordered[densest : densest + half + 1].mean()
    tolerance = float(np.clip(2 * widths[densest], 10, 30))
    agreeing = np.abs(smooth - centre) <= max(tolerance, np.abs(smooth - centre).min())
    mean = float(smooth[agreeing].mean(dtype=np.float64))
    noise = MAD_TO_SD * ranks.median(np.abs(raw[agreeing] - mean))
    return NearbyLiver(mean, noise), float(agreeing.mean())


def _dominant_tissue(raw: np.ndarray, smooth: np.ndarray) -> NearbyLiver:
    possible = (smooth > POSSIBLE_LIVER_HU[0]) & (smooth < POSSIBLE_LIVER_HU[1])
    if possible.sum() >= max(LEAST_SAMPLES, LEAST_POSSIBLE_SHARE * smooth.size):
        liver, share = _parenchyma(raw[possible], smooth[possible])
        if share >= LEAST_AGREEING_SHARE:
            return liver
    raise NotAssessable("The tissue around the lesion is not clearly liver. Give a liver mask.")


@memoised
def core_values(patch: Patch) -> np.ndarray:
    """The voxels clear of partial volume and a loose outline: 3 mm deep, or else the deepest quarter."""
    region = patch.lesion.region
    core = padded(region.voxels)
    # Slices are peeled only where they are about as fine as the pixels; thick ones lose their first and last.
    thickness_mm, pixel_mm = patch.spacing_mm[0], max(patch.spacing_mm[1:])
    peeled_mm = 0.0 if not patch.is_flat else np.inf
    for layer in range(max(1, round(min(CORE_DEPTH_MM / pixel_mm, 8) - 0.01))):
        across_slices = peeled_mm <= layer * pixel_mm * 1.01
        peeled_mm += thickness_mm * across_slices
        for axes in [(0, 1, 2)] * across_slices + [(1, 2)]:
            deeper = ~with_faces(~core, axes)
            if np.count_nonzero(deeper) >= max(5, region.count / 4 if layer else region.count / 10):
                core = deeper
                break
    values = patch.case.image.voxels[region.box][core[1:-1, 1:-1, 1:-1]].astype(np.float64)
    values = values[np.isfinite(values)]
    return values if values.size else patch.values


def _compute(patch: Patch) -> Values:
    values = np.sort(core_values(patch))
    trim = values.size // 4
    core = float(values[trim : values.size - trim].mean())
    try:
        liver = nearby_liver(patch)
    except NotAssessable as reason:
        return {feature.name: reason for feature in FAMILY.features} | {"core_hu": core}
    difference = core - liver.mean_hu
    return {
        "core_hu": core,
        "liver_hu": liver.mean_hu,
        "difference_hu": difference,
        "noise_hu": liver.noise_hu,
        "to_noise": abs(difference) / max(liver.noise_hu, 1.0),
    }


FAMILY = Family(
    "contrast",
    "The lesion's core against the liver within about 15 mm, less vessels and other lesions.",
    (
        Feature(
            "core_hu", "Mean of the core, less the extreme quarters", "HU", "the core measures {:.0f} HU"
        ),
        Feature("liver_hu", "Attenuation of nearby liver", "HU", "nearby liver measures {:.0f} HU"),
        Feature("difference_hu", "Core less nearby liver", "HU", "the core is {:+.0f} HU from nearby liver"),
        Feature("noise_hu", "Noise in nearby liver", "HU", "image noise is {:.0f} HU"),
        Feature("to_noise", "Contrast-to-noise ratio", "", "its contrast is {:.1f} times the noise"),
    ),
    _compute,
)
