"""The files that the snippets of the radiologist's pages name."""

import numpy as np
import SimpleITK as sitk

import vst_annotator as vst
from support.image_files import save
from support.manual.files import SHAPE, SPACING, liver_files
from vst_annotator.case.geometry import Grid
from vst_annotator.organs.liver.simulation.phantom import demo_case


def further_phases(folder):
    """`native.nrrd` and `early.nrrd`, in which the liver of `ct.nrrd` is darker."""
    ct, labels = (sitk.GetArrayFromImage(sitk.ReadImage(folder / name)) for name in ("ct.nrrd", "seg.nrrd"))
    for name, darker_hu in (("native.nrrd", 55), ("early.nrrd", 30)):
        save(folder / name, np.where(labels == 1, ct - darker_hu, ct), Grid.axial(SHAPE, SPACING))


def three_studies(folder):
    """The reports of one patient's studies in January, March and June."""
    ct = sitk.ReadImage(folder / "ct.nrrd")
    for month, name in ((1, "january"), (3, "march"), (6, "june")):
        sitk.WriteImage(ct + month, folder / f"{name}.nrrd")  # Equal images would be one study.
        case = vst.read_case(
            folder / f"{name}.nrrd",
            folder / "seg.nrrd",
            roles={"liver": 1, "lesion": 2},
            patient_id="4711",
            study_date=f"2024-{month:02}-15",
        )
        vst.write_report(vst.annotate(case), folder / f"{name}.json")


def bare_abdomen(folder):
    """`ct.nrrd`, a phantom that is large enough for the automatic liver."""
    image = demo_case().image
    save(folder / "ct.nrrd", image.voxels, image.grid)


# For each page, the functions that write its files into a folder. Any other page gets `liver_files`.
FILES = {
    "slicer.md": [],
    "liver.md": [liver_files, further_phases],
    "follow-up.md": [liver_files, three_studies],
    "automatic.md": [bare_abdomen],
}
