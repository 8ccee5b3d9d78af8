import numpy as np
import pytest

from support.liver import Scene
from vst_annotator.case.case import Phase


def cyst(radius_mm=20):
    scene = Scene()
    return scene, scene.ball(radius_mm, hu=8)


@pytest.mark.parametrize("noise_hu", [0, 12, 25])
def test_a_simple_cyst_has_none_of_the_features(noise_hu):
    scene, outline = cyst()
    ask = scene.ask(outline, noise_hu=noise_hu)
    terms = ("wall", "septa", "level", "enhancement", "wall_calcification")
    assert [ask(term).value for term in terms] == [
        "thin",
        "absent",
        "absent",
        "nonenhancing",
        "absent",
    ]
    assert ask("wall").evidence.startswith("Too thin to see")
    assert not ask("debris").values


@pytest.mark.parametrize(
    ("thickness_mm", "hu", "wall", "enhancing"),
    [(5, 60, "thick", ""), (5, 160, "thick", "present"), (1.6, 190, "thin", "present")],
)
def test_a_wall_is_measured_whether_darker_or_brighter_than_the_liver(thickness_mm, hu, wall, enhancing):
    scene = Scene()
    outline = scene.ball(20 + thickness_mm, hu=hu)
    scene.ball(20, hu=8)
    ask = scene.ask(outline)
    assert (ask("wall").value, ask("wall_enhancement").value) == (wall, enhancing)


@pytest.mark.parametrize(
    ("thickness_mm", "reach_mm", "expected"),
    [(1.5, 30, ("thin", "complete")), (4.5, 30, ("thick", "complete")), (1.5, 3, ("thin", "incomplete"))],
)
def test_a_septum_has_a_thickness_and_an_extent(thickness_mm, reach_mm, expected):
    scene, outline = cyst()
    scene.paint(
        outline & (np.abs(0.8 * scene.x + 0.6 * scene.y) < thickness_mm / 2) & (scene.y < reach_mm), 70
    )
    ask = scene.ask(outline)
    assert ask("septa").value == "present"
    assert (ask("septa_thickness").value, ask("septa_extent").value) == expected


def test_a_mural_nodule_is_neither_a_septum_nor_a_level():
    scene, outline = cyst()
    scene.ball(7, (0, 14, 0), hu=80)
    ask = scene.ask(outline)
    assert ask("septa").value != "present"
    assert ask("level").value == "absent"


@pytest.mark.parametrize(("side", "hu", "kind"), [(1, 50, "fluid-fluid"), (-1, -950, "gas-fluid")])
def test_a_level_is_a_horizontal_step(side, hu, kind):
    scene, outline = cyst()
    scene.paint(outline & (side * scene.y > 6), hu)
    assert scene.ask(outline)("level_type").value == kind


def test_calcium_at_the_edge_of_a_cyst_lies_in_its_wall():
    scene, outline = cyst()
    scene.paint(outline & ~scene.ball(18) & (scene.x > 15), 700)
    ask = scene.ask(outline)
    assert (ask("wall_calcification").value, ask("wall_calcification_type").value) == ("present", "coarse")
    assert "reader" in ask("capsule_calcification").reason


def test_only_the_unenhanced_phase_shows_that_a_wall_does_not_enhance():
    portal, unenhanced = Scene(), Scene(liver_hu=55)
    cyst = portal.ball(14, hu=5)
    unenhanced.ball(14, hu=5)
    assert portal.ask(cyst)("wall_enhancement").reason == "Needs the unenhanced phase."
    ask = portal.ask(cyst, other_phases={Phase.UNENHANCED: unenhanced.case().image})
    assert ask("wall_enhancement").value == "absent"
