import numpy as np
import pytest

from support.liver import Scene, liver_pack
from support.phantoms import ellipsoid
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.matching import dice
from vst_annotator.outlines.splitting import propose_split
from vst_annotator.reports.annotation import annotate


def balls(radii_mm, places_mm, spacing=(1, 1, 1), size_mm=(50, 50, 120)):
    grid = Grid.axial(np.divide(size_mm, spacing).astype(int) | 1, spacing)
    masks = [
        ellipsoid(grid.shape, spacing, radius, (0, 0, x))
        for radius, x in zip(radii_mm, places_mm, strict=True)
    ]
    return Region.of(np.any(masks, axis=0)), list(map(Region.of, masks)), grid


@pytest.mark.parametrize("spacing", [(1, 1, 1), (5, 0.7, 0.7), (0.6, 0.6, 0.6), (100, 0.8, 0.8)])
def test_a_string_of_four_is_split_into_its_nodules_and_loses_no_voxel(spacing):
    string, nodules, grid = balls((16, 13, 11, 9), (-36, -10, 11, 28.5), spacing)
    parts = propose_split(string, grid)
    assert len(parts) == 4
    assert all(dice(part, nodule) > 0.9 for part, nodule in zip(parts, nodules, strict=True))
    assert sum(part.count for part in parts) == string.count
    assert Region.union(*parts).digest == string.digest


@pytest.mark.parametrize(
    ("radii_mm", "apart_mm", "count"),
    [
        ((15, 15), 25, 2),  # The neck is 0.55 of the nodules' width,
        ((15, 15), 18, 0),  # and here 0.8.
        ((6, 6), 11, 2),  # Nodules of 12 mm can be measured,
        ((4, 4), 7, 0),  # and those of 8 mm cannot.
        ((18, 10), 26, 2),  # The smaller has 15% of the volume,
        ((18, 7), 24, 0),  # and here 6%.
        ((20, (8, 10, 45)), 0, 0),
    ],
)
def test_only_a_plain_neck_between_sizeable_nodules_is_cut(radii_mm, apart_mm, count):
    region, _, grid = balls(radii_mm, (0, apart_mm))
    assert len(propose_split(region, grid)) == count


def test_the_report_proposes_the_split_and_still_measures_the_outline_as_drawn():
    scene = Scene()
    pair = scene.ball(14, (0, 0, -12), hu=50) | scene.ball(10, (0, 0, 10), hu=50)
    (finding,) = annotate(scene.case(pair), liver_pack()).lesions
    assert finding.flags == ("This may be 2 nodules that touch, of 29, 21 mm. If so, split it.",)
    assert finding.measurements.voxel_count == pair.sum()
