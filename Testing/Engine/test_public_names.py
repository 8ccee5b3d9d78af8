import pytest

import vst_annotator as vst


@pytest.mark.parametrize("name", vst.__all__)
def test_each_public_name_has_the_docstring_that_the_manual_promises(name):
    assert getattr(vst, name).__doc__
