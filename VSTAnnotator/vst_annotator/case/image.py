"""An image with its geometry."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Grid
from vst_annotator.case.origin import Origin


@dataclass(frozen=True, eq=False)
class Stack:
    """Parallel slices of one size, in order, which may be tilted or unevenly spaced."""

    size: tuple[int, ...]  # Rows and columns.
    origins_mm: np.ndarray  # Of each slice's first pixel.
    pixel_steps_mm: np.ndarray  # To the next row, and to the next column.


@dataclass(frozen=True, eq=False)
class Image:
    """Voxels as (slice, row, column) on an orthogonal, evenly spaced grid; a picture is one slice.

    Slices lie in the acquisition plane, and each axis points along +L, +P or +S as nearly as it can,
    so nothing downstream depends on the order in which a file stored its voxels.
    """

    voxels: np.ndarray
    grid: Grid
    stored_grid: Grid | None = None  # The input's own grid, on which label maps are written.
    colour: np.ndarray | None = None  # (slice, row, column, RGB), where `voxels` is its grey.
    calibrated: bool = True  # False for a picture without spacing: lengths are then pixels.
    stack: Stack | None = None  # The input's own slices, if they had to be resampled.
    picture: bool = False  # The source has no place in the patient: a PNG, a JPEG, a plain radiograph.
    modality: str = ""  # As DICOM spells it, if the source says.
    dicom_files: tuple[Path, ...] = ()
    patient_key: str = ""  # A pseudonym, if the source names a patient.
    notes: tuple[str, ...] = ()  # What was done to the input that its reader should know.
    stray_colour: bool = False  # It is taken as grey, though a few pixels had colour.
    modality_is_given: bool = False  # The user said what it is, which settles what the values cannot.
    quantity: str = ""  # How a CT's source says that its values are not HU, if it does.
    stated_thickness_mm: float = 0.0  # Of a slice, if the source says.
    dicom_uids: frozenset[str] = frozenset()  # Of its series and its files, as outlines refer to them.
    qform_grid: Grid | None = None  # Where ITK-based tools put a NIfTI file whose two matrices differ.
    origin: Origin = field(default_factory=Origin)

    @property
    def slice_thickness_mm(self) -> float:
        """The depth of tissue that a voxel averages. Overlapping slices are thicker than their spacing."""
        return max(self.stated_thickness_mm, self.grid.spacing_mm[0])

    def __repr__(self) -> str:
        size = " × ".join(map(str, self.grid.shape[::-1]))
        spacing = " × ".join(f"{step:.3g}" for step in self.grid.spacing_mm[::-1])
        return f"<Image {size}, {spacing} mm>" if self.calibrated else f"<Image {size}, no pixel size>"
