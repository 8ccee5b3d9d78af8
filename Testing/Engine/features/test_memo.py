"""A memoised function runs once for each object, whether it answers or refuses."""

import gc
import weakref

import pytest

from vst_annotator.errors import NotAssessable
from vst_annotator.memo import memoised


class Owner:
    calls = 0


@memoised
def answer(owner):
    owner.calls += 1
    return [owner]


@memoised
def refusal(owner):
    owner.calls += 1
    raise NotAssessable("Too small.")


def test_each_object_gets_its_own_result_once():
    first, second = Owner(), Owner()
    assert answer(first) is answer(first)
    assert answer(second) == [second]
    assert (first.calls, second.calls) == (1, 1)


def test_a_refusal_is_remembered_with_its_reason():
    owner = Owner()
    for _ in range(2):
        with pytest.raises(NotAssessable, match="Too small"):
            refusal(owner)
    assert owner.calls == 1


def test_a_result_that_refers_to_its_object_does_not_keep_it_alive():
    owner = Owner()
    answer(owner)
    reference = weakref.ref(owner)
    del owner
    gc.collect()
    assert reference() is None
