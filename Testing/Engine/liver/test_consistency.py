"""A report never contradicts itself: on every real liver, and on any layered lesion in any set of phases."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.contradictions import contradictions
from support.liver import Scene, liver_pack
from support.real_livers import real_hcc, real_liver, scan_names
from vst_annotator import annotate
from vst_annotator.case.case import Phase
from vst_annotator.packs.proposal import Proposal
from vst_annotator.reports.report import Answer


@pytest.fixture(scope="module")
def reports(data):
    return {name: annotate(real_liver(data, name), liver_pack()) for name in scan_names(data)}


def values_of(reports, term):
    lesions = (lesion for report in reports.values() for lesion in report.lesions)
    return Counter(lesion.answers[term].value for lesion in lesions if lesion.answers[term].values)


def test_no_real_report_contradicts_itself(reports):
    assert len(reports) >= 24
    assert not {name: found for name, report in reports.items() if (found := contradictions(report))}


def test_the_ordinary_hypodense_lesions_of_the_portal_scans_show_no_enhancement_and_no_rim(reports):
    assert not values_of(reports, "enhancement") + values_of(reports, "enhancement_pattern")
    assert set(values_of(reports, "rim")) == {"absent"}


def test_subcapsular_divides_the_real_lesions(reports):
    said = values_of(reports, "subcapsular")
    assert 0.3 < said["yes"] / said.total() < 0.65


@pytest.mark.parametrize("outlined", ["unenhanced", "arterial", "portal"])
def test_nor_does_that_of_the_hcc(data, outlined):
    assert not contradictions(annotate(real_hcc(data, outlined), liver_pack()))


@st.composite
def layered_lesions(draw):
    """A centre in a shell, each with its own course, in a liver that may be fatty."""
    phases = draw(st.lists(st.sampled_from(Phase), min_size=1, max_size=3, unique=True))
    liver_hu, centre_mm = draw(st.sampled_from([15, 55])), draw(st.sampled_from([4, 10, 13]))
    tissues = [(radius_mm, draw(st.sampled_from([5, 25, 45, 120]))) for radius_mm in (15, centre_mm)]
    liver_rises = {Phase.UNENHANCED: 0, Phase.ARTERIAL: 25, Phase.PORTAL: 60, Phase.DELAYED: 40}
    scans = []
    for phase in phases:
        scene = Scene((3, 1.5, 1.5), (30, 32, 34), liver_hu + liver_rises[phase], margin_mm=6)
        for radius_mm, hu in tissues:
            scene.ball(
                radius_mm,
                hu=hu + (0 if phase is Phase.UNENHANCED else draw(st.sampled_from([0, 18, 45, 100]))),
            )
        scans.append(scene.case(scene.ball(15), phase=phase))
    return replace(scans[0], other_phases={scan.phase: scan.image for scan in scans[1:]})


@settings(max_examples=40)
@given(layered_lesions())
def test_nor_does_that_of_any_layered_lesion(case):
    assert not contradictions(annotate(case, liver_pack()))


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("density", "hyperdense"),
        ("shape", "round"),
        ("enhancement_pattern", "homogeneous"),
        ("attenuation", "water"),
    ],
)
def test_a_contradiction_is_noticed(term, value):
    scene = Scene()
    report = annotate(scene.case(scene.ball((12, 9, 14), hu=60)), liver_pack())
    lesion = report.lesions[0]
    lesion = replace(lesion, answers=lesion.answers | {term: Answer(Proposal.measured(value, "It is so."))})
    assert contradictions(replace(report, lesions=(lesion,)))


def test_a_dark_core_in_a_bright_shell_has_no_one_density():
    scene = Scene()
    lesion = scene.ball(15, hu=230)
    scene.ball(12, hu=60)
    assert "mixed" in scene.ask(lesion)("density").reason


@pytest.mark.parametrize(
    ("others", "load", "count"), [(0, "", ""), (1, "multiple", ""), (6, "multiple", "6 to 10")]
)
def test_a_speck_is_counted_as_the_report_counts_it_unless_the_answer_hangs_on_it(others, load, count):
    scene = Scene()
    lesions = [scene.ball(3, (0, 0, 10 * number - 30), hu=50) for number in range(1 + others)]
    ask = scene.ask(*lesions, scene.block((2, 1, 1), (0, 20, 0)))
    assert (ask("lesion_load").value, ask("lesion_count").value) == (load, count)
    assert ask("lesion_load").evidence == (f"{others + 2} lesions are outlined." if load else "")
