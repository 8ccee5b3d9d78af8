import io
import itertools
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image as Pillow

from support.phantoms import ball_case, ellipsoid
from support.reports import TIME, decided, report_of, typical_lesion
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.case.stacking import image_from_array
from vst_annotator.errors import OutputError
from vst_annotator.measure.measurements import measure
from vst_annotator.measure.patch import Patch
from vst_annotator.reports.hanging import Hanging
from vst_annotator.reports.key_image import SIZE, KeyImage
from vst_annotator.reports.outline import Outline
from vst_annotator.reports.page import render
from vst_annotator.reports.report import Signature

MARKUP = "</title></style><script>é\"' {{ 7*7 }}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [
            value for name, value in attributes if name in ("src", "href") or name.startswith("on")
        ]

    def handle_data(self, data):
        self.text += data


def outlined(image, mask):
    lesion = Lesion.of(Region.of(mask))
    measured = measure(Patch(Case("", image, (lesion,)), lesion))
    return replace(typical_lesion(), outline=Outline.of(lesion.region), measurements=measured)


def test_the_page_holds_everything_and_a_user_s_text_stays_text():
    case = ball_case(8)
    lesion = replace(
        outlined(case.image, case.image.voxels == case.image.voxels.max()), name=MARKUP, notes=(MARKUP,)
    )
    lesion = decided(lesion, "shape", "round", reader=MARKUP, comment=MARKUP)
    report = report_of(lesion, replace(lesion, id=MARKUP), case_id=MARKUP, signature=Signature(MARKUP, TIME))
    html = render(replace(report, grid=case.image.grid), case)
    page = Page(html)
    assert not {"script", "link", "iframe", "object"} & set(page.tags)
    assert {link[:11] for link in page.links} == {"data:image/"}
    assert "url(" not in html
    assert f"Signed by {MARKUP}" in page.text
    for words in (
        "41 HU darker",
        "Proposed: ovoid",
        "learned from simulation",
        "Needs a reader",
        "For research only",
    ):
        assert words in page.text
    assert "81%" not in page.text  # A simulation's probability is no confidence.


def test_without_the_case_there_is_no_picture_and_another_case_is_refused():
    report = report_of(typical_lesion())
    assert "image/jpeg" not in render(report)
    with pytest.raises(OutputError, match="not the one"):
        render(report, ball_case(8))


def spot_in_key_image(image):
    """Where the bright spot lies from the picture's middle, as (right, down)."""
    picture = Pillow.open(io.BytesIO(KeyImage(image, outlined(image, image.voxels == 0), ()).outlined()))
    middle = np.asarray(picture)[60:-60, 60:-60].min(axis=2)
    return tuple(np.sign(np.argwhere(middle > 245).mean(axis=0) + 60 - SIZE / 2)[::-1])


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_patient_s_left_is_on_the_right_for_every_storage_order(order):
    shape, spacing = (13, 48, 48), (3, 1, 1)
    voxels = np.where(ellipsoid(shape, spacing, 5), 0, 60).astype(np.int16)
    voxels[ellipsoid(shape, spacing, 4, (0, -10, 10))] = 400  # Anterior and to the patient's left.
    voxels[:, :2] = -1000
    upright = Grid.axial(shape, spacing)
    for signs in itertools.product((1, -1), repeat=3):
        stored = voxels[tuple(slice(None, None, sign) for sign in signs)].transpose(order)
        origin = upright.to_world(
            [0 if sign > 0 else size - 1 for sign, size in zip(signs, shape, strict=True)]
        )
        steps = (np.array(upright.steps_mm) * np.array(signs)[:, None])[list(order)]
        image = image_from_array(stored, Grid(stored.shape, tuple(origin), tuple(map(tuple, steps))))
        assert spot_in_key_image(image) == (1, -1)
        assert (Hanging.of(image).letters(0), Hanging.of(image).letters(1)) == (("A", "P"), ("R", "L"))


@pytest.mark.parametrize(
    ("steps", "across"),
    [
        (((0, 3, 0), (0, 0, 1), (1, 0, 0)), ("R", "L")),
        (((3, 0, 0), (0, 0, 1), (0, 1, 0)), ("A", "P")),
        (((3, 0, 0), (0, 1, 0), (0, 0, 1)), ("A", "P")),
    ],
)
def test_coronal_and_sagittal_slices_hang_head_up(steps, across):
    grid = Grid((9, 48, 48), (0, 0, 0), steps)
    height = grid.to_world(np.moveaxis(np.indices(grid.shape), 0, -1))[..., 2]
    voxels = np.where(
        ellipsoid(grid.shape, (3, 1, 1), 5), 0, np.where((height > 32) & (height < 38), 400, 60)
    )
    voxels[0] = -1000
    image = Image(voxels.astype(np.int16), grid)
    assert spot_in_key_image(image)[1] == -1
    assert (Hanging.of(image).letters(0), Hanging.of(image).letters(1)) == (("S", "I"), across)


def test_the_outline_is_drawn_around_the_lesion_at_its_true_proportions():
    shape, spacing = (1, 60, 120), (1, 1, 0.5)
    mask = ellipsoid(shape, spacing, 10)
    image = Image(np.where(mask, 40, 90).astype(np.uint8), Grid.axial(shape, spacing), picture=True)
    picture = np.asarray(
        Pillow.open(io.BytesIO(KeyImage(image, outlined(image, mask), ()).outlined()))
    ).astype(int)
    ring = np.argwhere(picture[..., 0] - picture[..., 2] > 120)
    assert np.allclose(np.linalg.norm(ring - SIZE / 2, axis=1), 10 * SIZE / 48, atol=10)
