import numpy as np
import pytest

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.islands import are_one_lesion


@pytest.mark.parametrize(
    ("rows", "gap", "expected"),
    [
        (50, 25, True),
        (51, 25, False),
        (50, 26, False),
        (25, 40, True),
        (26, 40, False),
        (25, 41, False),
        (2, 60, True),
        (3, 60, False),
        (2, 61, False),
    ],
)
def test_the_smaller_a_fragment_the_farther_it_may_lie(rows, gap, expected):
    main = Region((0, 0, 0), np.ones((1, 100, 100), bool))
    part = Region((0, 99 + gap, 0), np.ones((1, rows, 100), bool))
    assert are_one_lesion([part, main], Grid.axial((1, 300, 300), (500, 1, 1))) == expected
