"""Every feature of the Image Biomarker Standardisation Initiative, in the order of its reference manual."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature
from vst_annotator.features.radiomics import first_order, intensity, peaks, shape
from vst_annotator.features.radiomics.cooccurrence import NO_TEXTURE, STATISTICS
from vst_annotator.features.radiomics.morphology import morphology, require_volume
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.features.radiomics.sections import Section, by_name, family_of
from vst_annotator.features.radiomics.stack import by_stack
from vst_annotator.features.radiomics.textures import texture_statistics
from vst_annotator.features.settings import DEFAULT_BINS, DEFAULT_SETTINGS, FeatureSettings

MOST_VOXELS = 10_000_000  # Of a lesion. Its textures take about 200 bytes for each.


def _identified(group: str, declared: Iterable[Feature], identifiers: str) -> dict[str, Feature]:
    """The features that a text of NAME=IDENTIFIER lists, under their names in this family."""
    known = by_name(declared)
    pairs = (pair.split("=") for pair in identifiers.split())
    return {name: replace(known[name], name=f"{group}_{name}_{code}") for name, code in pairs}


_BODIES = {
    "aabb": "axis-aligned bounding box",
    "ombb": "smallest bounding box in any orientation",
    "aee": "ellipsoid of the principal axes",
    "mvee": "smallest enclosing ellipsoid",
    "convex_hull": "convex hull",
}
_MORPHOLOGY = _identified(
    "morph",
    (
        *shape.SOLID,
        Feature("compactness_1", "Compactness 1 (0.053 for a ball)"),
        Feature("compactness_2", "Compactness 2 (1 for a ball)"),
        Feature("spherical_disproportion", "Surface area over that of a ball of the same volume"),
        Feature("asphericity", "Asphericity (0 for a ball)"),
        Feature("centre_of_mass_shift_mm", "Shift of the centre of mass when weighted by intensity", "mm"),
        Feature("integrated_intensity", "Mean intensity times volume", "HU mm³"),
        *(
            Feature(f"{size}_density_{body}", f"{size.capitalize()} over that of the {words}")
            for body, words in _BODIES.items()
            for size in ("volume", "area")
        ),
    ),
    """mesh_volume_mm3=RNU0 voxel_volume_mm3=YEKZ surface_area_mm2=C0JK surface_to_volume_per_mm=2PR5
    compactness_1=SKGS compactness_2=BQWJ spherical_disproportion=KRCK sphericity=QCFX asphericity=25C7
    centre_of_mass_shift_mm=KLMA diameter_mm=L0JK major_axis_mm=TDIC minor_axis_mm=P9VJ least_axis_mm=7J51
    elongation=Q3CK flatness=N17B volume_density_aabb=PBX1 area_density_aabb=R59B volume_density_ombb=ZH1A
    area_density_ombb=IQYR volume_density_aee=6BDE area_density_aee=RDD2 volume_density_mvee=SWZ1
    area_density_mvee=BRI8 volume_density_convex_hull=R3ER area_density_convex_hull=7T7F
    integrated_intensity=99N0""",
)
_AUTOCORRELATION = _identified(
    "morph",
    (
        Feature("moran_i", "Likeness of nearby voxels (Moran's I)"),
        Feature("geary_c", "Unlikeness of nearby voxels (Geary's C)"),
    ),
    "moran_i=N365 geary_c=NPT7",
)
_PEAKS = _identified(
    "loc",
    (
        Feature("local_peak", "Mean intensity of 1 cm³ around the brightest voxel", "HU"),
        Feature("global_peak", "Highest mean intensity of 1 cm³ around any voxel", "HU"),
    ),
    "local_peak=VJGA global_peak=0F91",
)
_FIRST_ORDER = (
    *intensity.STATISTICS,
    Feature("coefficient_of_variation", "Standard deviation of the intensity over its mean"),
    Feature("quartile_dispersion", "Difference of the intensity's quartiles over their sum"),
)
_STATISTICS = _identified(
    "stat",
    _FIRST_ORDER,
    """mean=Q4LE variance=ECT3 skewness=KE2A kurtosis=IPH6 median=Y12H minimum=1GSF p10=QG58 p90=8DWT
    maximum=84IY interquartile_range=SALO range=2OJQ mean_absolute_deviation=4FUA
    robust_mean_absolute_deviation=1128 median_absolute_deviation=N72L coefficient_of_variation=7TET
    quartile_dispersion=9S40 energy=N8CA root_mean_square=5ZWQ""",
)
_HISTOGRAM = _identified(
    "ih",
    (
        *(Feature(each.name, f"{each.meaning}, in grey levels") for each in _FIRST_ORDER),
        *intensity.OF_LEVELS,
        Feature("mode", "Commonest grey level"),
        Feature("maximum_gradient", "Steepest rise of the histogram"),
        Feature("maximum_gradient_level", "Grey level of the histogram's steepest rise"),
        Feature("minimum_gradient", "Steepest fall of the histogram"),
        Feature("minimum_gradient_level", "Grey level of the histogram's steepest fall"),
    ),
    """mean=X6K6 variance=CH89 skewness=88K1 kurtosis=C3I7 median=WIFQ minimum=1PR8 p10=GPMT p90=OZ0C
    maximum=3NCY mode=AMMC interquartile_range=WR0O range=5Z3W mean_absolute_deviation=D2ZX
    robust_mean_absolute_deviation=WRZB median_absolute_deviation=4RNL coefficient_of_variation=CWYJ
    quartile_dispersion=SLWD entropy=TLU2 uniformity=BJ5W maximum_gradient=12CE maximum_gradient_level=8E6O
    minimum_gradient=VQB3 minimum_gradient_level=RHQZ""",
)
_VOLUME_HISTOGRAM = _identified(
    "ivh",
    (
        *(Feature(f"v{n}", f"Share of the volume above {n}% of the intensity range") for n in (10, 90)),
        *(
            Feature(f"i{n}", f"Least intensity that at most {n}% of the volume reaches", "HU")
            for n in (10, 90)
        ),
        Feature("v10_less_v90", "Share of the volume between 10% and 90% of the intensity range"),
        Feature("i10_less_i90", "Span of the intensities that 10% and 90% of the volume reach", "HU"),
        Feature("area", "Area under the intensity-volume histogram"),
    ),
    "v10=BC2M v90=BC2M i10=GBPN i90=GBPN v10_less_v90=DDTU i10_less_i90=CNV2 area=9CMM",
)
_COOCCURRENCE = _identified(
    "glcm",
    (
        *STATISTICS,
        Feature("sum_variance", "Variance of the sums of neighbouring grey levels"),
        Feature("dissimilarity", "Dissimilarity of neighbours, which equals their mean step"),
    ),
    """joint_maximum=GYBY joint_average=60VM joint_variance=UR99 joint_entropy=TU9B difference_average=TF7R
    difference_variance=D3YU difference_entropy=NTRS sum_average=ZGXS sum_variance=OEEB sum_entropy=P6QZ
    energy=8ZQL contrast=ACUI dissimilarity=8S9J inverse_difference=IB1Z inverse_difference_normalised=NDRX
    inverse_difference_moment=WF0Z inverse_difference_moment_normalised=1QCO inverse_variance=E8JP
    correlation=NI2N autocorrelation=QWB0 cluster_tendency=DG8W cluster_shade=7NFM cluster_prominence=AE86
    information_correlation_1=R8DG information_correlation_2=JN9H""",
)
_TONES = _identified(
    "ngtdm",
    (
        Feature("coarseness", "Coarseness: how little voxels differ from their neighbourhood"),
        Feature("contrast", "Contrast: spread of the grey levels times their local differences"),
        Feature("busyness", "Busyness: how quickly the grey level changes between neighbours"),
        Feature("complexity", "Complexity: many and sharp changes of the grey level"),
        Feature("strength", "Strength: how distinct the elements of the texture are"),
    ),
    "coarseness=QCDE contrast=65HE busyness=NQ30 complexity=HDEZ strength=1X9X",
)
# Four matrices share their formulas, each with its own kind of size.
_OF_SIZES = {
    "small_emphasis": "Weight of {small} {things}",
    "large_emphasis": "Weight of {large} {things}",
    "low_level_emphasis": "Weight of dark {things}",
    "high_level_emphasis": "Weight of bright {things}",
    "small_low_level_emphasis": "Weight of {small}, dark {things}",
    "small_high_level_emphasis": "Weight of {small}, bright {things}",
    "large_low_level_emphasis": "Weight of {large}, dark {things}",
    "large_high_level_emphasis": "Weight of {large}, bright {things}",
    "level_non_uniformity": "Concentration of the {things} on few grey levels",
    "level_non_uniformity_normalised": "Chance that two {things} share a grey level",
    "size_non_uniformity": "Concentration of the {things} on one {size}",
    "size_non_uniformity_normalised": "Chance that two {things} share a {size}",
    "percentage": "Number of {things} per voxel",
    "level_variance": "Variance of the grey level of the {things}",
    "size_variance": "Variance of the {size} of the {things}",
    "entropy": "Disorder of the grey level and {size} of the {things}",
    "energy": "Orderliness of the grey level and {size} of the {things}",
}


def _sizes(matrix: str, things: str, size: str, small: str, large: str, codes: str) -> dict[str, Feature]:
    """Named in the matrix's own words. Only the dependence matrix has a code for the last feature."""
    features = {}
    for (key, meaning), code in zip(_OF_SIZES.items(), codes.split(), strict=False):
        name = key.replace("small", small).replace("large", large).replace("size", size)
        words = meaning.format(things=things, size=size, small=small, large=large).replace("_", "-")
        features[key] = Feature(f"{matrix}_{name}_{code}", words, "bits" if key == "entropy" else "")
    return features


