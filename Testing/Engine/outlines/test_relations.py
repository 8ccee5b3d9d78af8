import numpy as np
import pytest
from PIL import Image

from support.command import vst
from support.phantoms import ellipsoid
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.outlines.naming import name_objects
from vst_annotator.outlines.relations import NEIGHBOURS, relations

GRID = Grid.axial((1, 200, 200), (1, 1, 1))
# A chest: two lungs, the heart, the trachea and the stomach, as (row, column, radius).
CHEST = np.array([(-15, -45, 24), (-15, 45, 24), (25, 8, 17), (-60, 0, 7), (70, 40, 12)])


def block(row, column, size, depth=1, first=0):
    return Region((first, row, column), np.ones((depth, size, size), bool))


def layout(objects):
    return [Region.of(ellipsoid(GRID.shape, (1, 1, 1), r, (0, y, x))) for y, x, r in objects]


def test_objects_in_a_picture_lie_left_above_inside_and_touching():
    found = set(relations([block(10, 10, 20), block(10, 30, 20), block(60, 10, 20), block(65, 15, 5)], GRID))
    assert {
        (0, "leftOf", 1),
        (0, "above", 2),
        (0, "touches", 1),
        (1, "touches", 0),
        (3, "inside", 2),
    } <= found
    assert (
        not {(1, "leftOf", 0), (0, "above", 1), (0, "leftOf", 2), (0, "touches", 2), (2, "inside", 3)} & found
    )


def test_an_object_that_fills_a_hole_is_inside():
    ring = block(10, 10, 20)
    ring.voxels[0, 5:10, 5:10] = False
    assert (1, "inside", 0) in set(relations([ring, block(15, 15, 5)], GRID))


def test_directions_in_a_volume_are_the_patients():
    found = relations([block(0, 0, 4, 4), block(20, 20, 4, 4, first=20)], Grid.axial((40, 40, 40), (1, 1, 1)))
    assert set(found) == {(1, "patientLeftOf", 0), (0, "anteriorTo", 1), (1, "superiorTo", 0)}


def test_relations_grow_as_the_objects_do():
    regions = [block(10 * row, 10 * column, 4) for row in range(15) for column in range(15)]
    assert len(list(relations(regions, GRID))) < 2 * NEIGHBOURS * len(regions)


@pytest.mark.parametrize("seed", range(5))
def test_a_shuffled_shifted_and_shrunken_layout_is_named_even_with_one_object_missing(seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(5)[: 5 - seed % 2]
    moved = (CHEST * 0.8 + (10, -8, 0) + rng.uniform(-2, 2, CHEST.shape))[order]
    assert [one.example for one in name_objects(layout(moved), GRID, layout(CHEST), GRID)] == order.tolist()


def test_an_object_that_the_example_lacks_gets_no_name():
    *known, stray = name_objects(layout([*CHEST, (75, -70, 6)]), GRID, layout(CHEST), GRID)
    assert [one.example for one in known] == list(range(5))
    assert stray.example is None
    assert stray.reason


def test_the_command_labels_a_binary_mask_as_the_example(tmp_path):
    whole = (slice(0, 1), slice(0, 200), slice(0, 200))
    labels = sum(n * region.within(whole)[0] for n, region in enumerate(layout(CHEST), 11)).astype(np.uint8)
    moved = np.roll(labels, (6, -9), (0, 1))
    Image.fromarray(labels).save(tmp_path / "example.png")
    Image.fromarray(moved > 0).save(tmp_path / "mask.png")
    assert "proposed" in vst("name-objects", "example.png", "mask.png", "-o", "out.png", cwd=tmp_path).stdout
    assert np.array_equal(Image.open(tmp_path / "out.png"), moved)
