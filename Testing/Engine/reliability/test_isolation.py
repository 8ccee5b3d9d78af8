"""Opening someone's pack or RDF runs no code, reads no other file and makes no request."""

import io
import json
import shutil
import socket
import zipfile

import numpy as np
import pytest

from support.damage import SAMPLES, touching_only
from vst_annotator.errors import InputError, PackError
from vst_annotator.packs.models import model_of
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.formats import read_report

IMPORTS = "http://www.w3.org/2002/07/owl#imports"


@pytest.fixture(params=["file", "server"])
def elsewhere(request, tmp_path):
    """The address of a file of this test, or of its own server, which nothing may call."""
    if request.param == "file":
        (tmp_path / "other").write_text('{"@context": {}}')
        yield (tmp_path / "other").as_uri()
        return
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield f"http://127.0.0.1:{server.getsockname()[1]}/other"
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_watch_notices_another_file_and_stops_a_socket(tmp_path):
    with pytest.raises(AssertionError, match="other"), touching_only():
        (tmp_path / "other").write_text("")
    with pytest.raises(AssertionError, match="socket"), touching_only():
        socket.socket()


def test_a_report_that_points_elsewhere_opens_without_going_there(tmp_path, elsewhere):
    additions = {
        ".ttl": ("@prefix", f"@base <{elsewhere}> . <> <{IMPORTS}> <{elsewhere}> .\n@prefix"),
        ".rdf": ("<rdf:RDF", f'<?xml-stylesheet href="{elsewhere}"?><rdf:RDF xml:base="{elsewhere}"'),
        ".jsonld": ('"@context": {', f'"@context": {{"@base": "{elsewhere}", "@vocab": "{elsewhere}",'),
    }
    expected = read_report(SAMPLES / "report.json")
    for extension, (old, new) in additions.items():
        text, path = (SAMPLES / f"report{extension}").read_text("utf-8"), tmp_path / f"a{extension}"
        assert old in text
        path.write_text(text.replace(old, new, 1), "utf-8")
        with touching_only(path):
            assert read_report(path) == expected


def test_a_context_or_document_type_from_elsewhere_is_refused_unseen(tmp_path, elsewhere):
    for name, text in {
        "a.jsonld": json.dumps([{"@graph": [{"@context": elsewhere}]}]),
        "b.jsonld": f'{{"@context": {{}}, "\\u0040context": "{elsewhere}"}}',
        "a.rdf": f'<!DOCTYPE a SYSTEM "{elsewhere}"><a/>',
    }.items():
        (tmp_path / name).write_text(text)
        with touching_only(tmp_path / name), pytest.raises(InputError, match=r"elsewhere|DOCTYPE"):
            read_report(tmp_path / name)


def test_a_pack_is_opened_from_its_own_files_alone_and_code_in_it_is_not_run(tmp_path):
    folder = shutil.copytree(SAMPLES / "pack", tmp_path / "pack")
    (folder / "__init__.py").write_text("raise SystemExit")
    with touching_only(folder / "pack.json", folder / "vocabulary.csv", folder / "models"):
        assert model_of(load_pack(folder), "density").values == ("1", "2", "3")


def test_a_pickle_in_a_model_is_never_loaded(tmp_path):
    class Trace:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    folder, pickled = shutil.copytree(SAMPLES / "pack", tmp_path / "pack"), io.BytesIO()
    np.save(pickled, np.array([Trace()]))
    with (
        zipfile.ZipFile(SAMPLES / "pack/models/density.npz") as whole,
        zipfile.ZipFile(folder / "models/density.npz", "w") as archive,
    ):
        for name in whole.namelist():
            archive.writestr(name, pickled.getvalue() if name.endswith(".npy") else whole.read(name))
    with touching_only(folder), pytest.raises(PackError, match="other than numbers"):
        model_of(load_pack(folder), "density")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["pack.json", "models", "models/density.npz"])
def test_no_link_leads_out_of_a_pack(tmp_path, name):
    folder = shutil.copytree(SAMPLES / "pack", tmp_path / "pack")
    (folder / name).symlink_to((folder / name).rename(tmp_path / "other"))
    with touching_only(folder), pytest.raises(PackError, match="outside"):
        model_of(load_pack(folder), "density")
