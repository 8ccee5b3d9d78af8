"""A segment that a network drew, as the panel hands it to the engine."""

from dataclasses import replace

import numpy as np
import pytest

from vst_annotator.case.assembly import build_case, for_organ, with_automatic_organ
from vst_annotator.case.case import require_organ
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.case.organ_type import find_organ
from vst_annotator.case.segments import AUTOMATIC_TAG, Segment
from vst_annotator.errors import NotAssessable

GRID = Grid.axial((40, 40, 40), (1, 1, 1))
IMAGE = Image(np.zeros(GRID.shape, np.int16), GRID)
LIVER = find_organ("liver")


def cube(role, start, size):
    return Segment(Region((start,) * 3, np.ones((size,) * 3, bool)), GRID, role=role)


AUTOMATIC = cube("liver", 0, 20).with_tags({AUTOMATIC_TAG: "1"})


def test_a_tagged_segment_makes_the_organ_automatic():
    assert build_case(IMAGE, [AUTOMATIC]).automatic_organ
    assert not build_case(IMAGE, [cube("liver", 0, 20)]).automatic_organ
    assert not for_organ(build_case(IMAGE, [AUTOMATIC]), find_organ("kidney")).automatic_organ


@pytest.mark.parametrize("role", ["liver", "segment_7"])
def test_the_users_mask_replaces_an_automatic_one(role):
    drawn = cube(role, 10, 15)
    case = build_case(IMAGE, [AUTOMATIC, drawn])
    assert (case.organ.digest, case.automatic_organ) == (drawn.region.digest, False)


def test_a_found_organ_takes_in_its_lesions_and_no_others():
    lesions = [cube("lesion", 15, 6), cube("lesion", 30, 4)]
    found = with_automatic_organ(build_case(IMAGE, lesions, organ=LIVER), AUTOMATIC.region)
    assert [found.organ.overlap(lesion.region) for lesion in lesions] == [6**3, 0]
    assert found.organ.digest == build_case(IMAGE, [AUTOMATIC, *lesions]).organ.digest


def test_a_term_that_needs_the_organ_says_why_none_was_found():
    case = replace(build_case(IMAGE, organ=LIVER), why_no_organ="It is cut off.")
    with pytest.raises(NotAssessable, match=r"Needs a liver mask. No liver was found .* It is cut off"):
        require_organ(case)
