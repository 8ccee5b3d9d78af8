"""The intensities on the largest slice, by themselves and against the tissue next to the outline."""

from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values, in_order, series
from vst_annotator.measure.distribution import entropy_bits
from vst_annotator.measure.largest_section import LargestSection, largest_section, shares_by_bin
from vst_annotator.measure.patch import Patch

RING = 5  # Pixels.
_OWN = (
    Feature("median", "Median intensity on the largest slice", "HU"),
    Feature("entropy", "Disorder of the grey levels on the largest slice", "bits"),
    *series("bin", "Share of the pixels in part {} of 20 of the lesion's range of intensity", 20),
)
_AGAINST_RING = (
    Feature("share_above", "Share of the pixels that are brighter than the tissue around"),
    Feature("mean_difference", "Mean intensity less that of the tissue around", "HU"),
    Feature("sd_difference", "Spread of the intensity less that of the tissue around", "HU"),
    Feature("separation", "Difference from the tissue around over the spread of both together"),
)


def compute(patch: Patch) -> Values:
    section = largest_section(patch)
    inside, pixels = section.inside, section.image[section.mask & section.known]
    bins = shares_by_bin(pixels, inside.values[0], inside.values[-1], 20)
    own = (*inside.quantiles(0.5), entropy_bits(inside.level_shares), *bins)
    return in_order(FAMILY.features, (*own, *_against_ring(section)))


def _against_ring(section: LargestSection) -> list[float | NotAssessable]:
    near = (ndimage.distance_transform_edt(~section.mask) <= RING) & section.known
    ring, pixels = section.image[near & ~section.mask], section.image[near & section.mask]
    if not ring.size:
        return [NotAssessable("The image shows nothing around the outline.")] * len(_AGAINST_RING)
    difference, spread = pixels.mean() - ring.mean(), section.image[near].std()
    return [(pixels > ring.mean()).mean(), difference, pixels.std() - ring.std(), difference / (spread or 1)]


FAMILY = Family(
    "histogram",
    f"Intensities on the largest slice, and against a ring of {RING} pixels around the outline.",
    _OWN + _AGAINST_RING,
    compute,
)
