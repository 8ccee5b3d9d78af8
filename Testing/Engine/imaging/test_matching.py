import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import MatchKind, match_lesions


def bars(**spans):
    return {
        key: Region.of(np.ones((1, 1, stop - start)), (0, 0, start)) for key, (start, stop) in spans.items()
    }


def changes(before, after):
    return {(match.change, match.before, match.after) for match in match_lesions(before, after)}


def test_each_kind_of_change_is_told():
    before = bars(same=(0, 5), edited=(10, 20), split=(30, 50), one=(60, 66), two=(67, 70), gone=(80, 85))
    after = bars(s=(0, 5), e=(12, 22), small=(30, 33), large=(35, 50), merged=(60, 70), new=(90, 95))
    assert changes(before, after) == {
        (MatchKind.SAME, ("same",), ("s",)),
        (MatchKind.EDITED, ("edited",), ("e",)),
        (MatchKind.SPLIT, ("split",), ("large", "small")),
        (MatchKind.MERGED, ("one", "two"), ("merged",)),
        (MatchKind.GONE, ("gone",), ()),
        (MatchKind.NEW, (), ("new",)),
    }


def test_a_match_gives_its_dice():
    (match,) = match_lesions(bars(a=(10, 20)), bars(b=(12, 22)))
    assert match.dice == pytest.approx(0.8)


def test_neighbours_whose_border_moved_stay_two_pairs():
    assert changes(bars(a=(0, 10), b=(10, 20)), bars(c=(0, 13), d=(13, 20))) == {
        (MatchKind.EDITED, ("a",), ("c",)),
        (MatchKind.EDITED, ("b",), ("d",)),
    }


def test_a_graze_is_no_match():
    assert {change for change, *_ in changes(bars(a=(0, 20)), bars(b=(19, 40)))} == {
        MatchKind.GONE,
        MatchKind.NEW,
    }


def test_identical_masks_keep_their_own_ids():
    assert changes(bars(a=(0, 5), b=(0, 5)), bars(b=(0, 5))) == {
        (MatchKind.GONE, ("a",), ()),
        (MatchKind.SAME, ("b",), ("b",)),
    }


SPANS = st.dictionaries(
    st.sampled_from("abcdef"), st.lists(st.integers(0, 30), min_size=2, max_size=2).map(sorted)
)


@given(SPANS, SPANS)
def test_every_lesion_is_in_exactly_one_match(before, after):
    matches = match_lesions(bars(**before), bars(**after))
    assert sorted(key for match in matches for key in match.before) == sorted(before)
    assert sorted(key for match in matches for key in match.after) == sorted(after)
