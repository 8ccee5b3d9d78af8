"""Write a sample of each stored format, from phantoms alone.

Usage: PYTHONPATH=Testing:VSTAnnotator python Testing/Samples/write_samples.py Testing/Samples/format-N

Later releases must open the samples of earlier ones, so a released folder is never written again.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from support.command import vst
from support.dicom_files import save_series
from support.image_files import GRID, abdomen, save
from support.nodules import write_nodule_table
from support.reads import A, B, small_pack
from support.scenes import Scene
from support.slides import learn_slides
from vst_annotator import read_case
from vst_annotator.reports.formats import READABLE, read_report, write_report
from vst_annotator.reports.report import Judgement
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.decisions import WHOLE_CASE
from vst_annotator.review.session import Reading
from VSTAnnotatorLib.Scene.Session import Session


def phantom(scratch):
    """As DICOM, which an SR needs."""
    ct, labels = abdomen()
    (scratch / "ct").mkdir()
    save_series(scratch / "ct", ct, GRID.to_world([(k, 0, 0) for k in range(len(ct))]), GRID.spacing_mm[1:])
    mask, roles = save(scratch / "mask.nrrd", labels), ["liver=1", "lesion=2"]
    case = read_case(scratch / "ct", mask, roles=roles, phase="portal", case_id="Läsion 肝")
    return replace(case, patient_key="phantom")  # The true key rests on the site's secret.


def write_reports(folder, case):
    """Two readers' work: in the autosave as it stood unsigned, and signed in each format."""
    reading = Reading.start(case, small_pack(), B, autosave=Autosave(folder / "autosave"))
    reading.finish()
    large, small = (finding.id for finding in reading.report.lesions)
    reading.decide(large, "shape", "round")
    reading.reader = A
    reading.decide(large, "shape", "ovoid")
    reading.decide(large, "contents", ["fat", "gas"])
    reading.comment(large, "contents", 'a/"b" <i>\n=1+1')
    reading.cannot_assess(small, "shape")
    reading.judge(small, Judgement.NOT_A_LESION)
    reading.mark_rest_normal(WHOLE_CASE)
    reading.autosave = None
    reading.sign()
    for extension in READABLE:
        reading.save(folder / f"report{extension}")


def write_scene(folder, case, scratch):
    scene = Scene()
    session = Session(scene.add_case(case))
    session.finish(reader=A)
    session.reading.decide(case.lesions[0].id, "shape", "ovoid")
    session.store()
    scene.save_and_reopen(scratch / "scene.mrb")
    with ZipFile(scratch / "scene.mrb") as stored, ZipFile(folder / "scene.mrb", "w", ZIP_DEFLATED) as small:
        for name in stored.namelist():
            small.writestr(name, stored.read(name))


def write_pack(folder, scratch):
    options = ["--terms=density", "--ordinal=density", "--families=intensity", "--learner=pmei", "--jobs=1"]
    vst("train", write_nodule_table(scratch), *options, "-o", folder / "pack")
    (folder / "pack" / "card.html").unlink()  # Large, and never read back.


def write_outlines(folder, scratch):
    """A pack from `vst learn-outlines`, a slide, and what each method makes of it."""
    learn_slides(scratch)
    (scratch / "pack" / "card.html").unlink()
    folder.mkdir()
    for name in ("pack", "new.png", "new_mask.png"):
        shutil.move(scratch / name, folder / name)
    for method in ("default", "paper"):
        given = ("new.png", "new_mask.png", "--pack", "pack", "--pixel-mm", 0.002, "--method", method)
        vst("refine", *given, "--table", f"{method}.csv", "-o", f"{method}.png", cwd=folder)


def write_store(folder):
    """The signed report, and a draft of its next version. Zipped, as opening a store may change it."""
    signed = read_report(folder / "report.json")
    with TemporaryDirectory() as scratch, ZipFile(folder / "store.zip", "w", ZIP_DEFLATED) as archive:
        write_report(replace(signed, version=2, signature=None), Path(scratch, "amended.json"))
        store = Path(scratch, "store")
        vst("index", folder / "report.json", Path(scratch, "amended.json"), "--store", store)
        for path in sorted(store.rglob("*")):
            # RocksDB needs none of these, and its log names the machine.
            if path.is_file() and not path.name.startswith(("LOG", "OPTIONS", "LOCK")):
                archive.write(path, path.relative_to(store))


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    folder.mkdir()
    with TemporaryDirectory() as scratch:
        case = phantom(Path(scratch))
        write_reports(folder, case)
        write_scene(folder, case, Path(scratch))
        write_pack(folder, Path(scratch))
    with TemporaryDirectory() as scratch:
        write_outlines(folder / "outlines", Path(scratch))
    write_store(folder)