_MATRICES = {
    "glcm": _COOCCURRENCE,
    "glrlm": _sizes(
        *("glrlm", "runs", "length", "short", "long"),
        "22OV W4KF V3SW G3QZ HTZT GD3A IVPO 3KUM R5YN OVBL W92Y IC23 9ZK5 8CE5 SXLW HJ9O",
    ),
    "glszm": _sizes(
        *("glszm", "zones", "size", "small", "large"),
        "5QRC 48P8 XMSY 5GN9 5RAI HW1V YH51 J17V JNSA Y1RO 4JP3 VB3A P30P BYLV 3NSA GU8N",
    ),
    "gldzm": _sizes(
        *("gldzm", "zones", "distance", "small_distance", "large_distance"),
        "0GBI MB4I S1RA K26C RUVG DKNJ A7WM KLTH VFT7 7HP3 V294 IATH VIWW QK93 7WT1 GBDU",
    ),
    "ngtdm": _TONES,
    "ngldm": _sizes(
        *("ngldm", "neighbourhoods", "dependence", "low_dependence", "high_dependence"),
        "SODN IMOQ TL9H OAE7 EQ3F JA6D NBZI 9QMG FP8K 5SPA Z87G OKJI 6XV8 1PFV DNX2 FCBV CAS9",
    ),
}
_TEXTURES = {f"{matrix}_{key}": each for matrix, group in _MATRICES.items() for key, each in group.items()}


