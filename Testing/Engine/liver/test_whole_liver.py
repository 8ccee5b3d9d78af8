import numpy as np
import pytest

from support.liver import Scene
from vst_annotator.case.case import Phase


@pytest.mark.parametrize(
    ("phase", "hu", "density", "steatosis"),
    [
        (Phase.PORTAL, 110, "normal", "not suggested"),
        (Phase.PORTAL, 65, "decreased", "suggested"),
        (Phase.UNENHANCED, 58, "normal", "not suggested"),
        (Phase.UNENHANCED, 90, "increased", "not suggested"),
        (Phase.ARTERIAL, 65, "", ""),
        (None, 65, "", ""),
    ],
)
def test_the_livers_density_is_judged_by_its_phase_and_without_its_lesions(phase, hu, density, steatosis):
    scene = Scene(liver_hu=hu)
    scene.tube(4, (0, 25, 0), hu=45 if phase is Phase.UNENHANCED else 200)
    ask = scene.ask(scene.ball(25, (0, 0, 15), hu=10), phase=phase)
    assert float(ask("liver_attenuation").value) == pytest.approx(hu, abs=1)
    assert (ask("liver_density").value, ask("steatosis").value) == (density, steatosis)
    assert ask("liver_uniformity").value == "homogeneous"


def test_geographic_fat_makes_the_liver_heterogeneous():
    scene = Scene()
    scene.paint(scene.liver & (scene.x > 10), 65)
    assert scene.ask()("liver_uniformity").value == "heterogeneous"


@pytest.mark.parametrize(("bump_mm", "contour"), [(0, "smooth"), (1, "nodular")])
def test_the_contour_is_read_from_the_image_and_not_from_a_smooth_mask(bump_mm, contour):
    scene = Scene((3, 0.7, 0.7), (45, 55, 55))
    bumps = bump_mm * np.sin(30 * np.arctan2(scene.y, scene.x))
    inside = (np.hypot(scene.y, scene.x) - bumps) ** 2 / 55**2 + (scene.z / 45) ** 2 <= 1
    scene.hu = np.where(inside, 110.0, -100.0)
    assert scene.ask()("liver_contour").value == contour


def test_a_surface_that_borders_no_fat_has_no_contour():
    scene = Scene()
    scene.hu[~scene.liver] = 60
    assert "borders fat" in scene.ask()("liver_contour").reason
