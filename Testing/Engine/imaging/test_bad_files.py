import gzip
import os
import re
import struct
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from support.command import vst
from support.image_files import abdomen, save
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case, read_image

CT, LABELS = abdomen()


@pytest.mark.parametrize("kept", [0, 0.005, 0.5, 0.97])
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("suffix", [".nrrd", ".nii", ".nii.gz", ".mha", ".png", ".jpg", ".tif"])
def test_a_truncated_file_is_refused_by_name_and_in_one_voice(tmp_path, capfd, suffix, compressed, kept):
    path = tmp_path / f"cut{suffix}"
    if suffix in (".png", ".jpg", ".tif"):
        Image.fromarray(CT.reshape(144, 160).astype(np.uint8)).save(path)
    else:
        sitk.WriteImage(sitk.GetImageFromArray(CT), path, compressed)
    content = path.read_bytes()
    path.write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=r"cut\."):
        read_image(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "header"),
    [
        (
            "a.nrrd",
            "NRRD0004\ntype: short\ndimension: 3\nsizes: {0} {0} {0}\nendian: little\nencoding: raw\n\n",
        ),
        ("a.mha", "NDims = 3\nDimSize = {0} {0} {0}\nElementType = MET_SHORT\nElementDataFile = LOCAL\n"),
    ],
)
def test_a_header_that_claims_too_many_voxels_is_refused_before_any_is_read(tmp_path, name, header):
    (tmp_path / name).write_text(header.format(100_000) + "0" * 100)
    with pytest.raises(InputError, match=rf"{name} has 100,000 × 100,000 × 100,000 voxels.*limit"):
        read_image(tmp_path / name)


def test_a_nifti_header_that_claims_too_many_voxels_is_refused(tmp_path):
    content = bytearray(save(tmp_path / "a.nii", CT).read_bytes())
    content[42:48] = struct.pack("<3h", 30_000, 30_000, 30_000)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(content))
    with pytest.raises(InputError, match="limit"):
        read_image(tmp_path / "a.nii.gz")


@pytest.mark.parametrize("voxels", [CT, LABELS], ids=["ct", "labels"])
@pytest.mark.parametrize(
    ("name", "data"),
    [("a.nrrd",) * 2, ("a.nhdr", "a.raw.gz"), ("a.mha",) * 2, ("a.mhd", "a.zraw"), ("a.nii.gz",) * 2],
)
def test_a_flipped_bit_in_compressed_voxels_never_gives_another_image(tmp_path, capfd, name, data, voxels):
    image = sitk.GetImageFromArray(voxels)
    image.SetMetaData("note", "With a field of its own, an NRRD goes to ITK.")
    sitk.WriteImage(image, tmp_path / name, useCompression=True)
    sound, refusals = (tmp_path / data).read_bytes(), []
    assert np.array_equal(read_image(tmp_path / name).voxels, voxels)
    for at in range(len(sound) - 200, len(sound), 4):
        (tmp_path / data).write_bytes(sound[:at] + bytes([sound[at] ^ 1 << at % 7]) + sound[at + 1 :])
        try:
            assert np.array_equal(read_image(tmp_path / name).voxels, voxels)
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) > 40
    assert all(f"{name}: it is cut short, damaged" in refusal for refusal in refusals)
    assert capfd.readouterr() == ("", "")


def test_a_nifti_with_a_wrong_checksum_is_refused(tmp_path):
    content = bytearray(gzip.compress(save(tmp_path / "a.nii", CT).read_bytes(), 0))
    content[-100] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_image(tmp_path / "a.nii.gz")