def _require_textures(roi: Roi) -> None:
    if roi.outline.count > MOST_VOXELS:
        raise NotAssessable(f"The lesion has over {MOST_VOXELS:,} voxels. Resample it to a wider spacing.")
    roi.require_levels()


def configured(settings: FeatureSettings) -> Family:
    if not settings.bin_width:
        settings = replace(settings, bins=settings.bins or DEFAULT_BINS)
    autocorrelation = Section(_AUTOCORRELATION, peaks.spatial_autocorrelation, peaks.require_autocorrelation)
    sections = [
        Section(_MORPHOLOGY, morphology, require_volume, reads_image=False),
        *([autocorrelation] if settings.moran_geary else []),
        Section(_PEAKS, peaks.intensity_peaks, peaks.require_peaks),
        Section(_STATISTICS, first_order.intensity_statistics, Roi.require_values),
        Section(_HISTOGRAM, first_order.histogram_statistics, Roi.require_levels),
        Section(_VOLUME_HISTOGRAM, first_order.volume_histogram_statistics, Roi.require_values),
        Section(_TEXTURES, partial(by_stack, texture_statistics), _require_textures, NO_TEXTURE),
    ]
    summary = (
        "All of IBSI's features, each ending in its identifier. Moran's and Geary's are added on request."
    )
    return family_of("ibsi", summary, sections, settings)


FAMILY = replace(configured(DEFAULT_SETTINGS), configure=configured)
