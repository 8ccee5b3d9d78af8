"""The stated limits, tried through the command with too little memory to read what lies past them."""

import shutil
import sys
import zipfile

import pytest

from support.command import vst
from support.damage import SAMPLES
from support.nodules import nodule, write_volume
from vst_annotator.io.tables import csv_files
from vst_annotator.learning import arrays
from vst_annotator.packs.storage import MOST_MANIFEST_BYTES
from vst_annotator.reports import content

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's resource limits.")
CAP = 400 * 2**20  # Of data, which leaves out the libraries' code.


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Each thread reserves memory of its own."""
    for name in ("OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"):
        monkeypatch.setenv(name, "1")


def refusal(*arguments):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))

    return vst(*arguments, ok=False, preexec_fn=cap).stderr


def grown(path, size):
    with path.open("ab") as file:
        file.truncate(size)
    return path


def test_a_report_past_the_limit(tmp_path):
    path = grown(tmp_path / "a.ttl", content.MOST_BYTES + 1)
    assert "1024 MB at most" in refusal("follow-up", path, path)


def test_a_report_below_the_limit_that_memory_cannot_hold(tmp_path):
    (tmp_path / "a.json").write_text(f"[{'[],' * 10_000_000}[]]")
    assert "not enough memory to open" in refusal("follow-up", tmp_path / "a.json", tmp_path / "a.json")


@pytest.mark.parametrize(("excess", "message"), [(1, "larger than 256 MiB"), (0, "no column case_id")])
def test_a_table_at_and_past_the_limit(tmp_path, excess, message):
    path = grown(tmp_path / "a.csv", csv_files.MOST_BYTES + excess)
    assert message in refusal("batch", path, "-o", tmp_path / "out")


def test_a_manifest_and_a_small_model_that_unpacks_past_the_limit(tmp_path):
    folder = shutil.copytree(SAMPLES / "pack", tmp_path / "pack")
    with (
        zipfile.ZipFile(folder / "models/density.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("outline.json", "w") as member,
    ):
        for _ in range(1 + arrays.MOST_BYTES // 2**20):
            member.write(bytes(2**20))
    files = [tmp_path / "ct.nrrd", tmp_path / "mask.nrrd"]
    for path, voxels in zip(files, nodule(), strict=True):
        write_volume(path, voxels)
    assert "limit of 512 MB" in refusal("annotate", *files, "--pack", folder)
    grown(folder / "pack.json", MOST_MANIFEST_BYTES + 1)
    assert "limit of 8 MB" in refusal("annotate", *files, "--pack", folder)
