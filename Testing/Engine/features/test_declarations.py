import pytest

from support.feature_tables import PAGE, page
from vst_annotator.features import FAMILY_NAMES
from vst_annotator.features.family import family, family_name


@pytest.mark.parametrize("name", FAMILY_NAMES)
def test_each_feature_has_its_own_name_and_can_be_quoted(name):
    declared = family(name)
    assert len(set(declared.names)) == len(declared.names)
    assert set(map(family_name, declared.names)) == {name}
    assert all(feature.meaning and feature.describe(1.5) for feature in declared.features)


def test_the_reference_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run: python Testing/support/feature_tables.py"
