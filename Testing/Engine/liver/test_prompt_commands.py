"""`vst segment` and `vst annotate` with --point, --axis and --box."""

import numpy as np
import pytest
import SimpleITK as sitk

import vst_annotator
from support.command import vst
from support.liver import Scene
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice
from vst_annotator.reports.size import stated_axes


@pytest.fixture(scope="module", params=["LPS", "PRI"])
def files(request, tmp_path_factory):
    """A folder with ct.nrrd and truth.nrrd, in which the liver is 1 and the lesions are 2, 3 and 4."""
    scene, folder = Scene(), tmp_path_factory.mktemp("prompts")
    labels = scene.liver.astype(np.uint8)
    labels[scene.ball(7, (-10, -18, -20), hu=50)] = 2
    labels[scene.ball((10, 11, 14), (6, -12, 20), hu=175)] = 3
    labels[scene.ball(9, (-4, 20, 18), hu=20)] = 4
    for name, voxels in (("ct", scene.scan()), ("truth", labels), ("liver", (labels > 0).astype(np.uint8))):
        image = sitk.GetImageFromArray(voxels)
        image.SetSpacing(scene.spacing[::-1])
        sitk.WriteImage(sitk.DICOMOrient(image, request.param), folder / f"{name}.nrrd")
    return folder


def voxels_of(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


def typed(*indices):
    return ",".join(str(round(number)) for index in indices for number in index[::-1])


def prompt_for(files, label, kind):
    region = Region.of(voxels_of(files / "truth.nrrd") == label)
    if kind == "box":
        return "--box", typed(np.subtract(region.start, (1, 2, 2)), np.add(region.stop, (0, 1, 1)))
    half = np.zeros(3)
    longest = 1 + np.argmax(region.voxels.shape[1:])
    half[longest] = (region.voxels.shape[longest] - 1) / 2
    ends = [region.centroid] if kind == "point" else [region.centroid - half, region.centroid + half]
    return f"--{kind}", typed(*ends)


def test_lesions_are_labelled_in_the_order_of_their_prompts_on_the_files_grid(files):
    prompts = [*prompt_for(files, 2, "box"), *prompt_for(files, 3, "point"), *prompt_for(files, 4, "axis")]
    result = vst("segment", files / "ct.nrrd", *prompts, "-o", files / "out.nrrd")
    found, truth = voxels_of(files / "out.nrrd"), voxels_of(files / "truth.nrrd")
    for label in (2, 3, 4):
        assert dice(Region.of(found == label), Region.of(truth == label)) > 0.85
    assert "Label 1 is empty" in result.stdout  # The phantom is no whole liver.
    read_back = vst_annotator.read_case(files / "ct.nrrd", files / "out.nrrd")
    assert [lesion.automatic for lesion in read_back.lesions] == [True] * 3


only_upright = pytest.mark.parametrize("files", ["LPS"], indirect=True)


@only_upright
def test_a_prompt_on_nothing_leaves_its_label_empty_and_says_so(files):
    prompts = [*prompt_for(files, 2, "point"), "--point", "45,77,25", *prompt_for(files, 4, "point")]
    result = vst("segment", files / "ct.nrrd", *prompts, "-o", files / "out.nrrd")
    assert set(np.unique(voxels_of(files / "out.nrrd"))) == {0, 2, 4}
    assert "Label 3 is empty. --point 45,77,25: Nothing stands out" in result.stderr


@only_upright
@pytest.mark.parametrize(
    ("command", "option", "numbers", "message"),
    [
        ("segment", "--point", "45,77,25", "Nothing stands out"),
        ("annotate", "--point", "45,77,25", "Nothing stands out"),
        ("segment", "--point", "131,5,5", "Its voxels run from 0,0,0 to 130,110,50"),
        ("segment", "--axis", "1,2,3", "--axis 1,2,3: An axis is its two ends"),
    ],
)
def test_a_prompt_that_gives_no_lesion_is_refused(files, tmp_path, command, option, numbers, message):
    output = tmp_path / ("out.nrrd" if command == "segment" else "out.json")
    result = vst(command, files / "ct.nrrd", option, numbers, "-o", output, ok=False)
    assert message in result.stderr
    assert not output.exists()


@only_upright
def test_prompts_add_to_the_masks_and_the_report_knows_which_outlines_are_ours(files):
    truth = sitk.ReadImage(files / "truth.nrrd")
    sitk.WriteImage(sitk.ChangeLabel(truth, {3: 1, 4: 1}), files / "masks.nrrd")
    inputs = [files / "ct.nrrd", files / "masks.nrrd", "--role", "liver=1", "--role", "lesion=2"]
    axis = ["--axis-mm", "71,43,56,99,43,56"]
    vst("annotate", *inputs, *axis, *prompt_for(files, 4, "point"), "-o", files / "out.json")
    report = vst_annotator.read_report(files / "out.json")
    assert [finding.automatic for finding in report.lesions] == [True, True, False]
    assert [each.answers["density"].value for each in report.lesions] == ["hyperdense", *["hypodense"] * 2]
    assert stated_axes(report, report.lesions[0])[0].length == 28.0

    case = vst_annotator.read_case(files / "ct.nrrd", files / "masks.nrrd", roles={"liver": 1, "lesion": 2})
    prompted = vst_annotator.add_lesions(case, vst_annotator.AxisPrompt([[71, 43, 56], [99, 43, 56]]))
    in_python = vst_annotator.annotate(prompted)
    assert in_python.lesions[0].mask_hash == report.lesions[0].mask_hash
    assert stated_axes(in_python, in_python.lesions[0])[0].length == 28.0
