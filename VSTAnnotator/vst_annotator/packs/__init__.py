"""Packs: a vocabulary, one predictor per term, and a model card. Data, never code."""

from vst_annotator.features.family import Family, join_family


def _lesion_load() -> Family:
    from vst_annotator.organs.liver.anatomy.lesion_load import FAMILY

    return FAMILY


join_family("load", _lesion_load)
