from dataclasses import replace

import numpy as np
import pytest

import vst_annotator as vst
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.packs.proposal import Proposal
from vst_annotator.reports.document.notes import checks
from vst_annotator.reports.report import Answer
from vst_annotator.reports.size import stated_axes


@pytest.fixture(scope="module")
def case():
    whole = demo_case()
    return replace(whole, lesions=whole.lesions[:1])


@pytest.fixture(scope="module")
def report(case):
    return vst.annotate(case)


@pytest.fixture
def reading(report):
    return vst.Reading(report, "Reader A")


def across(reading, length_mm, shift_mm=(0, 0, 0), rise_mm=0):
    """A line from right to left through the middle of the outline's long axis."""
    middle = np.mean(reading.report.lesions[0].measurements.long_axis, axis=0) + shift_mm
    return [middle - (length_mm / 2, 0, 0), np.add(middle, (length_mm / 2, 0, rise_mm))]


def measure(reading, axis, *line, **options):
    reading.measure(reading.report.lesions[0].id, axis, across(reading, *line, **options))
    return stated_axes(reading.report, reading.report.lesions[0])


@pytest.mark.parametrize("suffix", [".json", ".ttl"])
def test_a_calliper_is_the_stated_size_and_is_stored_with_its_ends(reading, suffix, tmp_path):
    long, short = measure(reading, "long", 61.2)
    assert (long.length, long.reader, short.reader) == (61.2, "Reader A", None)
    assert np.allclose(long.ends, across(reading, 61.2))
    vst.write_report(reading.report, tmp_path / f"report{suffix}")
    assert vst.read_report(tmp_path / f"report{suffix}") == reading.report


def test_a_calliper_that_agrees_with_the_proposal_is_still_the_reader_s(reading):
    proposed = float(reading.report.lesions[0].answers["size"].value)
    assert measure(reading, "long", proposed)[0].source == "reader"


def test_the_outline_s_short_axis_is_never_stated_as_longer_than_the_calliper(reading):
    long, short = measure(reading, "long", 8)
    assert (long.length, short.length, short.ends) == (8, 8, None)


def test_a_short_axis_may_equal_the_long_one_but_not_pass_it(reading):
    measure(reading, "long", 30)
    assert measure(reading, "short", 30)[1].length == 30
    with pytest.raises(InputError, match="Move the other axis"):
        measure(reading, "short", 30.1)


def test_a_calliper_must_lie_within_one_slice(reading):
    thickness_mm = reading.report.grid.spacing_mm[0]
    assert measure(reading, "long", 50, rise_mm=0.49 * thickness_mm)[0].reader
    with pytest.raises(InputError, match="within one slice"):
        measure(reading, "long", 50, rise_mm=0.51 * thickness_mm)


@pytest.mark.parametrize(("length_mm", "shift_mm"), [(20, (0, 90, 0)), (0, (0, 0, 0))])
def test_a_calliper_beside_the_lesion_or_of_no_length_is_refused(reading, length_mm, shift_mm):
    with pytest.raises(InputError, match="must cross"):
        measure(reading, "long", length_mm, shift_mm)


def test_after_an_edit_of_the_outline_the_calliper_counts_once_it_is_confirmed(reading, case):
    measure(reading, "long", 61.2)
    (lesion,) = case.lesions
    smaller = replace(lesion, region=Region.of(lesion.region.voxels[:-1], lesion.region.start))
    reading.update(replace(case, lesions=(smaller,)), vst.load_pack("liver-ct"))
    reading.finish()
    assert stated_axes(reading.report, reading.report.lesions[0])[0].source == "outline"
    reading.accept_all(reading.report.lesions[0].id)
    long, _ = stated_axes(reading.report, reading.report.lesions[0])
    assert (long.length, np.allclose(long.ends, across(reading, 61.2), atol=3)) == (61.2, True)


def test_an_accepted_size_gives_way_to_that_of_the_edited_outline(reading, case):
    (lesion,) = case.lesions
    reading.accept_all(reading.report.lesions[0].id)
    before = float(reading.report.lesions[0].answers["size"].value)
    smaller = replace(
        lesion, region=Region.of(lesion.region.voxels[:, 5:-5, 5:-5], np.add(lesion.region.start, (0, 5, 5)))
    )
    reading.update(replace(case, lesions=(smaller,)), vst.load_pack("liver-ct"))
    reading.finish()
    reading.accept_all(reading.report.lesions[0].id)
    long, _ = stated_axes(reading.report, reading.report.lesions[0])
    assert (long.source, round(long.length) < before) == ("outline", True)


def shaped(report, shape):
    """A reading of a lesion whose outline is 20 mm wide, with this shape proposed."""
    (lesion,) = report.lesions
    proposed = {"shape": shape, "short_axis": "20"}
    answers = {
        name: Answer(Proposal((value,), "Drawn so.", runner_up="?")) for name, value in proposed.items()
    }
    return vst.Reading(replace(report, lesions=(replace(lesion, answers=lesion.answers | answers),)), "A")


@pytest.mark.parametrize(
    ("shape", "length_mm", "stands"),
    [("round", 26.9, True), ("round", 27.1, False), ("ovoid", 22.1, True), ("ovoid", 21.9, False)],
)
@pytest.mark.parametrize("accepted_first", [False, True])
def test_a_shape_that_a_calliper_contradicts_is_not_stated(report, shape, length_mm, stands, accepted_first):
    reading, lesion_id = shaped(report, shape), report.lesions[0].id
    if accepted_first:
        reading.accept_all(lesion_id)
    measure(reading, "long", length_mm)
    assert (shape in reading.passages()[f"lesion.{lesion_id}"].replace("around", "")) == stands
    reading.accept_all(lesion_id)
    assert bool(reading.report.lesions[0].answers["shape"].decision) == stands
    assert len(reading.report.former_decisions) == (accepted_first and not stands)


@pytest.mark.parametrize(("length_mm", "stands"), [(22, True), (40, False)])
def test_an_overruled_shape_is_no_close_call(report, length_mm, stands):
    reading = shaped(report, "round")
    measure(reading, "long", length_mm)
    assert ("Shape" in " ".join(checks(reading.report, ()))) == stands


def test_a_shape_that_the_reader_chose_outlasts_a_calliper(report):
    reading, lesion_id = shaped(report, "ovoid"), report.lesions[0].id
    reading.decide(lesion_id, "shape", "round")
    measure(reading, "long", 40)
    assert reading.report.lesions[0].answers["shape"].value == "round"


@pytest.mark.parametrize(
    ("term", "typed", "reason"), [("size", "0", "cannot be 0"), ("short_axis", "200", "longer than the long")]
)
def test_a_typed_axis_is_checked_as_a_calliper_is(reading, report, term, typed, reason):
    with pytest.raises(InputError, match=reason):
        reading.decide(report.lesions[0].id, term, typed)
    assert reading.report == report


@pytest.mark.parametrize("ends", ["x", [[1, 2], [1, 2, 3]], [[1, 2, 3], [1, 2, np.nan]]])
def test_what_is_no_pair_of_points_is_refused(reading, report, ends):
    with pytest.raises(InputError, match="two ends"):
        reading.measure(report.lesions[0].id, "long", ends)
