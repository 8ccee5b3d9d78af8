"""The real liver CTs of the public data, with their masks."""

from dataclasses import replace

import numpy as np

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.io.cases import read_case

FOLDERS = ("liver-ct", "lits/livers", "lits/lesions")
REPEAT_SCANS = tuple(f"lits/livers/lits_{number:03}" for number in range(6, 11))  # Of one patient.
HCC_CENTRE_MM, HCC_RADII_MM = (-111.6, -24.6, -120.0), (46, 54, 55)


def scan_names(data):
    paths = sorted(path for folder in FOLDERS for path in (data / folder).glob("*_ct.nrrd"))
    return [path.relative_to(data).as_posix().removesuffix("_ct.nrrd") for path in paths]


def real_liver(data, name):
    mask = data / f"{name}_seg.nrrd"
    return read_case(data / f"{name}_ct.nrrd", [mask], roles=["liver=1", "lesion=2"], phase="portal")


def real_hcc(data, outlined, scale=1.0):
    """All three phases, with a model-drawn ellipsoid for the tumour's outline."""
    phases = ("unenhanced", "arterial", "portal")
    files = {phase: data / "liver-phases" / f"hcc_007_{phase}.nrrd" for phase in phases}
    case = read_case(files.pop(outlined), phase=outlined, phase_images=files)
    grid = case.image.grid
    offsets_mm = grid.to_world(np.moveaxis(np.indices(grid.shape), 0, -1)) - HCC_CENTRE_MM
    ellipsoid = np.linalg.norm(offsets_mm / HCC_RADII_MM, axis=-1) <= scale
    return replace(case, lesions=(Lesion.of(Region.of(ellipsoid)),))