@pytest.mark.parametrize(
    ("slope", "intercept", "dtype"), [(1, -1024, np.int16), (100, 0, np.int32), (0.5, 3, np.float32)]
)
def test_a_scaled_nifti_has_its_real_values_in_the_narrowest_type(tmp_path, slope, intercept, dtype):
    stored = (CT + 1024).astype(np.uint16)
    content = bytearray(save(tmp_path / "a.nii", stored).read_bytes())
    content[112:120] = struct.pack("<2f", slope, intercept)
    (tmp_path / "a.nii").write_bytes(content)
    voxels = read_image(tmp_path / "a.nii").voxels
    assert voxels.dtype == dtype
    assert np.array_equal(voxels, stored * float(slope) + intercept)


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha"])
def test_values_that_are_not_numbers_or_are_huge_arrive_unchanged(tmp_path, suffix):
    voxels = CT.astype(np.float32)
    voxels[8, 15, 25], voxels[8, 15, 26], voxels[0] = np.nan, 1e9, -3024
    case = read_case(save(tmp_path / f"ct{suffix}", voxels), save(tmp_path / "m.nrrd", LABELS == 2))
    assert np.array_equal(case.image.voxels, voxels, equal_nan=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing.nrrd", "no such file"), ("notes.txt", "it is not NRRD"), ("", "no DICOM image")],
)
def test_what_is_no_image_is_refused(tmp_path, name, message):
    (tmp_path / "notes.txt").write_text("not an image")
    with pytest.raises(InputError, match=message):
        read_image(tmp_path / name)


@pytest.mark.parametrize("name", ["study.zip", "ct.nii.gz"])
def test_a_folder_of_other_images_names_one_to_give(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=f"by itself, such as {name}"):
        read_image(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"phase": "venous-ish"}, "is not a phase"),
        ({"phase_images": ["arterial"]}, "phase_images={'PHASE': 'FILE'}"),
        ({"phase": "portal", "phase_images": ["portal=x.nrrd"]}, "Two images"),
    ],
)
def test_a_wrong_phase_is_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read_case(save(tmp_path / "ct.nrrd", CT), **options)


def test_the_command_refuses_a_damaged_file_in_one_message(tmp_path):
    path = save(tmp_path / "ct.mha", CT)
    path.write_bytes(path.read_bytes()[:2000])
    (line,) = vst("annotate", path, path, "-o", tmp_path / "r.json", ok=False).stderr.splitlines()
    assert "ct.mha" in line


def run_limited(limit, size, code):
    """What the code prints, or the message of our own error, in a process whose resources are capped."""
    script = f"""
import resource, sys, numpy as np, SimpleITK
from vst_annotator.errors import VSTError
from vst_annotator.io import cases as reading
from vst_annotator.io.volumes import writing
resource.setrlimit(resource.{limit}, ({size}, {size}))
def attempt(action, *arguments):
    try:
        action(*arguments)
    except VSTError as error:
        print(error)
{code}
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-B", "-c", script], capture_output=True, text=True, env=environment
    )
    # Only a full disk makes ITK's C libraries print a line of their own, which nothing can turn off.
    assert re.sub(r"(?m)^(\*\* ERROR: NWAD|MetaImage: M_WriteElementsData).*\n", "", done.stderr) == ""
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's resource limits.")
def test_a_full_disk_leaves_the_earlier_volume_whole(tmp_path):
    paths = [str(save(tmp_path / f"a{suffix}", CT)) for suffix in (".nrrd", ".nii", ".nii.gz", ".mha")]
    code = f"for path in {paths!r}: attempt(writing.write_image, path, reading.read_image(path))"
    assert run_limited("RLIMIT_FSIZE", 2000, code).count("Cannot write") == 4
    assert all(np.array_equal(read_image(path).voxels, CT) for path in tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's resource limits.")
def test_an_image_below_the_limit_that_memory_cannot_hold_is_refused(tmp_path):
    nifti = bytearray(save(tmp_path / "a.nii", CT).read_bytes())
    nifti[42:48] = struct.pack("<3h", 1250, 1250, 1250)
    (tmp_path / "a.nii").write_bytes(nifti)
    nrrd = save(tmp_path / "a.nrrd", CT)
    nrrd.write_bytes(nrrd.read_bytes().replace(b"sizes: 40 36 16", b"sizes: 1250 1250 1250"))
    code = f"for path in {[str(path) for path in tmp_path.iterdir()]!r}: attempt(reading.read_image, path)"
    assert run_limited("RLIMIT_AS", 3 * 2**30, code).count("not enough memory") == 2


@pytest.mark.parametrize("command", ["check-headers", "agreement", "teach -o pack", "index --store store"])
def test_a_mistyped_folder_is_called_missing(tmp_path, command):
    refusal = vst(*command.split(), "reprots", ok=False, cwd=tmp_path).stderr
    assert "Cannot read reprots: there is no such file or folder." in refusal
