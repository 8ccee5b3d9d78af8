"""The quick ways to read a plain NRRD and to find islands give what ITK and SciPy give."""

import gzip

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from support.image_files import save
from vst_annotator.case import islands as islands_module
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.islands import islands
from vst_annotator.errors import InputError
from vst_annotator.io.volumes import compressed as compressed_module
from vst_annotator.io.volumes import files
from vst_annotator.io.volumes.nrrd import plain_nrrd

TURNED = Grid((3, 4, 5), (-10.5, 2e-3, 700), ((0, 0, -2.5), (0.6, 0.8, 0), (0.4, -0.3, 0)))


def written(path, dtype="int16", compressed=True):
    save(path, np.random.default_rng(0).uniform(0, 120, TURNED.shape).astype(dtype), TURNED)
    sitk.WriteImage(sitk.ReadImage(path), path, compressed)
    # ITK notes the file's own fields again when it rewrites it.
    header, _, voxels = path.read_bytes().partition(b"\n\n")
    path.write_bytes(b"\n".join(line for line in header.splitlines() if b":=" not in line) + b"\n\n" + voxels)
    return path


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int32", "float32", "float64"])
def test_a_plain_nrrd_is_read_as_itk_reads_it(dtype, compressed, tmp_path):
    path = written(tmp_path / "plain.nrrd", dtype, compressed)
    ours, theirs = files.read_volume(path), files._read_by_itk(path, "NrrdImageIO")
    assert plain_nrrd(path)
    assert (ours.voxels.dtype, ours.voxels.tolist()) == (theirs.voxels.dtype, theirs.voxels.tolist())
    assert ours.grid.to_world([2, 3, 4]) == pytest.approx(theirs.grid.to_world([2, 3, 4]))


@pytest.mark.parametrize(
    "edit",
    [
        (b"left-posterior", b"right-anterior"),
        (b"endian: little", b"endian: big"),
        (b"endian: little\n", b""),
        (b"\n\n", b'\nspace units: "cm" "cm" "cm"\n\n'),
        (b"\n\n", b"\nSegment0_ID:=a\n\n"),
        (b"space origin: (", b"space origin: (+"),
    ],
)
def test_any_other_header_is_left_to_itk(edit, tmp_path):
    path = written(tmp_path / "other.nrrd")
    path.write_bytes(path.read_bytes().replace(*edit, 1))
    assert plain_nrrd(path) is None


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data[:-40] + b"\xff" + data[-39:]])
def test_a_plain_nrrd_that_is_cut_or_corrupt_is_refused(damage, tmp_path):
    path = written(tmp_path / "damaged.nrrd")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="cut short, damaged"):
        files.read_volume(path)


@pytest.mark.parametrize("chunk_bytes", [1, 7, 120, 2**18])
@pytest.mark.parametrize("ending", [b"", b"\n", b"\r\n", bytes(512)])
@pytest.mark.parametrize("member_bytes", [50, 120])
def test_gzip_members_and_what_follows_them_leave_the_voxels_as_they_are(
    member_bytes, ending, chunk_bytes, tmp_path, monkeypatch
):
    monkeypatch.setattr(compressed_module, "_CHUNK_BYTES", chunk_bytes)
    path = written(tmp_path / "repacked.nrrd", compressed=False)
    header, _, voxels = path.read_bytes().partition(b"\n\n")
    members = [gzip.compress(voxels[at : at + member_bytes]) for at in range(0, len(voxels), member_bytes)]
    path.write_bytes(header.replace(b": raw", b": gzip") + b"\n\n" + b"".join(members) + ending)
    assert plain_nrrd(path)[0].tobytes() == voxels
    assert files._read_by_itk(path, "NrrdImageIO").voxels.tobytes() == voxels


@pytest.mark.parametrize(
    "fields",
    [[b"note:=" + b"x" * (2**12 - 6)], [b"Segment%d_Name:=a" % number for number in range(5000)]],
    ids=["a long line", "many lines"],
)
@pytest.mark.parametrize("line_break", [b"\n", b"\r\n"])
def test_the_voxels_are_found_after_a_long_header(fields, line_break, tmp_path):
    path = written(tmp_path / "long.nrrd")
    expected = files.read_volume(path).voxels
    header, _, voxels = path.read_bytes().partition(b"\n\n")
    path.write_bytes(line_break.join([*header.splitlines(), *fields, b"", voxels]))
    assert np.array_equal(files.read_volume(path).voxels, expected)


@pytest.mark.parametrize(("sizes", "cause"), [(b"5 4 4", "cut short"), (b"9000 9000 900", "limit")])
def test_a_plain_nrrd_that_claims_more_voxels_than_it_has_is_refused(sizes, cause, tmp_path):
    path = written(tmp_path / "claims.nrrd")
    path.write_bytes(path.read_bytes().replace(b"5 4 3", sizes, 1))
    with pytest.raises(InputError, match=cause):
        files.read_volume(path)


def test_unpacking_stops_at_the_limit_of_size(tmp_path, monkeypatch):
    path = written(tmp_path / "large.nrrd")
    monkeypatch.setattr(compressed_module, "MOST_BYTES", 120)
    assert files.read_volume(path).voxels.nbytes == 120
    monkeypatch.setattr(compressed_module, "MOST_BYTES", 119)
    with pytest.raises(InputError, match="more than its header says"):
        files.read_volume(path)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.tuples(*[st.integers(1, 9)] * 3), st.floats(0.02, 0.5), st.integers(0, 10**6))
def test_islands_are_those_that_scipy_labels(shape, share, seed):
    mask = np.random.default_rng(seed).random(shape) < share
    labels, count = ndimage.label(mask, np.ones((3, 3, 3)))
    expected = {Region.of(labels == label, (1, 2, 3)).digest for label in range(1, count + 1)}
    assert {island.digest for island in islands(Region.of(mask, (1, 2, 3)))} == expected


def test_a_mask_of_noise_is_refused_before_it_takes_the_memory(monkeypatch):
    monkeypatch.setattr(islands_module, "_MOST_RUNS", 8)
    assert len(islands(Region.of(np.arange(16).reshape(1, 1, -1) % 2))) == 8
    with pytest.raises(InputError, match="too scattered"):
        islands(Region.of(np.arange(18).reshape(1, 1, -1) % 2))
