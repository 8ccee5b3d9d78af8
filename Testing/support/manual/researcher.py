"""The files that the snippets of the researcher's pages name."""

from support.manual.files import liver_files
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


# For each page, the functions that write its files into a folder. Any other page gets `liver_files`.
FILES = {
    "training.md": [],
    "features.md": [lesion_tables],
    "pyradiomics.md": [lesion_tables],
    "cohorts.md": [liver_files, liver_table],
    "reader-studies.md": [ratings],
}

# Pages whose snippets do not run yet.
PENDING = {"tables.md", "radiographs.md"}
