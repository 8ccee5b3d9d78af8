"""The files that the snippets of the researcher's pages name."""

from pydicom import uid

from support.dicom_files import save_dicom
from support.manual.files import liver_files
from support.radiographs import class_folders, drawn
from vst_annotator.organs.liver.simulation.cohort import write_cohort


def lesion_tables(folder):
    """Six drawn lesions, in `cases.csv` and in pyradiomics' `batch.csv`."""
    write_cohort(folder)
    files = [f"phantom_cases/00{n}.nrrd,phantom_cases/00{n}_mask.nrrd" for n in range(1, 7)]
    cases = "".join(f"{number},{pair}\n" for number, pair in enumerate(files))
    (folder / "cases.csv").write_text(f"case_id,image,mask\n{cases}")
    (folder / "batch.csv").write_text("ID,Image,Mask,Label\n" + cases.replace("\n", ",1\n"))


def liver_table(folder):
    (folder / "cases.csv").write_text("case_id,image,mask\n1,ct.nrrd,seg.nrrd\n")


def ratings(folder):
    """Two readers' grades, which differ in every fourth case."""
    rows = "".join(f"{case},A,{case % 3}\n{case},B,{case % 3 + (case % 4 == 0)}\n" for case in range(12))
    (folder / "ratings.csv").write_text(f"case_id,reader,contrast\n{rows}")


def films(folder):
    class_folders(folder / "films")
    header = {"Modality": "CR", "BodyPartExamined": "HAND"}
    save_dicom(folder / "film.dcm", uid.ComputedRadiographyImageStorage, drawn("knee", 999), **header)


# For each page, the functions that write its files into a folder. Any other page gets `liver_files`.
FILES = {
    "training.md": [],
    "features.md": [lesion_tables],
    "pyradiomics.md": [lesion_tables],
    "cohorts.md": [liver_files, liver_table],
    "reader-studies.md": [ratings],
    "radiographs.md": [films],
}
