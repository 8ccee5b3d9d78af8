"""The automatic liver. The shipped weights learned from these scans, so this measures no accuracy."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import vst_annotator
from support import altered_scans
from support.command import vst
from vst_annotator.case.assembly import build_case
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.case.placement import place
from vst_annotator.case.segments import Segment
from vst_annotator.errors import NotAssessable, PackError
from vst_annotator.io.cases import read_image, read_labels
from vst_annotator.learning.arrays import to_npz
from vst_annotator.organs.liver.finding import finder
from vst_annotator.packs.organ_finding import FINDER_FILE, find_organ_outline

PACK = vst_annotator.load_pack("liver-ct")
STEM = "liver-ct/lits_000"


def dice(first, second):
    return 2 * first.overlap(second) / (first.count + second.count)


@pytest.fixture(scope="module")
def scan(data):
    image = read_image(data / "lits/abdomens/lits_050_ct.nrrd")
    return image, Region.union(*read_labels(data / "lits/abdomens/lits_050_seg.nrrd", image).values())


@pytest.fixture(scope="module")
def case(data):
    """With its lesion, and no liver."""
    stem = data / "lits/abdomens/lits_050"
    return vst_annotator.read_case(f"{stem}_ct.nrrd", f"{stem}_seg.nrrd", roles={"ignore": 1, "lesion": 2})


@pytest.fixture(scope="module")
def report(case):
    return vst_annotator.annotate(case)


@pytest.mark.parametrize("name", altered_scans.WHOLE)
def test_a_whole_liver_is_found(scan, name):
    image, liver = altered_scans.WHOLE[name](*scan)
    assert dice(find_organ_outline(image, PACK), liver) > 0.9


@pytest.mark.parametrize("name", altered_scans.NOT_WHOLE)
def test_a_cut_or_wrongly_oriented_liver_is_refused(scan, name):
    with pytest.raises(NotAssessable):
        find_organ_outline(altered_scans.NOT_WHOLE[name](*scan)[0], PACK)


def test_a_large_spleen_is_not_the_liver_of_a_mirrored_scan(data):
    image = read_image(data / "lits/abdomens/lits_023_ct.nrrd")
    assert find_organ_outline(image, PACK).count
    with pytest.raises(NotAssessable):
        find_organ_outline(Image(image.voxels[:, :, ::-1], image.grid), PACK)


def test_a_sliver_may_be_cut_off(scan):
    image, liver = altered_scans.cut(*scan, axis=0, share=0.005)
    assert dice(find_organ_outline(image, PACK), liver) > 0.9


@pytest.mark.parametrize("axes", [(1, 0, 2), (2, 0, 1)], ids=["coronal", "sagittal"])
def test_the_plane_of_acquisition_does_not_matter(scan, axes):
    image, _ = scan
    voxels, steps = image.voxels.transpose(axes), tuple(image.grid.steps_mm[axis] for axis in axes)
    grid = Grid(voxels.shape, image.grid.origin_mm, steps)
    found = place(find_organ_outline(Image(voxels, grid), PACK), grid, image.grid)
    assert dice(found, find_organ_outline(image, PACK)) > 0.999


def test_values_beyond_the_window_and_missing_ones_change_nothing(scan):
    image, _ = scan
    voxels = np.select([image.voxels <= -40, image.voxels >= 160], [-1000.0, 900.0], image.voxels)
    voxels[:, :2][voxels[:, :2] < 0] = np.nan
    assert (
        find_organ_outline(Image(voxels, image.grid), PACK).digest == find_organ_outline(image, PACK).digest
    )


def test_an_outline_of_which_the_network_is_unsure_is_refused(scan, monkeypatch):
    scores = finder.liver_scores
    monkeypatch.setattr(finder, "liver_scores", lambda *inputs: np.minimum(scores(*inputs), 1.5))
    with pytest.raises(NotAssessable, match="unsure"):
        find_organ_outline(scan[0], PACK)


def ball(shape=(50, 60, 60), spacing_mm=(4, 4, 4), inside=100, outside=-1000):
    offsets = np.indices(shape).T - np.array(shape) / 2
    voxels = np.where(np.linalg.norm(offsets, axis=-1).T < 19, inside, outside).astype(np.int16)
    return Image(voxels, Grid.axial(shape, spacing_mm))


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (ball(shape=(1, 60, 60)), "single slice"),
        (ball(spacing_mm=(1.7, 4, 4)), "too little for a whole liver"),
        (ball(spacing_mm=(4, 14, 14)), "more than any patient"),
        (ball(spacing_mm=(10.5, 4, 4)), "more than 10 mm apart"),
        (replace(ball(), modality="MR"), "not in Hounsfield units"),
        (ball(inside=-800), "too little soft tissue"),
        (
            replace(ball(), grid=Grid((50, 60, 60), (0, 0, 0), ((0, 2.4, 3.2), (0, 3.2, -2.4), (4, 0, 0)))),
            "oblique",
        ),
    ],
)
def test_what_cannot_hold_a_liver_is_refused_before_the_network_runs(image, reason, monkeypatch):
    monkeypatch.delattr(finder, "liver_scores")
    with pytest.raises(NotAssessable, match=reason):
        find_organ_outline(image, PACK)


@pytest.mark.parametrize("outside", [-1000, 40])
def test_a_ball_is_no_liver(outside):
    with pytest.raises(NotAssessable):
        find_organ_outline(ball(outside=outside), PACK)


def test_without_a_mask_the_terms_rest_on_the_automatic_liver(report, scan):
    image, liver = scan
    volume = report.answers["liver_volume"]
    assert float(volume.value) == pytest.approx(liver.count * image.grid.voxel_volume_mm3 / 1000, rel=0.08)
    assert "automatic" in volume.proposal.evidence
    assert report.lesions[0].answers["segment"].values


@pytest.mark.parametrize("extension", ["json", "ttl", "rdf", "jsonld", "csv", "html", "txt"])
def test_every_format_says_that_the_liver_is_automatic(report, case, tmp_path, extension):
    path = tmp_path / f"report.{extension}"
    vst_annotator.write_report(report, path, case)
    assert (",automatic" if extension == "csv" else "liver is automatic") in path.read_text("utf-8")
    if extension in ("json", "ttl"):
        assert vst_annotator.read_report(path).automatic_organ


def test_the_users_mask_wins(scan):
    image, liver = scan
    given = vst_annotator.annotate(build_case(image, [Segment(liver, image.grid, role="liver")]))
    assert (given.mask_hashes["liver"], given.automatic_organ) == (liver.digest, False)
    assert "automatic" not in " ".join(given.notes)


def test_a_reading_keeps_the_automatic_liver_unless_it_is_declined(case, report):
    reading = vst_annotator.Reading.start(case, PACK)
    reading.update(case, PACK)
    assert (reading.report.mask_hashes, reading.report.automatic_organ) == (report.mask_hashes, True)
    reading.update(replace(case, why_no_organ="The reader removed it."), PACK)
    assert (reading.report.mask_hashes, reading.report.automatic_organ) == ({}, False)


def test_the_terms_say_why_a_cut_liver_was_not_used(scan):
    image, _ = altered_scans.cut(*scan, axis=0, share=-0.2)
    refused = vst_annotator.annotate(build_case(image))
    assert not refused.automatic_organ
    assert "of the liver, at the top" in refused.answers["liver_volume"].proposal.reason


def test_the_command_writes_the_liver_on_the_files_own_grid(data, tmp_path):
    stored = sitk.DICOMOrient(sitk.ReadImage(data / f"{STEM}_ct.nrrd"), "RAI")
    sitk.WriteImage(stored, tmp_path / "ct.nii")
    assert "automatic" in vst("segment", tmp_path / "ct.nii", "-o", tmp_path / "liver.nrrd").stdout
    written = sitk.ReadImage(tmp_path / "liver.nrrd")
    truth = sitk.DICOMOrient(sitk.ReadImage(data / f"{STEM}_seg.nrrd"), "RAI")
    assert written.GetOrigin() == pytest.approx(stored.GetOrigin(), abs=0.01)
    found, liver = sitk.GetArrayFromImage(written) == 1, sitk.GetArrayFromImage(truth)
    assert dice(Region.of(found), Region.of(liver)) > 0.94


@pytest.mark.parametrize(("command", "output"), [("segment", "out.nrrd"), ("annotate", "out.json")])
def test_the_commands_refuse_a_bare_crop(data, tmp_path, command, output):
    done = vst(command, data / "liver-phases/hcc_007_portal.nrrd", "-o", tmp_path / output, ok=False)
    assert "too little for a whole liver" in done.stderr
    assert ("Give a MASK" in done.stderr) == (command == "annotate")
    assert not (tmp_path / output).exists()


def test_a_bare_ct_gets_a_report_on_its_liver(data, tmp_path):
    vst("annotate", data / f"{STEM}_ct.nrrd", "-o", tmp_path / "out.json")
    bare = vst_annotator.read_report(tmp_path / "out.json")
    assert bare.answers["liver_volume"].values
    assert not bare.lesions


def test_a_copied_pack_says_what_is_wrong_with_its_finder(scan, tmp_path):
    folder = shutil.copytree(PACK.folder, tmp_path / "copy")
    (folder / FINDER_FILE).write_bytes(to_npz({"head.bias": np.zeros(8)}))
    with pytest.raises(PackError, match="damaged"):
        find_organ_outline(scan[0], vst_annotator.load_pack(folder))
    manifest = (folder / "pack.json").read_text("utf-8")
    (folder / "pack.json").write_text(manifest.replace('finder": "liver"', 'finder": "lung"'), "utf-8")
    with pytest.raises(PackError, match="no organ finder 'lung'"):
        vst_annotator.load_pack(folder)
    (folder / "pack.json").write_text(manifest.replace('"organ_finder": "liver",', ""), "utf-8")
    assert not vst_annotator.annotate(build_case(scan[0]), folder).mask_hashes
