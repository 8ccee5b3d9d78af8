from itertools import compress

import pytest

from vst_annotator.features.family import family
from vst_annotator.learning.aspects import features_about
from vst_annotator.learning.learners import DEFAULT_FAMILIES

FEATURES = [name for each in DEFAULT_FAMILIES for name in family(each).names]


@pytest.mark.parametrize(
    ("term", "values", "quoted", "never"),
    [
        ("echogenicity", ["1", "2"], "contents_level", "spicules_count_faint_near"),
        ("echo_pattern", ["hypoechoic", "isoechoic"], "intensity_median", "lobules_outline_fine"),
        ("column 3", ["hypodense", "isodense"], "surround_contrast", "shape_sphericity"),
        ("Margins", ["spiculated", "well defined"], "spicules_count_faint_near", "contents_shadow"),
        ("calcifications", ["none", "macro"], "contents_coarse_peak", "margin_fine_fall_inner"),
        ("margin_contour", ["smooth", "lobulated"], "lobules_outline_fine", "margin_fine_fall_inner"),
        ("contrast", ["faint", "strong"], "surround_contrast", "shape_sphericity"),
        ("sphericity", ["1", "5"], "shape_sphericity", "intensity_mean"),
    ],
)
def test_evidence_is_drawn_from_what_the_term_is_about(term, values, quoted, never):
    about = set(compress(FEATURES, features_about(term, values, FEATURES)))
    assert (quoted in about, never in about, never in FEATURES) == (True, False, True)


def test_any_feature_may_speak_for_a_term_whose_words_say_nothing():
    assert features_about("responder", ["no", "yes"], FEATURES).all()


def test_any_feature_may_speak_where_the_model_has_none_of_the_aspect():
    assert features_about("shape", ["round"], ["intensity_mean", "glcm_energy"]).all()
