"""A lesion's attenuation against that of the reference tissue around it."""

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.reference import reference_tissue


def _compute(patch: Patch) -> Values:
    core_hu = lesion_core(patch).hu
    try:
        reference = reference_tissue(patch)
    except NotAssessable as reason:
        return {feature.name: reason for feature in FAMILY.features} | {"core_hu": core_hu}
    difference_hu = core_hu - reference.mean_hu
    return {
        "core_hu": core_hu,
        "reference_hu": reference.mean_hu,
        "difference_hu": difference_hu,
        "noise_hu": reference.noise_hu,
        "to_noise": abs(difference_hu) / max(reference.noise_hu, 1.0),
    }


FAMILY = Family(
    "contrast",
    "The lesion's core against the organ's parenchyma within about 15 mm, less vessels and other lesions.",
    (
        Feature(
            "core_hu", "Mean of the core, less the extreme quarters", "HU", "the core measures {:.0f} HU"
        ),
        Feature(
            "reference_hu", "Attenuation of the reference tissue", "HU", "nearby {tissue} measures {:.0f} HU"
        ),
        Feature(
            "difference_hu", "Core less reference tissue", "HU", "the core is {:+.0f} HU from nearby {tissue}"
        ),
        Feature("noise_hu", "Noise in the reference tissue", "HU", "image noise is {:.0f} HU"),
        Feature("to_noise", "Contrast-to-noise ratio", "", "its contrast is {:.1f} times the noise"),
    ),
    _compute,
)
