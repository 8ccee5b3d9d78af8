import shutil

import pytest

from vst_annotator.errors import PackError
from vst_annotator.packs.for_workers import PackTicket, worker_pack
from vst_annotator.packs.storage import builtin_folder, load_pack


def test_a_worker_refuses_a_copy_whose_model_differs(tmp_path):
    folder = shutil.copytree(builtin_folder("lung-nodule-ct"), tmp_path / "pack")
    ticket = PackTicket.of(load_pack(folder))
    shutil.copy(folder / "models/margin.npz", folder / "models/subtlety.npz")
    with pytest.raises(PackError, match="worker's copy"):
        worker_pack(ticket)
    assert worker_pack(PackTicket.of(load_pack(folder))).folder == folder


def test_a_built_in_pack_goes_by_its_name():
    assert PackTicket.of(load_pack("liver-ct")).name == "liver-ct"
