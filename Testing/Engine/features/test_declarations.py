import numpy as np
import pytest

from support.feature_tables import PAGE, page
from support.phantoms import ball_case
from vst_annotator.case.stacking import image_from_picture
from vst_annotator.features.family import family, family_name
from vst_annotator.features.units import in_units_of
from vst_annotator.registry import FAMILIES


@pytest.mark.parametrize("name", FAMILIES)
def test_each_feature_has_its_own_name_and_can_be_quoted(name):
    declared = family(name)
    assert len(set(declared.names)) == len(declared.names)
    assert set(map(family_name, declared.names)) == {name}
    assert all(feature.meaning and feature.describe(1.5) for feature in declared.features)


def test_the_reference_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run: python Testing/support/feature_tables.py"


def test_evidence_speaks_of_hu_and_mm_only_where_the_image_has_them():
    phrase = "variance: 9 HU²; area: 20 mm²; 3 HU over a summit of 2 mm"
    picture = image_from_picture(np.eye(9, dtype=np.uint8), None)
    assert in_units_of(ball_case(3).image, phrase) == phrase
    assert (
        in_units_of(picture, phrase)
        == "variance: 9 grey values²; area: 20 px²; 3 grey values over a summit of 2 px"
    )
