"""The demo cohort: drawn lesions in liver, labelled by how they were drawn, in two workbooks."""

from pathlib import Path

import numpy as np
import openpyxl

from vst_annotator.case.geometry import Grid
from vst_annotator.case.image import Image
from vst_annotator.files import atomic_path
from vst_annotator.io.volumes.writing import write_image, write_labelmap
from vst_annotator.organs.liver.simulation.fields import smooth_noise
from vst_annotator.organs.liver.simulation.lesion import Design, Ripple
from vst_annotator.organs.liver.simulation.phantom import NOISE_HU, SPACING_MM, insert

# The numbers of the patients in each workbook. A patient has one lesion.
WORKBOOKS = {"phantom_training.xlsx": range(1, 41), "phantom_outside.xlsx": range(41, 61)}
_COLUMNS = ("case_id", "patient_id", "image", "mask", "border", "contrast")
_GRID = Grid.axial((15, 56, 56), SPACING_MM, (-27.5, -27.5, -17.5))
_LIVER_HU = 110


def write_cohort(folder: Path) -> list[Path]:
    """Write the same cohort every time, and return its workbooks."""
    for name, numbers in WORKBOOKS.items():
        workbook = openpyxl.Workbook()
        sheet = workbook.worksheets[0]
        sheet.append(_COLUMNS)
        for number in numbers:
            sheet.append(_write_case(folder, number))
        with atomic_path(folder / name) as temporary:
            workbook.save(temporary)
    return [folder / name for name in WORKBOOKS]


def _write_case(folder: Path, number: int) -> tuple[str | int, ...]:
    """Return its row. Neighbouring values overlap, as a reader's do, so that no model is perfect."""
    rng = np.random.default_rng(number)
    lobed, contrast = number % 2 == 0, number % 3 + 1
    lobe_height = rng.uniform(0.05, 0.2) if lobed else rng.uniform(0, 0.07)
    design = Design(
        radius_mm=rng.uniform(7, 12),
        hu=_LIVER_HU - 25 * contrast + rng.normal(0, 7),
        elongation=rng.uniform(1, 1.4),
        angle=rng.uniform(0, np.pi),
        ripples=(Ripple(int(rng.integers(4, 7)), lobe_height),),
        edge_mm=rng.uniform(1, 3),
    )
    hu = np.full(_GRID.shape, _LIVER_HU, np.float32)
    outline = insert(hu, _GRID, (0, 0, 0), design)
    hu += NOISE_HU * smooth_noise(rng, _GRID.shape, (0, 0.55, 0.55))
    image = Image(hu.round().astype(np.int16), _GRID, modality="CT")

    case_id = f"{number:03}"
    image_file, mask_file = f"phantom_cases/{case_id}.nrrd", f"phantom_cases/{case_id}_mask.nrrd"
    write_image(folder / image_file, image)
    write_labelmap(folder / mask_file, image, {1: outline})
    return case_id, f"P{number}", image_file, mask_file, "lobed" if lobed else "smooth", contrast
