"""Texture from the grey levels of touching voxels: IBSI's co-occurrence matrix."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from vst_annotator.features.family import Family
from vst_annotator.features.radiomics.cooccurrence import NO_TEXTURE, STATISTICS, cooccurrence_statistics
from vst_annotator.features.radiomics.histograms import Columns
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.features.radiomics.sections import Section, by_name, family_of
from vst_annotator.features.radiomics.stack import Stack, by_stack
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings


def _measure(stack: Stack, rois: Sequence[Roi]) -> Columns:
    return cooccurrence_statistics(stack, rois[0].settings.merges_directions)


def configured(settings: FeatureSettings) -> Family:
    section = Section(by_name(STATISTICS), partial(by_stack, _measure), Roi.require_levels, NO_TEXTURE)
    summary = (
        "Co-occurrence of 32 grey levels, merged over the 13 directions in 3D, or the 4 of one slice (IBSI)."
    )
    return family_of("glcm", summary, [section], settings)


FAMILY = replace(configured(DEFAULT_SETTINGS), configure=configured)
